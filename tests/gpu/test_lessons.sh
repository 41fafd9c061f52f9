# shellcheck shell=bash
# Each lesson's program, built by the command on its page, shows what the page says that it shows.
source tests/support/harness.sh

# build LESSON NAME EDIT: builds $SCRATCH/NAME from a copy of the lesson that went through sed.
build() {
    local source=docs/lessons/$1.cu command
    command=$(grep -m 1 '^nvcc ' "docs/lessons/$1.md")
    assert_file_has "$source" "$command"
    sed -e "$3" "$source" >"$SCRATCH/$2.cu"
    command=${command%% && *}
    command=${command/$source/$2.cu}
    command=${command//-I/-I$PWD/}
    (cd "$SCRATCH" && ${command/"/tmp/$1"/$2})
}

# run_lesson LESSON FAULT: FAULT is an edit that spoils the result, which the program has to notice.
run_lesson() {
    needs_command nvcc
    build "$1" faulty "$2" &
    build "$1" lesson ''
    wait $!
    run "$SCRATCH/faulty"
    assert_status 1
    assert_stderr_has "wrong result"
    run env CUDA_VISIBLE_DEVICES= "$SCRATCH/lesson"
    assert_status 1
    assert_stderr_has "no usable GPU"
    run "$SCRATCH/lesson"
    assert_status 0
}

# cell ROW COLUMN: rows count from below the heading, and columns from the right, since labels hold spaces.
cell() { awk -v row="$1" -v column="$2" 'NR == row + 1 { print $(NF + 1 - column) }' "$STDOUT"; }
assert_holds() { awk "BEGIN { exit !($1) }" || fail "not so: $1"; }

test_only_the_timers_that_wait_see_a_long_kernel() {
    run_lesson 1-clocks 's/++\*finished/*finished = 1/'
    assert_holds "$(cell 4 3) < 100 && $(cell 4 2) >= 1000 && $(cell 4 1) >= 999"
}

test_a_frame_costs_less_in_a_batch() {
    run_lesson 2-spectrum 's/\.x + spectrum/.x - spectrum/'
    assert_holds "$(cell 1 1) > 5 * $(cell 4 1)"
    assert_holds "$(cell 4 3) < $(cell 4 2) / 5"
}

test_the_multiply_hides_in_the_download() {
    run_lesson 3-sgemm 's/CUBLAS_OP_N, N/CUBLAS_OP_T, N/'
    assert_holds "$(cell 1 4) < $(cell 2 4) / 5"
    assert_holds "$(cell 1 3) > $(cell 2 3) + $(cell 2 4) / 2"
    assert_holds "$(cell 3 4) < $(cell 2 4) / 5 && $(cell 3 3) > $(cell 4 3) + $(cell 2 4) / 2"
    assert_holds "$(cell 4 4) > 0.9 * $(cell 2 4) && $(cell 4 4) < 1.1 * $(cell 2 4)"
}

test_more_threads_shrink_the_kernels_and_leave_the_gap() {
    run_lesson 4-reduce 's/half > 0/half > 1/'
    assert_holds "$(cell 1 3) > 3 * $(cell 4 3)"
    assert_holds "$(cell 1 1) > 2 && $(cell 4 1) > 2"
}

test_reading_back_every_epoch_is_the_slowest() {
    run_lesson 5-training 's/-= RATE/-= 2 * RATE/'
    assert_holds "$(cell 2 1) > $(cell 1 1) && $(cell 2 1) > $(cell 3 1)"
    assert_holds "$(cell 1 2) < 0.9 * $(cell 1 1)"
}

test_turns_find_the_change_in_every_process_and_load_costs_speed() {
    run_lesson 6-faster 's/threadIdx.x\]++/threadIdx.x] = 1/'
    local row
    for row in 1 2 3 4 5; do assert_holds "$(cell $row 1) < -1 && $(cell $row 1) > -3"; done
    assert_holds "$(cell 9 1) > 0.99 * $(cell 8 1) && $(cell 8 2) > 0.99 * $(cell 8 1)"
}

test_each_rung_is_faster_and_each_mistake_costs() {
    run_lesson 8-bounds 's/sum += tile/sum = tile/'
    assert_holds "$(cell 1 2) > 4 * $(cell 2 2) && $(cell 2 2) > $(cell 3 2) && $(cell 3 2) > 2 * $(cell 4 2)"
    assert_holds "$(cell 7 2) > 2 * $(cell 7 3) && $(cell 8 2) > 10 * $(cell 8 3) && $(cell 9 2) > 1.7 * $(cell 9 3)"
}

run_tests
