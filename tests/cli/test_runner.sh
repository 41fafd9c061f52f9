#!/usr/bin/env bash
# The supervisor, through a CPU benchmark that goes wrong on request: rounds, mishaps, signals and flags.
# Runs alone: it judges timings, and sets short timeouts.
source tests/support/harness.sh
source tests/support/processes.sh
source tests/support/results.sh

export CUDA_VISIBLE_DEVICES=-1
readonly first=mishaps/steps/first second=mishaps/steps/second third=mishaps/steps/third

measure() { run mishaps --out "$SCRATCH/run.json" --log "$SCRATCH/log" "$@"; }
visits() { grep -c "^$1 " "$SCRATCH/log"; }

assert_only_the_second_failed() {
    assert_status 1
    assert_case $second failed "$1"
    assert_stderr_has "$second failed: "
    assert_stdout_matches "$second +failed: "
    assert_rounds $first wall 5
    assert_rounds $third wall 5
}

start_and_let_hang() {
    mishaps --out "$SCRATCH/run.json" --log "$SCRATCH/log" --mishap hang "$@" >"$STDOUT" 2>"$STDERR" &
    supervisor=$!
    wait_until grep -qs grandchild "$SCRATCH/log"
}

test_each_preset_has_its_rounds_and_cases() {
    local preset
    for preset in quick:3 default:5 full:7; do
        measure --overwrite --preset "${preset%:*}"
        assert_status 0
        assert_rounds $first wall "${preset#*:}"
        assert_run_has "\"preset\":\"${preset%:*}\""
    done
    assert_case $first/n=2 ok
    assert_run_has '"partial":false'
}

test_each_round_is_a_fresh_process_in_another_order() {
    measure --rounds 4
    assert_equal "$(cut -d' ' -f2 "$SCRATCH/log" | uniq -c | awk '{print $1}' | xargs)" "3 3 3 3"
    assert_equal "$(cut -c1 "$SCRATCH/log" | tr -d '\n')" fsttsftfssft
    assert_case_has $first '"half":[0.5,0.5,0.5,0.5]'
}

test_special_cases_get_processes_of_their_own() {
    measure --special --rounds 2
    assert_equal "$(awk '$2 != pid { printf "| " } { pid = $2; printf "%s ", $1 }' "$SCRATCH/log")" \
        "| first second third once | cold-a cold-b | yield | third second first | cold-a cold-b | yield "
    assert_rounds mishaps/steps/once wall 1
}

test_a_benchmarks_own_flag_reaches_its_workers() {
    measure --size 77
    assert_case_has $third '"items":77,'
}

test_a_crash_costs_one_case_and_is_not_repeated() {
    measure --mishap crash
    assert_only_the_second_failed "signal 6"
    assert_equal "$(visits second)" 1
}

test_a_worker_that_quits_with_status_0_still_fails_its_case() {
    measure --mishap quit
    assert_only_the_second_failed "exited with status 0"
}

test_a_hang_is_ended_with_all_that_it_started() {
    measure --mishap hang --timeout 2
    assert_only_the_second_failed "did not end within 2 s"
    assert_no_process_is_left
}

test_a_wrong_output_fails_its_check() {
    measure --mishap wrong
    assert_only_the_second_failed "the error in the sum is 1,"
}

test_a_nan_fails_its_check() {
    measure --mishap nan
    assert_only_the_second_failed "nan,"
}

test_an_output_left_by_the_warm_up_does_not_pass() {
    measure --mishap no-output
    assert_only_the_second_failed "wrong result"
}

test_a_failure_in_a_later_round_drops_the_earlier_times() {
    measure --mishap wrong --from-round 3
    assert_only_the_second_failed '"check_error":1,'
    assert_case_has $second "(after 2 rounds had passed)"
    assert_equal "$(visits second)" 3
}

test_rounds_of_different_work_are_not_merged() {
    measure --mishap new-work --from-round 2
    assert_only_the_second_failed "differs between rounds"
}

