# shellcheck shell=bash
# `gputime stats`, and the ways of naming a run.
source tests/support/harness.sh
source tests/support/made_up_runs.sh

ladder() {
    local work='"baseline":"reduce/sum/slow/n=8","item":"element","items":8,"bytes":32'
    made_up_run "$1" "$(made_up_case reduce/sum/slow/n=8 wall 1000 "$work")" \
        "$(made_up_case reduce/sum/fast/n=8 wall 10 "$work"',"metrics":{"occupancy":[0.5],"throttle_reasons":[0,4]}')" \
        '{"id":"reduce/sum/wrong/n=8","status":"failed","reason":"the sum is off"}' \
        '{"id":"sgemm/multiply/cublas/n=8","status":"skipped","reason":"no GPU"}'
}

test_the_table_leads_with_the_answer() {
    ladder run
    run gputime stats "$SCRATCH/run.json"
    assert_status 0
    assert_stdout_matches 'slow/n=8 +1.00 ms +±0.2% +1.0% .* 1x$'
    assert_stdout_matches 'fast/n=8 +10.0 µs .* 3.20 MB/s +100x +±0.2% +slow +50% +throttled$'
    assert_stdout_has "reduce/sum/wrong/n=8 failed: the sum is off"
    assert_stdout_has "skipped: no GPU"
}

test_a_filter_keeps_the_speed_up_over_a_hidden_baseline() {
    ladder run
    run gputime stats "$SCRATCH/run.json" --filter '*/fast'
    assert_stdout_has 100x
    assert_stdout_lacks slow/n=8
    run gputime stats "$SCRATCH/run.json" --filter redce/sum
    assert_status 2
    assert_stderr_has "Did you mean reduce/sum?"
}

test_a_speed_up_says_what_it_rests_on() {
    made_up_run run '{"id":"my/sum/once","status":"ok","clocks":{"wall":[[31270]]}}' \
        "$(made_up_case my/sum/fast wall 10 '"baseline":"my/sum/once"')" \
        '{"id":"my/sum/noisy","status":"ok","baseline":"my/sum/fast","clocks":{"wall":[[3.55],[3.98]]}}'
    run gputime stats "$SCRATCH/run.json"
    assert_stdout_matches '^  fast .* 3,100x +one sample +once$'
    assert_stdout_matches '^  noisy +3.76 µs +1.82 to 7.77 µs +2.7x +1.29x to 5.50x +fast$'
}

test_the_cache_gets_the_credit_only_where_this_cards_could_hold_the_data() {
    local work='"limit":"memory","cache":"warm","limit_amount"' l2_mib
    MEMBERS='"declares_traits":true' made_up_run run "$(made_up_case my/sum/small wall 10 "$work:$((32 << 20))")" \
        "$(made_up_case my/copy/large wall 1000 "$work:$((1 << 30)),\"traits\":[\"sets-limit\"]")"
    for l2_mib in 4 6 72 126; do # a T4, an RTX 3090, an RTX 4090 and a B200
        sed "s/\"machine\":{/&\"l2_bytes\":$((l2_mib << 20)),/" "$SCRATCH/run.json" >"$SCRATCH/card.json"
        run gputime stats "$SCRATCH/card.json"
        assert_stdout_matches "^  small .* $( ((l2_mib < 32)) && echo above it || echo from L2)$"
    done
}

test_cases_with_different_numbers_of_rounds_give_their_range() {
    made_up_run run "$(ROUNDS=3 made_up_case a/b/c wall 1)" "$(ROUNDS=7 made_up_case a/b/d wall 1)" "$(ROUNDS=1 made_up_case a/b/e wall 1)"
    run gputime stats "$SCRATCH/run.json"
    assert_stdout_has "3 to 7 rounds"
}

test_csv_has_a_row_for_each_clock_and_for_a_case_that_did_not_run() {
    ladder run
    run gputime stats "$SCRATCH/run.json" --format csv
    assert_equal "$(head -n 1 "$STDOUT")" case,clock,status,rounds,samples,median_us,ci_low_us,ci_high_us,items,bytes,flops,doubts
    assert_stdout_matches '^reduce/sum/slow/n=8,wall,ok,5,15,1000,998\.[0-9]{10,},1001\.[0-9]{10,},8,32,,$'
    assert_stdout_matches '^reduce/sum/wrong/n=8,,failed,0,0,,,,,,,$'
}

