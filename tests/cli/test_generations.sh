# shellcheck shell=bash
# The measured card and the reason for a difference, as `stats`, `compare` and `report` show them.
source tests/support/harness.sh
source tests/support/made_up_runs.sh

readonly SUM=reduce/sum/tuned/n=268435456

# work ID LIMIT AMOUNT MICROSECONDS [MEMBERS]
work() { made_up_case "$1" gated "$4" "\"limit\":\"$2\",\"limit_amount\":$3${5:+,$5}"; }

# Loads take 20 ns up to 128 KiB, 100 ns up to 4 MiB, and then 300 ns.
sweep() {
    local power ns
    for power in {14..28}; do
        ns=$((power <= 17 ? 20 : power <= 22 ? 100 : 300))
        made_up_case "own/walk/ring/step=$power" gated $ns \
            "\"traits\":[\"cache-sweep\"],\"items\":1000,\"footprint_bytes\":$((1 << power))"
    done | paste -s -d ,
}

# card NAME GPU READ_US SUM_US JOULES: $L2_BYTES is what the device states.
card() {
    MEMBERS='"declares_traits":true' GPU=$2 made_up_run "$1" "$(sweep)" \
        "$(work own/rates/read memory 1e9 "$3" '"bytes":1e9,"traits":["sets-limit"]')" \
        "$(work own/rates/half bf16 1e12 2000 '"flops":1e12,"traits":["sets-limit"]')" \
        "$(work own/held/half bf16 1e12 2500 \
            "\"flops\":1e12,\"traits\":[\"sustained\"],\"metrics\":{\"watts\":[400],\"joules\":[$5]}")" \
        "$(work own/stencil/tiled memory 1e9 4000 '"bytes":1e9,"flops":4e9')" \
        "$(work $SUM memory 1e9 "$4" '"bytes":1e9,"items":25e7')"
    sed -i "s/\"machine\":{/&\"l2_bytes\":${L2_BYTES:-4194304},\"peak_memory_bytes_per_s\":$((11 * 10 ** 14 / $3)),/" \
        "$SCRATCH/$1.json"
}

two_cards() {
    card old "NVIDIA Old" 1000 1001 1
    card new "${1:-NVIDIA New}" 700 700 0.8
}

unwrap() { tr -s ' \n' ' ' <"$1" >"$SCRATCH/unwrapped"; }
assert_says() { assert_file_has "$SCRATCH/unwrapped" "$1"; }

test_stats_opens_with_the_card() {
    card a Old 1000 1250 1
    run gputime stats "$SCRATCH/a.json"
    assert_stdout_matches '^  L1 holds +128 KiB +higher$'
    assert_stdout_matches '^  L2 holds +4 MiB +higher +4 MiB$'
    assert_stdout_matches '^  memory latency +300 ns +lower$'
    assert_stdout_matches '^  memory read +1.00 TB/s +higher +1.10 TB/s$'
    assert_stdout_matches '^  half +400 TFLOP/s +80% +400 +1.00 TFLOP/J$'
    assert_stdout_matches '^  tuned/n=268435456 .* 80%$'
    assert_stdout_lacks 'under a quarter'
    L2_BYTES=41943040 card a Old 1000 1250 1
    run gputime stats "$SCRATCH/a.json"
    assert_stdout_has 'under a quarter of the size that the device states'
    run gputime stats "$SCRATCH/a.json" --filter own/stencil
    assert_stdout_lacks 'as measured'
}

test_compare_and_the_reports_say_why_before_any_table() {
    two_cards
    gputime compare "$SCRATCH"/{old,new}.json >"$SCRATCH/text"
    gputime compare "$SCRATCH"/{old,new}.json --format md >"$SCRATCH/md"
    gputime report "$SCRATCH"/{old,new}.json --out "$SCRATCH/page.html"
    gputime report "$SCRATCH"/{old,new}.json --format md --out "$SCRATCH/page.md"
    local output
    for output in text md page.html page.md; do
        unwrap <(sed -E '/^\| |^  kind of work |<table/,$d' "$SCRATCH/$output")
        assert_says 'Against the Old, the New runs memory-bound work 1.43 times as fast, and arithmetic at the same speed.'
        unwrap "$SCRATCH/$output"
        assert_says 'memory bandwidth: 1.43 TB/s against 1.00 TB/s'
        assert_says 'a sum of 2^28 floats that are on the GPU'
        assert_says 'the New does 1.25 times the work per joule.'
    done
    assert_file_lacks "$SCRATCH/text" 'as measured'
    run gputime compare "$SCRATCH"/{old,new}.json --all
    assert_stdout_matches '^  memory read +1.00 TB/s +1.43 TB/s +1.43x +higher'
}

