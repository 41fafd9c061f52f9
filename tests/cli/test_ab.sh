#!/usr/bin/env bash
# `gputime ab` on CPU cases. tests/host/test_sequential.c covers the rule, and tests/gpu/test_ab.sh the GPU's side.
# Runs alone: it judges ratios of times.
source tests/support/harness.sh
source tests/support/processes.sh

export CUDA_VISIBLE_DEVICES=-1
readonly first=mishaps/steps/first second=mishaps/steps/second third=mishaps/steps/third

# build NAME [FLAG]...: a program in $SCRATCH that stands for a build of `mishaps`.
build() {
    printf '#!/bin/sh\nexec mishaps %s "$@"\n' "${*:2}" >"$SCRATCH/$1"
    chmod +x "$SCRATCH/$1"
}

# Wide enough for a busy machine to settle it.
ab() { run gputime ab "$SCRATCH"/{base,other} --out "$SCRATCH/out" --overwrite --resolution 20 --seconds 90 "$@"; }

test_four_times_the_work_is_slower_and_fails_the_check() {
    build base --size 10000 && build other --size 40000
    ab --filter $first --fail-on-regression 50 --chart "$SCRATCH/chart.svg"
    assert_status 1
    assert_stdout_matches "^$first: [345][.0-9]*x as slow \([.0-9]+x to [.0-9]+x\), in the host's time"
    assert_stdout_has "different work"
    assert_stderr_has "These do not pass"
    assert_file_has "$SCRATCH/chart.svg" ">$first<"
    run gputime compare "$SCRATCH"/out/{base,base}.json --format csv
    assert_stdout_matches "^$first,wall,"
    run gputime stats "$SCRATCH/out/other.json" --format csv
    assert_stdout_matches "^$first,wall,ok,"
}

test_a_gain_passes_the_check_and_the_csv_starts_as_compares_does() {
    build base --size 40000 && build other --size 10000
    ab --filter $first --fail-on-regression 20 --format csv
    assert_status 0
    assert_stdout_matches "^case,clock,run,ratio,ci_low,ci_high,verdict,doubts,"
    assert_stdout_matches "^$first,loop,.*,0\.[123][0-9]*,[^,]*,[^,]*,faster,,1,.*,host,short"
}

test_two_cases_of_one_program_that_do_the_same_are_the_same() {
    run gputime ab --program "$(command -v mishaps)" $first $third --out "$SCRATCH/out" --resolution 40 --seconds 90 \
        --format md -- --size 20000 --log "$SCRATCH/log"
    assert_status 0
    assert_stdout_matches "^\| $third against $first \| no change larger than [.0-9]+% \| loop "
    assert test "$(cut -d' ' -f2 "$SCRATCH/log" | sort -u | wc -l)" -ge 8 # no interval before four fresh pairs
}

# Three cases leave no time for four pairs.
test_when_the_time_is_up_it_says_that_it_cannot_tell() {
    build base && build other
    ab --seconds 1 --format json
    assert_status 0
    assert_stdout_matches '"answer":"cannot tell yet[^"]*","verdict":"unclear"'
    ab --seconds 1 --fail-on-regression 5
    assert_status 3
    assert_stderr_has "$first: cannot tell yet"
    assert_stderr_lacks "No regression"
}

test_the_work_of_a_turn_may_use_every_core() {
    build base --mishap cores && build other --mishap cores
    ab --filter $second --seconds 1
    assert_equal "$(grep -ohE 'it may use [0-9]+' "$SCRATCH"/out/{base,other}.json | sort -u)" "it may use $(nproc)"
}

test_a_case_that_needs_its_own_process_takes_whole_rounds() {
    build base --special && build other --special
    ab --filter mishaps/steps/yield --seconds 2
    assert_stdout_has "whole rounds in turn"
}