test_text_from_a_file_stays_text() {
    MEMBERS='"label":"\u001b[2J<script>é"' made_up_run run "$(made_up_case '=cmd|x;@y/b/*c*' +clock 1)"
    run gputime stats "$SCRATCH/run.json" --format csv
    assert_stdout_has "\"'=cmd|x;'@y/b/*c*\",'+clock,ok"
    run gputime stats "$SCRATCH/run.json" --format md
    assert_stdout_has '&lt;script&gt;é'
    assert_stdout_has '| \*c\* |'
    run gputime stats "$SCRATCH/run.json"
    assert_stdout_has '?[2J<script>é'
}

test_json_and_gbench_carry_the_figures() {
    ladder run
    run gputime stats "$SCRATCH/run.json" --format json
    assert_stdout_matches '"id":"reduce/sum/fast/n=8".*"median_us":10,.*"speed_up":\{"value":100,'
    run gputime stats "$SCRATCH/run.json" --format gbench
    assert_equal "$(grep -c '"name":"reduce/sum/fast/n=8/wall",.*"run_type":"iteration"' "$STDOUT")" 5
    assert_stdout_matches '"name":"reduce/sum/fast/n=8/wall_median",.*"real_time":10000.0,.*"time_unit":"ns"'
}

# two_clocks ID WALL_US GATED_US [MEMBERS]
two_clocks() {
    made_up_case "$1" wall "$2" "${4:-}" | sed "s/\"clocks\":{/&\"gated\":$(made_up_case - - "$3" | grep -o '\[\[.*\]\]'),/"
}

test_both_views_are_shown_only_where_they_rank_the_variants_differently() {
    local baseline='"baseline":"my/add/eager"'
    made_up_run run "$(two_clocks my/add/eager 20 12 "$baseline")" "$(two_clocks my/add/fused 40 6 "$baseline")"
    run gputime stats "$SCRATCH/run.json"
    assert_stdout_matches '^  case .* speed-up .* GPU speed-up'
    assert_stdout_matches '^  fused .* 0\.500?x .* 2\.00x'
    made_up_run run "$(two_clocks my/add/eager 20 12 "$baseline")" "$(two_clocks my/add/fused 15 6 "$baseline")"
    run gputime stats "$SCRATCH/run.json"
    assert_stdout_lacks "GPU speed-up"
}

test_a_share_of_the_cards_limit_is_of_the_gpus_time() {
    local work='"limit":"memory","limit_amount":1000'
    made_up_run run "$(two_clocks my/add/copy 110 100 "$work"',"traits":["sets-limit"]')" "$(two_clocks my/add/mine 400 125 "$work")"
    run gputime stats "$SCRATCH/run.json"
    assert_stdout_matches '^  mine .* 80%$'
}

