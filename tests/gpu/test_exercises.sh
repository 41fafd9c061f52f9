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

# A version that skips repeats may get status 3, since gputime gives no time for calls that queue nothing.
test_leaving_work_out_never_passes() {
    local name skipped
    for name in "${EXERCISES[@]}"; do
        for skipped in all part repeats; do
            GT_SKIPS=$skipped run "$GT_BUILD/exercises/skipping-$name"
            assert test "$STATUS" != 0
            assert_stdout_matches '^Not yet: (the output is wrong|your timer is not)'
        done
    done
}

run_tests
