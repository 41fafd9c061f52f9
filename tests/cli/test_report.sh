#!/usr/bin/env bash
# `gputime report`: what it says of runs with known times, and which files it writes. tests/browser checks the looks.
source tests/support/harness.sh
source tests/support/reports.sh

export CUDA_VISIBLE_DEVICES=-1

report() {
    run gputime report --out "$SCRATCH/report.html" "$@"
    assert_status 0
}
assert_says() { assert_file_has "$SCRATCH/report.html" "$1"; }
assert_does_not_say() { assert_file_lacks "$SCRATCH/report.html" "$1"; }

test_a_filtered_run_shows_its_ladder_and_nothing_else() {
    filtered_run run
    report "$SCRATCH/run.json"
    assert_says '>12.0 µs (750x)</text>'
    assert_says '<title>Made-up GPU, reduce/sum/tuned/n=1048576: 12.0 µs ±0.2% by wall; speed-up 750x ±0.2%'
    assert_says 'tuned is 750x as fast as threads-16, at n=1048576'
    assert_says '<title>round 5: median 12.0 µs of 3, from 11.9 µs to 12.1 µs'
    assert_says '<b>speed-up:</b>'
    assert_does_not_say '<h3>training'
    assert_does_not_say '(reference)'
}

test_two_default_runs_have_every_picture_in_under_2_mb() {
    report results/reference/h{100,200}.json
    assert test "$(wc -c <"$SCRATCH/report.html")" -lt 2000000
    local title
    for title in "One kernel under every clock" "A copy&#39;s time against its size" "The launch queue fills" \
        "Occupancy of the same launches" "An epoch&#39;s time against the readback interval" "Timeline of per-frame" \
        "Timeline of pipelined" "Where the wall time goes" "The same work, then and now" "The samples of each round"; do
        assert_says "aria-label=\"$title"
    done
}

test_a_sweep_with_more_variants_than_colours_names_those_that_it_leaves_out() {
    local cases=() variant size
    for variant in short{1,2} long{1..6}; do
        for size in 256 512 1024; do
            [[ $variant$size == short?256 ]] || cases+=("$(made_up_case "sgemm/multiply/$variant/n=$size" wall $size)")
        done
    done
    made_up_run run "${cases[@]}"
    report "$SCRATCH/run.json"
    assert_says "Not drawn: short2."
}

test_a_failed_case_is_named_and_has_no_time() {
    failed_run run
    report "$SCRATCH/run.json"
    assert_says 'href=#warnings>1 failed case</a>'
    assert_says '>failed</text>'
    assert_says 'reduce/sum/tuned/n=1048576 failed: the sum is wrong'
    assert_does_not_say 'as fast as threads-16'
}

test_without_a_gpu_the_references_stand_beside_the_cpu() {
    install_copy
    run_without_gpu run
    report "$SCRATCH/run.json"
    assert_does_not_say '(reference)'

    GPU="NVIDIA Far away" filtered_run far
    mv "$SCRATCH/far.json" "$SCRATCH/prefix/share/gputime/results/reference/"
    echo damaged >"$SCRATCH/prefix/share/gputime/results/reference/bad.json"
    report "$SCRATCH/run.json"
    assert_stderr_has "leaves out a reference"
    assert_says 'No GPU was measured here.'
    assert_says '<title>local CPU, reduce/sum/cpu/n=1048576: 777 µs'
    assert_says '<title>Far away (reference), reduce/sum/tuned/n=1048576: 12.0 µs'
    assert_does_not_say 'local CPU, reduce/sum/tuned'
}

test_the_references_report_names_what_it_measured() {
    report h100 h200
    assert_says '1,022 launches fit in the queue'
    assert_file_lacks "$SCRATCH/report.html" 'ms (depth) per launch'
    local limit
    for limit in FP32 TF32 BF16; do assert_says "limit: the $limit rate"; done
    assert_file_lacks "$SCRATCH/report.html" 'The limit is the rate of hardware/arithmetic'
    assert_not grep -E '<td>(bf16|fp32|copy|spin)<td data-t="clock".*host-bound' "$SCRATCH/report.html"
    assert_file_matches "$SCRATCH/report.html" '<td>memory size<[^>]*>79.2 GiB<[^>]*>140 GiB<[^>]*>1.77x<[^>]*>higher'
    assert_file_matches "$SCRATCH/report.html" '<td>L2 latency<.*>lower'
    assert_says '512-point spectra of samples that are on the GPU'
    assert_says '512-point spectra, host to host'
}

test_a_lone_item_is_no_time_per_item() {
    made_up_run run "$(made_up_case my/queue/whole wall 42000 '"item":"launch","items":1')" \
        "$(made_up_case my/queue/many wall 2200 '"item":"launch","items":100')"
    report "$SCRATCH/run.json"
    assert_says '<div>22.0 µs (many) per launch'
}

test_the_limit_is_the_runs_own() {
    made_up_run run "$(made_up_case overheads/copy/d2d/bytes=268435456 wall 200 '"bytes":536870912')" \
        "$(made_up_case reduce/sum/tuned/n=268435456 wall 500 '"limit":"memory","limit_amount":1073741824')"
    report "$SCRATCH/run.json"
    assert_says 'copy rate allows 400 µs'
}

