# shellcheck shell=bash
# The GPU's counters: the real tracer with the real table of metrics on a fake GPU, and a trace from a real one.
# Runs alone: the counters' windows go by the clock.
source tests/support/harness.sh
source tests/support/fake_cupti.sh

# ./program COUNT [PROCESSES] runs so many kernels of 200 µs, in one process after another.
build_program() {
    build_own_program <<'END'
int main(int argc, char **argv) {
    for (int others = argc > 2 ? atoi(argv[2]) - 1 : 0; others > 0 && fork(); others--) wait(NULL);
    for (int i = 0; i < atoi(argv[1]); i++) fake_kernel_of(200000);
}
END
}

# ./program, from the functions on standard input.
build_own_program() {
    find -L "$GT_CUDA_HOME" -maxdepth 4 -name cupti_version.h -exec cat {} + 2>/dev/null |
        awk '$2 == "CUPTI_API_VERSION" && $3 >= 27 { found = 1 } END { exit !found }' ||
        skip "this CUPTI has no PM sampling of the memory's bytes"
    [[ $(ldd "$GT_BUILD/bin/gputime") != *libasan* ]] || skip "AddressSanitizer cannot start CUPTI's counters"
    build_fake
    {
        printf '#include <%s.h>\n' dlfcn pthread signal stdio stdlib sys/wait time unistd
        echo 'void fake_kernel_of(unsigned long length_ns);' 'extern _Thread_local const char *fake_name;'
        cat
    } >program.c
    cc -g -pthread program.c "$SCRATCH/libcuda.so" -ldl -o program
}

profile() {
    run gputime profile --json profile.json --overwrite "$@"
    assert_status 0
    sed -i -z -E 's/\n( {4})?([^ \n])/ \2/g' "$STDERR"
}

test_a_kernel_that_runs_three_times_gets_its_bytes_and_its_room() {
    build_program
    FAKE_CHIP=GH100 profile --html page.html -- ./program 3
    assert grep -qE '"bound":"latency","memory_bytes":(199|200)[0-9]{6},' profile.json
    assert_stderr_has 'fake_kernel reaches 30% of the memory'"'"'s rate, and mostly waits. At 90% it would take 66.7 µs'
    assert_file_has profile.json '"id":"below-limit"'
    assert_file_has page.html "The kernels on the card"
}

test_each_chip_has_metrics_that_take_one_pass_or_is_said_to_have_none() {
    build_program
    local chip
    for chip in TU102 TU104 TU106 TU116 TU117 GA100 GA102 GA103 GA104 GA106 GA107 AD102 AD103 AD104 AD106 AD107 GH100 \
        GB100 GB102 GB110 GB202 GB203 GB205 GB206 GB207; do
        FAKE_CHIP=$chip profile -- ./program 1
        assert_not grep "no counters" "$STDERR"
    done
    for chip in GV100:"takes Turing or later" GA10B:"host's memory" GB10B:"host's memory" GB20B:"host's memory" \
        GR100:"does not know its counters"; do
        FAKE_CHIP=${chip%:*} profile -- ./program 1
        assert_stderr_has "this GPU is a ${chip%:*}, and "
        assert_stderr_has "${chip#*:}"
    done
}

test_a_chip_that_does_not_count_every_unit_is_not_said_to_wait() {
    build_program
    FAKE_CHIP=AD102 profile -- ./program 3
    assert grep -qE '"memory_share":0\.(3|29)' profile.json
    assert_not grep -E '"bound"|below-limit' profile.json
}

test_without_the_privilege_the_profile_is_whole_and_says_so_once() {
    build_program
    FAKE_CHIP=GH100 FAKE_FORBIDDEN=1 profile --whole -- ./program 30 3
    assert_equal "$(grep -c 'There are no counters.*NVreg_RestrictProfilingToAdminUsers=0' "$STDERR")" 1
    assert_equal "$(grep -c Warning "$STDERR")" 1
    assert_equal "$(grep -o '"method":"fake_kernel","kind":"kernel","calls":30' profile.json | wc -l)" 3
    assert_not grep memory_bytes profile.json
}

test_the_cupti_of_cuda_12_8_is_named_as_too_old() {
    build_program
    FAKE_CHIP=GH100 FAKE_CUPTI_VERSION=26 profile -- ./program 3
    assert_stderr_has "they need the CUPTI of CUDA 12.9 or later"
}

test_a_program_under_a_sanitizer_runs_to_its_end_without_them() {
    build_program
    cc -fsanitize=address -pthread program.c "$SCRATCH/libcuda.so" -ldl -o program
    ASAN_OPTIONS=detect_leaks=0 FAKE_CHIP=GH100 profile -- ./program 3
    assert_stderr_has "CUPTI cannot sample them under a sanitizer"
    assert_file_has profile.json '"method":"fake_kernel","kind":"kernel","calls":3'
}