test_a_skip_is_no_failure() {
    measure --mishap skip
    assert_status 0
    assert_case $second skipped "as asked"
    assert_rounds $third wall 5
    assert_equal "$(visits second)" 1
}

test_a_skip_in_a_later_round_keeps_the_earlier_times() {
    measure --mishap skip --from-round 3
    assert_status 0
    assert_case $second ok "later rounds were skipped: as asked"
    assert_rounds $second wall 2
}

test_a_bad_exit_after_the_last_case_is_a_warning() {
    measure --mishap bad-exit
    assert_status 0
    assert_run_has "ended badly after its last case: its process exited with status 9"
}

test_an_interruption_keeps_what_has_finished() {
    local signal
    for signal in INT:130 TERM:143; do
        rm -f "$SCRATCH/log"
        start_and_let_hang --overwrite
        end_with "${signal%:*}"
        assert_status "${signal#*:}"
        assert_run_has '"partial":true'
        assert_rounds $first wall 1
        assert_case $second skipped stopped
        assert_case $third skipped stopped
        assert_stderr_has "partial"
        assert_no_process_is_left
    done
}

test_an_interruption_in_a_later_round_keeps_every_case() {
    start_and_let_hang --from-round 3
    end_with TERM
    assert_run_has '"partial":true'
    assert_case $second ok
    assert_rounds $second wall 2
}

test_a_pause_does_not_count_toward_the_timeout() {
    start_and_let_hang --timeout 2 --rounds 1
    kill -STOP "$supervisor"
    sleep 2.2
    kill -CONT "$supervisor"
    sleep 0.2
    end_with TERM
    assert_case $second skipped stopped
}

test_a_killed_supervisor_takes_its_worker_along() {
    start_and_let_hang
    end_with KILL
    assert_no_process_is_left
}

test_a_killed_supervisor_leaves_the_rounds_that_had_ended() {
    start_and_let_hang --from-round 3
    end_with KILL
    assert_run_has '"partial":true'
    assert_rounds $second wall 2
    assert gputime stats "$SCRATCH/run.json"
    assert_equal "$(find "$SCRATCH" -name '*.part')" ""
}

test_a_checkpoint_does_not_make_the_work_look_changed() {
    measure --mishap path
    assert_case $second ok '"note":"from terms.txt",'
    assert_rounds $second wall 5
}

test_a_program_that_hangs_as_it_starts_is_ended() {
    printf '#!/bin/sh\nexec sleep 600\n' >"$SCRATCH/hangs"
    chmod +x "$SCRATCH/hangs"
    run timeout 20 gputime run --program "$SCRATCH/hangs" --timeout 1 --out "$SCRATCH/run.json"
    assert_status 2
    assert_stderr_has "within 1 s"
    run timeout 20 gputime ab "$(command -v mishaps)" "$SCRATCH/hangs" --timeout 1 --out "$SCRATCH/ab"
    assert_status 2
    assert_stderr_has "within 1 s"
}

test_each_round_has_its_index_and_start_time() {
    measure --special --rounds 3
    assert_case_has $first '"round_indices":{"clocks":{"loop":[0,1,2],"wall":[0,1,2]'
    assert_file_matches "$SCRATCH/run.json" '"start_s":\[[0-9.]+,[0-9.]+,[0-9.]+\]'
}

test_work_that_leans_on_its_last_output_is_timed_without_it() {
    measure --mishap lazy
    assert_case $second ok '"doubts":{"reused-output"'
    assert_stdout_matches "^$second +3[0-9]{2} µs.*DOUBTFUL"
    assert_stdout_has "reset the output (gt_before_sample"
    assert_case_lacks $first '"doubts"'
}

test_uneven_calls_are_doubted_and_get_their_mean() {
    measure --mishap uneven --size 1
    assert_case $second ok '"doubts":{"uneven-calls"'
    assert_stdout_matches "the mean is (2[89]|3[0-9])\.[0-9] µs" # 30, but the calls need not end with a whole cycle
}

