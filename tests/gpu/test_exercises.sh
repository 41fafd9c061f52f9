# shellcheck shell=bash
# Each exercise's original falls short and gets a hint, its solution passes, and leaving work out does not.
source tests/support/harness.sh

mapfile -t EXERCISES < <(basename -s .cu exercises/originals/*.cu)

# What the hint for each original must say.
declare -A HINTS=([1]='the launch alone takes' [2]='Many small copies' [3]='the launch alone takes'
    [4]='leaves most of the GPU empty' [5]='readback or a sync in every iteration' [6]='% faster'
    [7]='7-generations.cu:' [8]='transpose_tile')

test_each_original_falls_short_with_a_hint() {
    local name
    for name in "${EXERCISES[@]}"; do
        run "$GT_BUILD/exercises/originals-$name"
        assert_status 1
        assert_stdout_matches '^Not yet: your'
        assert_stdout_has "${HINTS[${name%%-*}]}"
    done
}

test_each_solution_reaches_the_mark() {
    local name
    for name in "${EXERCISES[@]}"; do
        run "$GT_BUILD/exercises/solutions-$name"
        assert_status 0
        assert_stdout_matches '^Reached the mark'
    done
}

# These fail before anything is timed, so they can share the GPU.
test_a_program_that_leaves_work_out_has_a_wrong_output() {
    local program skipped printed
    for program in "$GT_BUILD"/exercises/skipping-[24578]-*; do
        for skipped in all part; do
            { GT_SKIPS=$skipped "$program" || echo "status $?"; } >"$SCRATCH/${program##*/}-$skipped" &
        done
    done
    wait
    for printed in "$SCRATCH"/*; do
        assert_file_matches "$printed" '^Not yet: the output is wrong'
        assert_file_has "$printed" 'status 1'
    done
}

test_a_result_that_is_kept_from_the_first_input_fails() {
    local program
    for program in "$GT_BUILD"/exercises/skipping-*; do
        GT_SKIPS=repeats run "$program"
        assert_status 1
        assert_stdout_matches '^Not yet'
    done
}

run_tests