test_no_counters_leaves_them_alone() {
    build_program
    FAKE_CHIP=GH100 FAKE_FORBIDDEN=1 profile --no-counters -- ./program 3
    assert_not grep Warning "$STDERR"
}

test_a_failed_reading_is_tried_again_and_three_in_a_row_end_the_counters() {
    build_program
    FAKE_CHIP=GH100 FAKE_FAILED_READS=1 profile --whole -- ./program 3000
    assert_file_has profile.json '"memory_bytes"'
    assert_not grep "no counters" "$STDERR"
    FAKE_CHIP=GH100 FAKE_FAILED_READS=3 profile --whole -- ./program 6000
    assert_stderr_has "There are no counters, which would say what bounds each kernel: cuptiPmSamplingDecodeData returned"
    assert_file_has profile.json '"kind":"kernel","calls":6000'
}

# One thread is cancelled while its launch waits. The other's launch comes 1.5 s later.
test_counters_that_hang_hold_all_threads_for_two_seconds_and_the_exit_for_one() {
    build_own_program <<'END'
static time_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
static void *launch_other(void *unused) {
    fake_name = "other";
    fake_kernel_of(200000);
    return unused;
}
int main(void) {
    const time_t start_ms = now_ms();
    pthread_t other;
    pthread_create(&other, NULL, launch_other, NULL);
    usleep(1500000);
    pthread_cancel(other);
    fake_kernel_of(200000);
    pthread_join(other, NULL);
    return now_ms() - start_ms > 3000;
}
END
    FAKE_CHIP=GH100 FAKE_OPEN_MS=60000 profile -- timeout 10 ./program
    assert_stderr_matches 'ran for [23]\.[0-9]+ s'
    assert_equal "$(grep -o '"kind":"kernel","calls":1,' profile.json | wc -l)" 2
}

test_a_fork_and_a_fatal_signal_during_a_slow_reading_leave_the_trace_whole() {
    build_own_program <<'END'
int main(void) {
    for (int i = 0; i < 100; i++) fake_kernel_of(200000);
    if (!fork()) exit(0);
    wait(NULL);
    raise(SIGTERM);
}
END
    FAKE_CHIP=GH100 FAKE_READ_MS=60000 run gputime profile --whole --json profile.json -- timeout 10 ./program
    assert_status 143
    assert_file_has profile.json '"kind":"kernel","calls":100,'
    assert_not grep "stops short" "$STDERR"
}

# As Python does it. The first reading outlasts the pause, so the thread is still there when the second trace starts.
test_a_trace_that_follows_a_slow_reading_has_counters_too() {
    build_own_program <<'END'
int main(void) {
    void *tracer = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
    for (int trace = 0; trace < 2; trace++) {
        if (((char *(*)(char *))dlsym(tracer, "gt_tracer_resume"))("traces")) return 1;
        ((void (*)(_Bool))dlsym(tracer, "gt_tracer_count"))(1);
        for (int i = 0; i < 3; i++) fake_kernel_of(200000);
        ((void (*)(void))dlsym(tracer, "gt_tracer_pause"))();
    }
}
END
    mkdir traces
    assert env FAKE_CHIP=GH100 FAKE_READ_MS=1200 CUDA_INJECTION64_PATH="$GT_BUILD/lib/libgputime-trace.so" ./program
    profile --load traces --whole
    assert grep -qE '"memory_bytes":(199|200)[0-9]{6},' profile.json
}

test_a_trace_from_an_h100_gives_each_kernel_the_bound_that_it_is_named_for() {
    xz -dc tests/data/traces/bounds.trace.xz >"$SCRATCH/bounds.trace"
    cd "$SCRATCH"
    profile --load bounds.trace --whole
    assert_equal "$(tr '}' '\n' <profile.json | tr -d '\n' | sed 's/{"method"/\n/g' |
        sed -nE 's/^:"([^"]*)".*"bound":"([^"]*)".*/\1=\2/p' | LC_ALL=C sort | xargs)" \
        "arithmetic<double>=arithmetic arithmetic<float>=arithmetic cache_conflicts=cache latency_chase=latency \
memory_copy=memory memory_strided=memory small_grid_chase=small-grid"
    assert grep -qE '"bound":"memory","memory_bytes":53[4-9][0-9]{6},' profile.json # 2 × 268.4 MB
    assert_stderr_has "held up by L1 and shared memory. At best it would take 3.00 µs"
    run gputime predict bounds.trace --whole --on h200
    assert grep -qE '^  h200 .* 1\.[01][0-9]x  memory' "$STDOUT"
    assert_not grep -E "unknown|no known bound" "$STDOUT"
}

run_tests
