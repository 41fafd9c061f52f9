# shellcheck shell=bash
# `gputime profile` with too little memory, too little room, or a GPU that is not its program's alone.
# Runs alone: the GPU's other users are sampled by the clock.
source tests/support/harness.sh
source tests/support/fake_cupti.sh

# ./program COUNT LENGTH_NS [EVERY]: with EVERY, some kernels take 2 ms longer, as if another process had had its turn.
build_program() {
    mkdir "$SCRATCH"/{nvml,tmp}
    cc -shared -fPIC tests/fakes/nvml_users.c -o "$SCRATCH/nvml/libnvidia-ml.so.1"
    build_fake
    cat >program.c <<'END'
#include <stdlib.h>
void fake_launch(void), fake_kernel_of(unsigned long length_ns);
int main(int argc, char **argv) {
    const long count = atol(argv[1]), length_ns = atol(argv[2]), every = argc > 3 ? atol(argv[3]) : 0;
    for (long i = 1; i <= count; i++)
        length_ns ? fake_kernel_of(length_ns + (every && i % every == 0) * 2000000) : fake_launch();
}
END
    cc -g program.c "$SCRATCH/libcuda.so" -o program
    preload_sanitizer
    export LD_LIBRARY_PATH=$SCRATCH/nvml TMPDIR=$SCRATCH/tmp
}

profile() {
    run gputime profile --json profile.json --overwrite "$@"
    sed -i -z -E 's/\n( {4})?([^ \n])/ \2/g' "$STDERR"
}

kernel_calls() { grep -oE '"kind":"kernel","calls":[0-9]+' profile.json | cut -d: -f3; }

assert_no_times() {
    assert_status 0
    assert_stderr_has "This GPU was shared"
    assert_stderr_lacks "should save"
    assert_stderr_lacks "GPU-bound"
    assert_file_lacks profile.json '"shared":false'
    assert_not grep -qE '"(gpu|kernels|gain|untraced)_us":[0-9]' profile.json
}

assert_times() {
    assert_status 0
    assert_file_lacks profile.json '"shared":true'
    assert_file_has profile.json "\"gpu_us\":$1,"
}

test_a_trace_that_does_not_fit_in_memory_is_kept_and_its_start_reported() {
    build_program
    needs_memory_limit
    ulimit -S -v 50000
    profile --html page.html -- sh -c 'ulimit -S -v unlimited; ./program 400000 0'
    ulimit -S -v unlimited
    assert_status 0
    assert_stderr_has "does not fit in memory, so this report covers only its first"
    assert_file_has page.html "does not fit in memory"
    assert_equal "$(grep -o 'gputime-profile' profile.json | wc -l) $(grep -c '<h1>' page.html)" "1 1"
    assert test "$(kernel_calls)" -gt 20000 -a "$(kernel_calls)" -lt 400000
    assert_file_lacks profile.json '"kind":"call"'
    local kept=(tmp/*)
    assert_stderr_has "kept in $SCRATCH/${kept[0]}"
    assert_not grep -rqa "$SCRATCH" "${kept[0]}"
    profile --load "${kept[0]}"
    assert_equal "$(kernel_calls)" 400000
    assert_stderr_has "program.c:6"
}

test_a_trace_is_kept_if_its_report_cannot_be_written() {
    build_program
    run gputime profile --html /dev/full -- ./program 20 0
    assert_status 1
    assert_stderr_has "kept in $TMPDIR/"
    assert gputime profile --load tmp/*
}

test_a_limit_on_file_size_ends_the_trace_and_not_the_program() {
    build_program
    ulimit -f 64
    profile --save saved -- ./program 100000 0
    assert_status 0
    assert_stderr_has ".trace: File too large"
    assert_stderr_has "The trace stops short"
}

test_two_processes_on_one_gpu_get_counts_and_no_times() {
    build_program
    local both='./program 300 1000000 & ./program 300 1000000; wait'
    profile --save saved --html page.html --out timeline.json -- sh -c "$both"
    assert_no_times
    assert_equal "$(kernel_calls | xargs)" "300 300"
    assert_file_has page.html "This GPU was shared"
    assert_file_lacks page.html "<svg"
    assert_file_has timeline.json "shared with another process"
    cp profile.json before.json
    profile --load saved
    assert_no_times
    profile --against before.json -- sh -c "FAKE_UUID=another-gpu-uuid $both"
    assert_times 1000
    assert_stderr_has "nothing to compare: the saved profile shared its GPU"
}

test_an_untraced_process_that_holds_kernels_up_is_seen_also_after_loading() {
    build_program
    FAKE_USERS=00 profile --save saved -- ./program 600 250000 8
    assert_no_times
    profile --load saved/*.trace
    assert_no_times
    FAKE_USERS=0 profile -- ./program 600 250000 8
    assert_times 500
}

test_an_untraced_process_counts_only_if_it_works() {
    build_program
    FAKE_USERS=55 profile -- ./program 160 10000000
    assert_no_times
    FAKE_USERS=90 profile -- ./program 160 10000000
    assert_times 10000
    assert_stderr_lacks "nother process"
    FAKE_USERS=90 FAKE_ONE_PID=1 profile -- ./program 160 10000000
    assert_times 10000
    assert_stderr_has "Another process was on this GPU"
}

# The link's record is the last of a trace, and ends with the rate.
test_a_trace_has_the_links_rate_if_nvml_gives_it() {
    build_program
    FAKE_PCIE=4 profile --save known -- ./program 40 10000000
    assert_times 10000
    assert_equal "$(tail -c 8 known/*.trace | od -An -td8 | xargs)" 16000000000 # 8 lanes of 2 GB/s
    profile --save unknown -- ./program 40 10000000
    assert_times 10000
    assert_equal "$(tail -c 8 unknown/*.trace | od -An -td8 | xargs)" 0 # the count of the trace's end
}

test_a_saved_profile_knows_how_much_memory_the_program_held() {
    build_program
    FAKE_USERS=9 FAKE_HELD_GIB=30 profile --save saved -- ./program 40 10000000
    run gputime predict saved --from h100 --on l4,l40s --format csv
    assert_stdout_matches ',l4,,,,.*would not fit in memory: it needs 30 GiB, and the card has 24 GiB'
    assert_stdout_matches ',l40s,[0-9]'
    assert_stderr_lacks 'how much memory'
}

run_tests