test_every_shipped_result_opens_in_every_format() {
    local file format count=0
    for file in results/{forum,reference}/*.json; do
        for format in text md csv json gbench; do
            run gputime stats "$file" --format $format
            assert_status 0
            assert_not grep -qwiE -- '-?(nan|inf)' "$STDOUT"
        done
        count=$((count + 1))
    done
    assert test $count -ge 7
}

test_the_forums_figures_have_no_samples_and_no_intervals() {
    run gputime stats forum --format csv
    assert_stdout_matches '^sgemm/multiply/cublas/n=2048,submit,ok,0,0,93.75,,,'
    assert_stdout_matches '^reduce/chain/threads-16/card=c2050,wall,ok,0,0,462.036,,,'
    assert_equal "$(tail -n +2 "$STDOUT" | cut -d, -f4,5,7,8 | sort -u)" 0,0,,
    run gputime stats forum
    assert_stdout_has "reported on NVIDIA's forum, not measured"
}

test_an_installed_program_finds_runs_by_name_and_by_age() {
    install_copy
    GPU=Reference ladder prefix/share/gputime/results/reference/h100
    cd "$SCRATCH"
    run gputime stats h100
    assert_stdout_has "Run: Reference"
    run gputime stats h10
    assert_status 2
    assert_stderr_has "Did you mean h100?"
    run gputime stats
    assert_status 2
    assert_stderr_has "there is no run in results/local"

    mkdir -p results/local
    GPU=Newer ladder results/local/a
    GPU=Older ladder results/local/b
    touch -d '1 hour ago' results/local/b.json
    run gputime stats
    assert_stdout_has "Run: Newer"
}

test_a_damaged_file_is_refused_with_its_name_and_the_place() {
    ladder run
    head -c 200 "$SCRATCH/run.json" >"$SCRATCH/cut.json"
    run gputime stats "$SCRATCH/cut.json"
    assert_status 2
    assert_stderr_matches 'cut.json: line 2, column [0-9]+: not valid JSON: .*whole'
}

test_a_byte_order_mark_and_crlf_change_nothing() {
    ladder run
    { printf '\xef\xbb\xbf' && sed 's/,"/,\r\n  "/g' "$SCRATCH/run.json"; } >"$SCRATCH/windows.json"
    run gputime stats "$SCRATCH/run.json"
    assert_status 0
    assert_equal "$(gputime stats <(cat "$SCRATCH/windows.json"))" "$(<"$STDOUT")"
}

test_the_fuzzers_seeds_and_findings_end_in_a_table_or_an_error() {
    local file
    for file in tests/data/fuzz/result/*; do
        run gputime stats "$file" --all-clocks
        assert test "$STATUS" = 0 -o "$STATUS" = 2
        run gputime compare forum "$file" "$file"
        assert test "$STATUS" = 0 -o "$STATUS" = 2
    done
}

test_a_run_with_no_cases_says_so() {
    made_up_run run
    run gputime stats "$SCRATCH/run.json"
    assert_stdout_has "It has no cases."
    run gputime stats "$SCRATCH/run.json" --filter reduce
    assert_status 2
    assert_stderr_has "this run has no cases"
}

# Processor time, which a busy machine does not stretch. A search of all cases for each case took over 20 s.
test_a_whole_run_is_summed_up_unless_more_is_asked_for() {
    run gputime stats h100
    assert test "$(wc -l <"$STDOUT")" -le 40
    assert_equal "$(head -c 40 "$STDOUT")" 'Done the best way, the same work is 2.50'
    assert_stdout_matches '^  training/fixed +25.1x ±2.4% +every-epoch +1.39 ms +persistent: one kernel'
    assert_stdout_matches '^  memory read +3.11 TB/s'
    assert grep -qE '^  d2d/bytes=16777216 .* from L2$' <(gputime stats h100 --filter overheads/copy/d2d)
    local flag
    for flag in --all --all-clocks --filter=overheads; do
        run gputime stats h100 $flag
        assert_stdout_has 'Profile of overheads/launch/graph'
    done
    assert_equal "$(gputime stats h100 --format csv | cut -d , -f 1 | sort -u | wc -l)" 422
}

test_the_most_cases_that_a_file_may_hold_take_seconds() {
    local one work='"baseline":"my/sum/fast/n=20000","limit":"memory","limit_amount":8'
    one=$(ROUNDS=2 made_up_case 'my/sum/fast/n=%g' wall 10 "$work")
    made_up_run run "$(seq -s , -f "$one" 20000)"
    ulimit -t 10
    assert gputime stats "$SCRATCH/run.json"
    run gputime stats "$SCRATCH/run.json" --all
    assert_status 0
    assert_stdout_matches 'fast/n=19999 .* 1.00x'
    assert gputime report "$SCRATCH/run.json" --out "$SCRATCH/run.html"
}

test_as_many_experiments_take_seconds_too() {
    local one
    one=$(ROUNDS=2 made_up_case 'my/experiment-%g/only' wall 10)
    made_up_run run "$(seq -s , -f "$one" 20000)"
    ulimit -t 30
    assert gputime report "$SCRATCH/run.json" --out "$SCRATCH/run.html"
    assert_equal "$(grep -c 'class="entry experiment"' "$SCRATCH/run.html")" 20000
}

test_the_summary_cuts_no_description_short() {
    run gputime stats h100
    assert_stdout_lacks …
    run gputime stats tests/data/released/5e227c8/h100.json # one of its descriptions needs a second line
    assert_stdout_lacks …
    assert_stdout_matches '^ {70,}copies$'
}

test_a_partial_run_says_so_first() {
    MEMBERS='"partial":true' made_up_run run "$(made_up_case my/sum/fast wall 10)"
    run gputime stats "$SCRATCH/run.json"
    assert_equal "$(head -1 "$STDOUT")" 'The run was stopped early.'
}

run_tests
