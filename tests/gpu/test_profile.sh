# shellcheck shell=bash
# `gputime profile` on real CUDA programs whose habits are known.
source tests/support/harness.sh
source tests/support/python.sh

needs_tracer() { [[ -f $GT_BUILD/lib/libgputime-trace.so ]] || skip "built without CUPTI"; }

profile() {
    needs_tracer
    run gputime profile --json "$SCRATCH/profile.json" "$@"
}

# The first number under a key of the JSON, and the number that `planted` printed under a name.
reported() { grep -oE "\"$1\":[0-9.e+-]+" "$SCRATCH/profile.json" | head -n 1 | cut -d: -f2; }
planted_figure() { awk -v name="$1" '$1 == name { print $2; exit }' "$STDOUT"; }
diagnoses() { grep -oE '"id":"[a-z-]+"' "$SCRATCH/profile.json" | cut -d'"' -f4 | xargs; }
assert_holds() { awk "BEGIN { exit !($1) }" || fail "not so: $1"; }

test_the_budget_recovers_what_was_planted() {
    profile --out "$SCRATCH/timeline.json" -- planted budget 40
    assert_status 0
    local part ratio
    for part in host_code_us kernels_us copies_us; do
        ratio="$(reported "$part") / $(planted_figure "$part")"
        assert_holds "$ratio > 0.95 && $ratio < 1.05"
    done
    assert_stderr_lacks "Not fully traced"
    assert_stderr_lacks "stops short"
    assert_equal "$(grep -c '"ph":"f"' "$SCRATCH/timeline.json")" 80
}

test_a_kernel_of_known_length_is_timed_to_a_microsecond() {
    profile -- planted one-thread 100
    assert_holds "$(reported gpu_us) >= 99.9 && $(reported gpu_us) <= 102"
    assert_equal "$(diagnoses)" small-grid
}

test_a_readback_in_the_loop_is_diagnosed() {
    profile -- planted readback 200
    assert_equal "$(diagnoses)" wait-every-iteration
}

test_allocation_in_the_loop_is_diagnosed() {
    profile -- planted allocate 20
    assert_equal "$(diagnoses)" allocation-in-loop
}

test_every_launch_of_several_threads_is_counted() {
    profile --whole -- planted threads 50
    assert_equal "$(reported calls)" 200
    assert_stderr_has "None of the mistakes"
}

test_child_processes_are_kept_apart() {
    profile --whole -- sh -c 'planted launches 11 & planted launches 22; wait; exit 7'
    assert_status 7
    assert_equal "$(grep -c '^planted, process' "$STDERR")" 2
    assert_stderr_matches "empty +11 "
    assert_stderr_matches "empty +22 "
}

assert_shared() {
    assert_status 0
    assert_file_has "$SCRATCH/profile.json" '"shared":true'
    assert_equal "$(reported gpu_us)$(reported gain_us)" ""
}

# Starts `planted` untraced, for as long as the test lasts.
start_neighbour() {
    planted "$@" >/dev/null &
    # shellcheck disable=SC2064 # the id is known now
    trap "kill $!" EXIT
    sleep 2
}

test_two_processes_that_take_turns_get_no_times() {
    profile -- sh -c 'planted one-thread 75000 & planted one-thread 75000; wait'
    assert_shared
    assert_file_lacks "$SCRATCH/profile.json" '"shared":false'
    assert_file_has "$SCRATCH/profile.json" "another process of this program"
}

test_a_busy_untraced_process_leaves_no_times() {
    start_neighbour one-thread 1000000
    profile -- planted readback 100
    assert_shared
    profile --overwrite -- planted one-thread 500
    assert_shared
}

test_an_idle_untraced_process_changes_nothing() {
    start_neighbour hang 1
    profile -- planted readback 200
    assert_equal "$(diagnoses)" wait-every-iteration
}

