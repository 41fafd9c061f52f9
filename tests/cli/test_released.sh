# shellcheck shell=bash
# What scripts may rely on: flags, case ids and columns. These lists only ever grow.
source tests/support/harness.sh

readonly RUN=tests/data/released/version-1.json
readonly RUN_FLAGS='preset filter rounds device require-gpu timeout label out overwrite'

# assert_flags 'COMMAND' FLAGS...
assert_flags() {
    local command flags flag
    read -ra command <<<"$1"
    read -ra flags <<<"${*:2} help version"
    run "${command[@]}" --help
    for flag in "${flags[@]}"; do assert_stdout_matches "^  --$flag "; done
}

test_every_flag_is_still_there() {
    assert_flags 'gputime run' "$RUN_FLAGS" input no-trace program
    assert_flags 'gputime list' preset filter
    assert_flags 'gputime stats' filter format all-clocks
    assert_flags 'gputime compare' filter format all margin host-margin fail-on-regression
    assert_flags 'gputime findings' claim format
    assert_flags 'gputime report' out format overwrite
    assert_flags 'gputime profile' out json overwrite serialize save load
    assert_flags gputime-overheads "$RUN_FLAGS" list us bytes
    assert_flags gputime-spectrum "$RUN_FLAGS" list input fft-size hop window save
    assert_flags gputime-sgemm "$RUN_FLAGS" list n
    assert_flags gputime-reduce "$RUN_FLAGS" list n
    assert_flags gputime-training "$RUN_FLAGS" list width every
}

# A line of cases.txt is an id, and the presets that have it.
test_every_case_is_still_in_its_presets() {
    local preset
    for preset in quick default full; do
        gputime list --preset $preset | cut -d ' ' -f 1 >"$SCRATCH/listed"
        grep " $preset" tests/data/released/cases.txt | cut -d ' ' -f 1 >"$SCRATCH/released"
        assert test -s "$SCRATCH/released"
        assert_equal "$(grep -vxFf "$SCRATCH/listed" "$SCRATCH/released")" ""
    done
}

test_every_column_is_still_in_its_place() {
    run gputime stats $RUN --format csv
    assert_stdout_matches '^case,clock,status,rounds,samples,median_us,ci_low_us,ci_high_us,items,bytes,flops(,|$)'
    run gputime compare $RUN $RUN --format csv
    assert_stdout_matches '^case,clock,run,ratio,ci_low,ci_high,verdict(,|$)'
}

test_every_command_reads_a_released_run() {
    local format
    for format in text md csv json gbench; do assert gputime stats $RUN --format $format; done
    for format in text md csv json; do assert gputime compare $RUN $RUN --format $format; done
    for format in text md json; do assert gputime findings $RUN --format $format; done
    for format in html md; do assert gputime report $RUN --format $format --out "$SCRATCH/report.$format"; done
}

run_tests