test_json_has_the_figures_and_the_sentences() {
    card old Old 1000 1000 1
    card new New 700 800 0.5
    run gputime compare "$SCRATCH"/{old,new}.json --format json
    assert_stdout_matches '"memory_read":\{"cases":1,"speed":1.25,[^}]*"basis":"measured","expected":1.428[0-9]*,"explained":false'
    assert_stdout_has '"work_per_joule":{"own/held/half":2}'
    assert_stdout_has '"text":["Against the Old, the New runs memory-bound work'
}

test_each_of_several_runs_is_explained() {
    two_cards
    card next Next 500 500 1
    gputime compare "$SCRATCH"/{old,new,next}.json >"$SCRATCH/text"
    gputime report "$SCRATCH"/{old,new,next}.json --out "$SCRATCH/page.html"
    local output
    for output in text page.html; do
        unwrap "$SCRATCH/$output"
        assert_says 'the New runs memory-bound work 1.43 times'
        assert_says 'the Next runs memory-bound work 2.00 times'
    done
}

test_the_report_draws_the_caches_and_a_users_kernel_under_the_roofs() {
    card a Old 1000 1000 1
    gputime report "$SCRATCH/a.json" --out "$SCRATCH/page.html"
    assert_file_matches "$SCRATCH/page.html" 'own/stencil/tiled: 1.00 TFLOP/s[^<]*, at 4 operations a byte'
    assert_file_matches "$SCRATCH/page.html" "$SUM: 250 GFLOP/s[^<]*, at 0.250 operations a byte"
    assert_file_has "$SCRATCH/page.html" 'The roofs are measured.'
    assert_file_has "$SCRATCH/page.html" '>BF16</text>'
    assert_file_has "$SCRATCH/page.html" 'Old, 256 MiB: 0.300 µs'
}

test_loads_of_different_kinds_are_summed_up_in_watts() {
    local held='"traits":["sustained"],"metrics":{"watts"'
    made_up_run a "$(work own/held/copy memory 1e9 900 "\"bytes\":1e9,$held:[300]}")" \
        "$(work own/held/half bf16 1e9 100 "\"flops\":1e9,$held:[650]}")"
    gputime report "$SCRATCH/a.json" --out "$SCRATCH/page.html"
    assert_file_has "$SCRATCH/page.html" '300 W (copy) to 650 W (half)'
}

test_a_users_own_program_is_held_against_the_data_sheet() {
    made_up_run a "$(work own/stencil/tiled memory 1e9 4000 '"bytes":1e9,"flops":4e9')"
    sed -i 's/"machine":{/&"peak_memory_bytes_per_s":1e12,"peak_fp32_flops":2e13,/' "$SCRATCH/a.json"
    run gputime stats "$SCRATCH/a.json"
    assert_stdout_matches '^  tiled .* 25%$'
    assert_stdout_has "memory limit: the GPU's peak memory bandwidth"
    assert_stdout_lacks 'as measured'
    gputime report "$SCRATCH/a.json" --out "$SCRATCH/page.html"
    unwrap <(sed 's/<[^>]*>/ /g' "$SCRATCH/page.html")
    assert_says 'not measured: memory and FP32'
}

test_a_cards_name_stays_text() {
    two_cards '<img src=x>\u001b[2J'
    run gputime compare "$SCRATCH"/{old,new}.json
    assert_stdout_lacks $'\e'
    gputime report "$SCRATCH"/{old,new}.json --out "$SCRATCH/page.html"
    assert_file_lacks "$SCRATCH/page.html" '<img src=x'
    assert_file_has "$SCRATCH/page.html" 'Against the Old, the &lt;img'
}

test_posted_figures_get_no_explanation() {
    run gputime compare forum h100
    assert_status 0
    assert_stdout_lacks 'what accounts for it'
}

test_the_references_memory_bound_work_is_accounted_for() {
    run gputime compare h100 h200
    unwrap "$STDOUT"
    assert_file_matches "$SCRATCH/unwrapped" '^Against the H100 80GB HBM3, the H200 runs memory-bound work 1\.4[0-9] times as fast'
    assert_says 'INT8 arithmetic 1.10 times as fast. Other arithmetic runs at about the same speed.'
    assert_says 'faster 3.0% memory bandwidth: 4.51 TB/s against 3.11 TB/s'
    assert test "$(wc -l <"$STDOUT")" -le 40
}

run_tests