test_autograds_thread_is_charged_to_the_line_that_waits_for_it() {
    needs_python
    needs_frameworks torch
    cat >"$SCRATCH/train.py" <<'END'
import torch
x = torch.ones(8, device="cuda", requires_grad=True)
for _ in range(20):
    loss = x.sin().sum()
    loss.backward()
END
    profile --save "$SCRATCH/saved" -- python3 "$SCRATCH/train.py"
    assert_status 0
    assert_file_has "$SCRATCH"/saved/*.lines '"train.py:5"'
    assert_equal "$(grep -rlaF -e "$SCRATCH" -e site-packages "$SCRATCH"/{saved,profile.json})" ""
}

# The program prints its last loss, and its counts of graphs and graph breaks.
test_profiling_changes_no_kernel_graph_break_or_result_of_torch_compile() {
    needs_python
    needs_frameworks torch
    export TORCHINDUCTOR_DETERMINISTIC=1
    TORCHINDUCTOR_CACHE_DIR=$SCRATCH/plain python3 tests/programs/models/loops.py compiled >"$SCRATCH/plain.txt"
    TORCHINDUCTOR_CACHE_DIR=$SCRATCH/traced profile -- python3 tests/programs/models/loops.py compiled
    assert_status 0
    assert_stdout_has "$(<"$SCRATCH/plain.txt")"
    assert_stderr_has "aten::mm"
    local kernels
    kernels=$(grep -rhoE '^def triton_\w+' "$SCRATCH/plain" | sort -u)
    assert test -n "$kernels"
    assert_equal "$(grep -rhoE '^def triton_\w+' "$SCRATCH/traced" | sort -u)" "$kernels"
}

test_the_counters_give_each_kernel_the_bound_that_it_is_named_for() {
    needs_tracer
    run gputime profile --whole -- "$GT_BUILD/tests/programs/bounds"
    assert_status 0
    if grep -q "There are no counters" "$STDERR"; then skip "the counters are not allowed here"; fi
    local row
    for row in "memory_copy +memory.* 5[01][0-9] MiB" "memory_strided +memory.* 2[56][0-9] MiB" \
        "cache_conflicts +cache" "arithmetic<float> +arithmetic" "small_grid_chase +small-grid"; do
        assert grep -qE "$row" "$STDERR"
    done
}

test_a_crash_keeps_what_was_recorded() {
    ulimit -c 0
    profile --whole -- planted crash 30
    assert_status 139
    assert_stderr_has "was ended by signal 11"
    assert_stderr_matches "empty +30 "
}

test_a_run_gains_the_device_clock_and_profiles() {
    needs_tracer
    run gputime run --preset quick --rounds 1 --filter overheads/clocks/spin/us=10 --filter overheads/launch/sync-each \
        --out "$SCRATCH/run.json"
    assert_status 0
    assert_file_has "$SCRATCH/run.json" '"id":"wait-every-iteration"'
    assert_file_has "$SCRATCH/run.json" '"serialized_cpu_us"'
    run gputime stats "$SCRATCH/run.json" --format csv
    local device_us
    device_us=$(awk -F, '$1 ~ /us=10$/ && $2 == "device" { print $6 }' "$STDOUT")
    assert_holds "$device_us >= 9.9 && $device_us <= 12"
}

# Each of these shows it if a sample meets what set-up has left in the host's caches or the GPU's.
test_the_clocks_agree_on_large_copies_and_long_kernels() {
    needs_tracer
    run gputime run --filter 'overheads/copy/*-pinned/bytes=67108864' --filter reduce/sum/tuned/n=268435456 \
        --filter reduce/find-max/threads-16/n=1048576 --out "$SCRATCH/run.json"
    assert_status 0
    run gputime stats "$SCRATCH/run.json" --format csv
    assert_equal "$(awk -F, '{ us[$1, $2] = $6 } $2 == "gated" { gated[$1] = $6 }
        END { for (id in gated) print us[id, "device"] < 1.08 * gated[id] && us[id, "wall"] < 1.08 * gated[id] }' \
        "$STDOUT" | xargs)" "1 1 1 1"
}

run_tests