test_a_crash_a_wrong_answer_or_a_hang_costs_only_its_case() {
    local mishap
    build base
    for mishap in crash:signal wrong:"the sum" hang:timeout; do
        build other --mishap "${mishap%:*}" --log "$SCRATCH/log"
        ab --seconds 4 --timeout 1 --format json
        assert_status 1
        assert_stdout_matches "\"case\":\"$second\".*the other side failed: .*${mishap#*:}"
        assert_stdout_matches "\"case\":\"$third\".*\"pairs\":[1-9]"
        assert_no_process_is_left
    done
}

test_cost_in_rare_calls_fails_the_check() {
    build base --size 20000 && build other --size 20000 --mishap rare-work
    ab --filter $second --fail-on-regression 10
    assert_status 1
    assert_stdout_matches "^$second: [2-6][.0-9]*% slower"
}

test_a_failure_fails_the_check_whatever_it_says_and_though_it_does_not_recur() {
    build base && build other --mishap fail-once --reason "'an illegal memory access'" --log "$SCRATCH/log"
    ab --filter $second --fail-on-regression 50
    assert_status 1
    assert_stderr_has "the other side failed: an illegal memory access"
}

test_a_removed_case_fails_the_check_unless_it_is_filtered_out_and_a_new_one_passes() {
    build base --more-cases 1 && build other
    ab --filter "$third*" --fail-on-regression 50
    assert_status 1
    assert_stderr_has "$third/n=0: only the base has this case"
    ab --filter "$third*" --filter '!*/n=0' --fail-on-regression 50
    assert_status 0
    build base && build other --more-cases 1
    ab --filter "$third*" --fail-on-regression 50
    assert_status 0
}

test_files_for_others_hold_no_absolute_path_and_the_samples_can_be_found() {
    build base && build other
    ab --filter $first --seconds 1 --format md
    assert_stdout_has "other against base"
    mkdir "$SCRATCH/elsewhere"
    cd "$SCRATCH/elsewhere"
    ab --filter $first --seconds 1 --format json
    assert_stdout_has '"base":"../out/base.json"'
    assert_stdout_lacks "$SCRATCH"
}

test_a_doubtful_side_gets_no_verdict_and_fails_the_check() {
    build base && build other --mishap lazy
    ab --filter $second --fail-on-regression 5 --format csv
    assert_status 1
    assert_stdout_matches "^$second,wall,.*,unmatched,reused-output,"
}

test_an_interruption_keeps_what_was_measured() {
    build base && build other --mishap hang --log "$SCRATCH/log"
    gputime ab "$SCRATCH"/{base,other} --out "$SCRATCH/out" >"$STDOUT" 2>"$STDERR" &
    supervisor=$!
    wait_until grep -qs grandchild "$SCRATCH/log"
    end_with INT
    assert_status 130
    assert_stdout_has "until they were stopped"
    assert_no_process_is_left
    run gputime stats "$SCRATCH/out/base.json" --format csv
    assert_stdout_matches "^$first,wall,ok,"
}

test_a_case_that_one_side_lacks_is_named() {
    build base && build other --more-cases 1
    ab --seconds 1
    assert_stdout_has "$third/n=0: only the other side has this case"
}

test_bad_requests_are_refused_before_anything_is_saved() {
    build base && build other
    run gputime ab "$SCRATCH/base"
    assert_status 2
    assert_stderr_has "name two programs"
    run gputime ab "$SCRATCH"/{base,missing} --out "$SCRATCH/out"
    assert_status 2
    assert_stderr_has "missing is none"
    run gputime ab "$SCRATCH/base" "$GT_BUILD/bin/gputime-sgemm" --out "$SCRATCH/out"
    assert_status 2
    assert_stderr_has "no case in common"
    ab --chart "$SCRATCH/no/such/folder.svg"
    assert_status 2
    assert_not test -e "$SCRATCH/out/base.json"
}

test_cases_that_never_ran_get_no_claim_of_confidence() {
    run gputime ab --program "$GT_BUILD/bin/gputime-reduce" reduce/sum/{tuned,grid}/n=4096 --out "$SCRATCH/out"
    assert_stdout_has "both sides were skipped"
    assert_stdout_lacks "confidence"
}

run_tests