test_runs_with_other_counts_are_set_side_by_side_per_item() {
    local id=spectrum/stream/batched/n=512
    made_up_run long "$(made_up_case $id wall 3000 '"item":"frame","items":1000,"bytes":9')"
    made_up_run short "$(made_up_case $id wall 40 '"item":"frame","items":10,"bytes":9')"
    report "$SCRATCH"/{long,short}.json
    assert_says "(run 1), $id: 3.00 µs"
    assert_says "(run 2), $id: 4.00 µs"
    assert_says 'wall time per frame'
}

test_a_trace_becomes_a_timeline_and_a_budget() {
    made_up_run run "$(made_up_case training/fixed/every-epoch wall 50 '"profile":{
        "budget":{"wall_us":100,"kernels_us":25,"launching_us":75},
        "timeline":{"duration_us":100,"host":[{"name":"cudaLaunchKernel","kind":"launch","start_us":0,"duration_us":7}],
                    "gpu":[{"name":"forward","kind":"kernel","start_us":9,"duration_us":25,"call":0}]}}' | tr -d '\n')"
    report "$SCRATCH/run.json"
    assert_says '<title>cudaLaunchKernel: 7.00 µs</title>'
    assert_says '<title>forward: 25.0 µs</title>'
    assert_says '<path class="link"'
    assert_says '<title>GPU idle, kernel or copy on its way: 25.0 µs, 50%</title>' # the other 50 µs are the tracer's
    assert_says '2.00x'
}

test_a_budget_names_its_size() {
    varied_run run 12
    report "$SCRATCH/run.json"
    assert_file_matches "$SCRATCH/report.html" 'class="label"[^>]*>tuned/n=1048576</text>'
}

ratios_in() { grep -F "| $1 | wall |" "$SCRATCH/report.md" | cut -d '|' -f 4-7,9; }

test_a_case_is_set_against_the_first_run_that_timed_it() {
    GPU=A made_up_run a "$(made_up_case my/sum/old wall 100)" '{"id":"my/sum/new","status":"skipped","reason":"too old"}'
    GPU=B made_up_run b "$(made_up_case my/sum/old wall 50)" "$(made_up_case my/sum/new wall 10)"
    GPU=C made_up_run c "$(made_up_case my/sum/old wall 100)" "$(made_up_case my/sum/new wall 40)"
    gputime report "$SCRATCH"/{a,b,c}.json --format md --out "$SCRATCH/report.md"
    assert_equal "$(grep '^## . against' "$SCRATCH/report.md" | xargs)" '## B against A ## C against A ## C against B'
    assert_equal "$(ratios_in old)" " 100 µs | 50.0 µs | 0.50x ±0.2% | faster | 2.00x as fast "$'\n'" 100 µs | 100 µs | 1.00x ±0.2% | same |"
    assert_equal "$(ratios_in new)" ' 10.0 µs | 40.0 µs | 4.00x ±0.2% | slower | 4.00x as slow '
}

test_the_forum_is_compared_and_changes_no_other_pair() {
    GPU=A made_up_run a "$(made_up_case sgemm/multiply/cublas/n=1024 device 96)" \
        "$(made_up_case overheads/copy/h2d-pageable/bytes=16777216 wall 900)"
    report "$SCRATCH"/{a,a}.json forum
    assert_says 'Case by case: 2 same.'
    assert_file_matches "$SCRATCH/report.html" 'data-t="the forum">19.2 ms<td class=r data-t="ratio">200x'
}

test_a_doubtful_case_wins_nothing_and_says_why() {
    varied_run first 12
    varied_run second 6
    report "$SCRATCH"/{first,second}.json
    assert_says 'tuned is 750x as fast as threads-16'
    assert_says '>2.00 µs ?</text>'
    assert_says '1 doubtful case</a>'
    assert_equal "$(grep -c '^<tr class=doubtful><td>cub/' "$SCRATCH/report.html")" 3
    assert_not grep -E '^<tr class=doubtful>.*data-t="(ratio|speed-up)"' "$SCRATCH/report.html"
    gputime report "$SCRATCH/first.json" --format md --out "$SCRATCH/report.md"
    assert grep -q 'find the work that is skipped' <(sed -n '/^### reduce.sum/,/^## /p' "$SCRATCH/report.md")
}

test_both_forms_have_one_order() {
    local order=$'H200 against\nThe card, as measured\nreduce/sum\nDo the forum\nMachines\nMethod' titles
    titles=$(paste -s -d '|' <<<"$order")
    report h100 h200
    gputime report h100 h200 --format md --out "$SCRATCH/report.md"
    assert_equal "$(grep -oP "(<h2[^>]*>|data-name=.)\K($titles)" "$SCRATCH/report.html")" "$order"
    assert_equal "$(grep -oP "^##+ \K($titles)" "$SCRATCH/report.md")" "$order"
}

# A browser runs no script but the one that the page names by its hash.
test_the_page_allows_its_own_script() {
    needs_command openssl
    filtered_run run
    report "$SCRATCH/run.json"
    assert_says "script-src 'sha256-$(openssl dgst -sha256 -binary analysis/render/find.js | base64)'"
}