# One call in 40 takes 4 ms, which is longer than a burst.
test_the_loop_of_uneven_calls_takes_in_whole_cycles() {
    measure --mishap rarely-long --size 1
    assert_case $second ok '"doubts":{"uneven-calls"'
    assert grep -qE '"loop":\[(\[([89][0-9]|1[0-9]{2})[.0-9]*\],?){5}\]' <(case_line $second)
}

test_one_pause_is_not_unevenness() {
    measure --mishap pause
    assert_run_lacks '"doubts"'
}

test_calls_that_slow_down_are_changing_work_unless_a_rest_restores_them() {
    measure --mishap slows-for-good --size 1
    assert_case $second ok '"changing-work"'
    measure --mishap slows-until-rest --size 1 --overwrite
    assert_run_lacks '"changing-work"'
}

test_escapes_in_a_reason_or_a_name_do_not_reach_the_terminal() {
    measure --mishap skip --reason $'\033[2J\xc2\x9b2J é' --out "$SCRATCH/"$'\033]0;x\a.json'
    assert_stdout_has "?[2J??2J é"
    assert_stdout_lacks $'\033'
    measure --input $'\033[2J'
    assert_stderr_has "cannot read ?[2J"
}

test_what_no_file_could_hold_is_refused_before_measuring() {
    measure --more-cases 19998
    assert_status 2
    assert_stderr_has "20001 cases are chosen"
    measure --more-cases 1000 --rounds 1000
    assert_status 2
    assert_stderr_has "lower --rounds"
    assert_not test -e "$SCRATCH/log"
}

test_standard_output_holds_the_results_alone() {
    measure --mishap chatter
    assert_stdout_matches "^$second +[0-9.]+ .*s$"
    assert_stdout_lacks chatter
    assert_stderr_has chatter
    assert_stderr_matches '^round 2 of 5, about [0-9]+ s left: '
    assert_stderr_lacks $'\033'
    assert_stderr_lacks $'\r'
}

test_a_terminal_gets_one_line_that_is_redrawn() {
    needs_command script
    TERM=xterm run script -qec "mishaps --rounds 2" /dev/null
    assert_stdout_has $'\rround 2 of 2'
    assert_stdout_has $'\r\033[KOne sample'
}

test_a_reader_that_goes_away_does_not_lose_the_run() {
    mishaps --rounds 20 --out "$SCRATCH/run.json" 2>&1 | head -c 1 || true
    assert_rounds $first wall 20
}

test_output_that_cannot_be_written_is_an_error() {
    run sh -c 'mishaps --list >/dev/full'
    assert_status 1
    assert_stderr_has "cannot write to standard output"
}

test_filters_add_up() {
    measure --filter '*/first' --filter $third
    assert_case $first ok
    assert_case $third ok
    assert_run_lacks $second
}

test_a_filter_that_matches_nothing_gets_the_nearest_match() {
    measure --filter $first --filter mishaps/steps/thrid
    assert_status 2
    assert_stderr_has "Did you mean $third?"
    measure --filter mishap
    assert_stderr_has "Did you mean mishaps?"
    assert_not test -e "$SCRATCH/log"
}

test_input_is_checked_once_before_measuring() {
    measure --input /dev/null
    assert_equal "$(visits input)" 1
    assert_run_has '"warnings":["null is only looked at"]'
    assert_equal "$(grep -c "only looked at" "$STDERR")" 1
    measure --overwrite --input "$SCRATCH/missing"
    assert_status 2
    assert_equal "$(<"$STDERR")" "mishaps: cannot read $SCRATCH/missing"
}

test_a_case_declared_twice_is_refused() {
    measure --mishap duplicate
    assert_status 2
    assert_stderr_has "$first is declared twice"
}