test_a_released_file_does_not_call_bf16_8_bit() {
    made_up_run run "$(made_up_case sgemm/multiply/cublas-bf16/n=1024 wall 9 '"summary":"tensor cores, 8-bit inputs"')"
    report "$SCRATCH/run.json"
    assert_says '16-bit BF16 inputs'
    assert_does_not_say '8-bit inputs'
}

test_the_forums_figure_stands_beside_the_same_work() {
    made_up_run run "$(made_up_case sgemm/multiply/cublas/n=1024 device 55)"
    report "$SCRATCH/run.json"
    assert_says '<title>the forum&#39;s cards: 19.2 ms</title>'
    assert_says '<title>Made-up GPU: 55.0 µs'
    assert_does_not_say '153 ms</text>'
}

test_the_forums_figures_and_an_empty_run_have_reports_too() {
    made_up_run empty
    report forum c1060 "$SCRATCH/empty.json"
    assert_says 'Tesla C1060 (forum)'
    assert_says '</html>'
}

test_text_from_a_file_stays_text() {
    markup_run odd
    report "$SCRATCH/odd.json"
    assert_says '&lt;img src=x onerror=alert(1)&gt;&lt;/svg&gt;'
    assert_says '<td>&lt;i&gt;&quot;[x]/n=4'
    run gputime report --format md --out "$SCRATCH/odd.md" "$SCRATCH/odd.json"
    assert_status 0
    assert_file_has "$SCRATCH/odd.md" '\[a\](b) \|'
    assert_file_has "$SCRATCH/charts/spectrum.svg" '&lt;img'
    assert_not grep -E $'<img|<i>|\e' "$SCRATCH"/{report.html,odd.md,charts/*.svg}
}

test_markdown_links_to_exactly_its_charts_and_never_varies() {
    filtered_run run
    gputime report --format md --out "$SCRATCH/a/results.md" "$SCRATCH/run.json"
    (cd "$SCRATCH" && TZ=Asia/Tokyo LC_ALL=C.UTF-8 gputime report --format md --out b/results.md run.json)
    assert diff -r "$SCRATCH"/{a,b}
    assert_file_has "$SCRATCH/a/results.md" '| tuned/n=1048576 | wall | 12.0 µs ±0.2% | 750x ±0.2% |'
    assert_equal "$(grep -o 'charts/[a-z-]*.svg' "$SCRATCH/a/results.md" | sort)" "$(cd "$SCRATCH/a" && printf '%s\n' charts/*)"
}

test_only_a_report_is_replaced_unasked() {
    filtered_run run
    cp "$SCRATCH"/{run,copy}.json
    report "$SCRATCH/run.json"
    report "$SCRATCH/run.json"
    run gputime report "$SCRATCH/run.json" --out "$SCRATCH/copy.json"
    assert_status 2
    assert_stderr_has "--overwrite"
    assert cmp "$SCRATCH"/{run,copy}.json
    run gputime report "$SCRATCH/run.json" --out "$SCRATCH/copy.json" --overwrite
    assert_status 0
    assert cmp "$SCRATCH"/{report.html,copy.json}

    mkdir "$SCRATCH/charts" && echo mine >"$SCRATCH/charts/overview.svg"
    run gputime report "$SCRATCH/run.json" --format md --out "$SCRATCH/results.md"
    assert_status 2
    assert_equal "$(<"$SCRATCH/charts/overview.svg")" mine
    assert_not test -e "$SCRATCH/results.md"
}

test_bad_usage_writes_nothing() {
    filtered_run run
    run gputime report "$SCRATCH"/{run,missing}.json --out "$SCRATCH/report.html"
    assert_status 2
    assert_stderr_has missing.json
    run gputime report "$SCRATCH"/run{,,,,,,,}.json --out "$SCRATCH/report.html"
    assert_status 2
    assert_stderr_has "at most 7"
    assert_not test -e "$SCRATCH/report.html"
    run gputime report "$SCRATCH/run.json" --out /dev/full
    assert_status 2
    assert_stderr_has "cannot write /dev/full"
}

test_the_newest_local_run_is_the_default() {
    install_copy
    mkdir -p "$SCRATCH/results/local"
    filtered_run results/local/run
    cd "$SCRATCH" || fail "no scratch folder"
    run gputime report
    assert_status 0
    assert_says '(750x)'
}

test_a_run_gets_its_report_beside_it() {
    run gputime run --rounds 1 --program "$GT_BUILD/tests/programs/mishaps" --out "$SCRATCH/report.json"
    assert_status 0
    assert_stdout_has "$SCRATCH/report.html"
    assert_says '<title>local CPU, mishaps/steps/second'

    echo mine >"$SCRATCH/other.html"
    run gputime run --rounds 1 --program "$GT_BUILD/tests/programs/mishaps" --out "$SCRATCH/other.json"
    assert_status 0
    assert_stderr_has "gputime report $SCRATCH/other.json"
    assert_equal "$(<"$SCRATCH/other.html")" mine
}

run_tests