test_a_job_that_times_nothing_runs_instead() {
    measure --instead
    assert_status 0
    assert_equal "$(<"$STDOUT")" "instead, on the CPU"
    assert_not test -e "$SCRATCH/run.json"
    assert_stderr_has "--out had no effect"
    assert_stderr_lacks --rounds
    measure --instead --rounds 2
    assert_stderr_has "--rounds had no effect"
    measure --instead --input "$SCRATCH/missing"
    assert_status 2
    measure --instead --require-gpu
    assert_status 2
}

test_without_a_gpu_the_cpu_cases_run() {
    measure --gpu-case
    assert_status 0
    assert_case $first ok
    assert_case mishaps/steps/gpu skipped "CUDA_VISIBLE_DEVICES hides every GPU"
    assert_stdout_has "Skipped the cases that need a GPU (1)"
    assert_run_has '"gpu":null'
    assert_not visits gpu
    measure --overwrite --gpu-case --filter '*/gpu'
    assert_stdout_lacks "One sample"
}

test_a_gpu_can_be_required() {
    local flag
    for flag in --require-gpu --device=0; do
        measure $flag
        assert_status 1
        assert_stderr_has "${flag%=*} asks for a GPU"
        assert_not test -e "$SCRATCH/log"
    done
}

test_bad_numbers_are_refused() {
    local flag value
    for flag in size rounds timeout; do
        for value in 0 -1 99999999999999999999 12x 1.5 0x10; do
            measure --$flag "$value"
            assert_status 2
            assert_stderr_has "--$flag takes a whole number from 1 to"
        done
    done
}

test_help_version_and_list_measure_nothing() {
    measure --help
    assert_status 0
    assert_stdout_has "--size N"
    assert_stdout_has "--rounds N"
    measure --version
    assert_stdout_matches '^gputime [0-9]+\.[0-9]+\.[0-9]+ '
    measure --list --filter '*/second'
    assert_equal "$(<"$STDOUT")" "$second  has the mishap"
    assert_not test -e "$SCRATCH/log"
}

# From nothing, since a container seldom has the locale sources. localedef complains of all that is left undefined.
make_comma_locale() {
    local code
    {
        printf '%s\n' '<code_set_name> ANSI_X3.4-1968' '<escape_char> /' CHARMAP
        for code in {0..127}; do printf '<U%04X> /x%02x\n' "$code" "$code"; done
        echo END CHARMAP
    } >"$1.charmap"
    printf '%s\n' LC_NUMERIC 'decimal_point ","' 'thousands_sep "."' 'grouping 3' 'END LC_NUMERIC' >"$1.source"
    localedef --force -i "$1.source" -f "$1.charmap" "$1" 2>/dev/null || true
}

test_a_decimal_comma_changes_no_file() {
    needs_command localedef
    make_comma_locale "$SCRATCH/comma"
    export LOCPATH=$SCRATCH
    assert_equal "$(env LC_ALL=comma locale decimal_point)" ,
    run env LC_ALL=comma mishaps --mishap wrong --rounds 1 --out "$SCRATCH/run.json"
    assert_case $first ok '"half":[0.5]'
    assert_case $second failed "at most 0.25 is allowed"
}

test_the_file_names_no_folder_user_host_or_card() {
    local uuid=GPU-8f6d2c1a-0b3e-4c5d-9e7f-123456789abc
    mkdir "$SCRATCH/my files"
    touch "$SCRATCH/my files/in.wav"
    CUDA_VISIBLE_DEVICES=$uuid measure --input "$SCRATCH/my files/in.wav" --mishap skip --reason "no $SCRATCH/x on $uuid"
    assert_case $second skipped '"reason":"no x on <uuid>"'
    assert_run_has '--input in.wav '
    assert_run_has '"CUDA_VISIBLE_DEVICES":"<uuid>"'
    assert_run_lacks "$SCRATCH"
    assert_run_lacks "my files"
    assert_run_lacks 8f6d2c1a
    assert_run_lacks "\"$HOSTNAME\""
}

run_tests
