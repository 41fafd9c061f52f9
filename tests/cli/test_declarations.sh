# shellcheck shell=bash
# The analysis acts on what a case declares, and never on its name.
source tests/support/harness.sh
source tests/support/made_up_runs.sh

export CUDA_VISIBLE_DEVICES=-1

# named_run NAME PREFIX MICROSECONDS [MEMBERS]: one variant at three sizes, under two clocks.
named_run() {
    local bytes cases=()
    for bytes in 4 4194304 268435456; do
        cases+=("$(made_up_case "$2/bytes=$bytes" gated $(($3 + $3 * bytes / 1000000)) \
            "\"bytes\":$bytes,\"limit\":\"upload\",\"limit_amount\":$bytes,\"check_error\":0${4:+,$4}" |
            sed 's/"clocks":{/&"device":[[1],[1]],/; s/"status"/"main_clock":"gated",&/')")
    done
    made_up_run "$1" "${cases[@]}"
}

# All that is said of two runs of these cases, one 15% slower, with the names, padding and wrapping taken out.
analyse() {
    named_run a "$1" 100 "${2:-}"
    named_run b "$1" 115 "${2:-}"
    {
        gputime stats "$SCRATCH/a.json"
        gputime compare "$SCRATCH"/{a,b}.json --all --fail-on-regression 5 2>&1 || echo "exit status $?"
        gputime report "$SCRATCH/a.json" --format md --out "$SCRATCH/a.md" 2>&1
        grep '^| case |' "$SCRATCH/a.md" | head -n 1
    } | sed -z "s|${1%/*}|EXPERIMENT|g; s|${1##*/}|VARIANT|g; s|\n    | |g; s|\n\([^ ]\)| \1|g" | tr -s ' '
}

test_a_renamed_case_gets_the_same_verdicts_and_columns() {
    local expected name
    expected=$(analyse mine/work/tiled)
    assert grep -q 'bytes=4 gated .* slower' <<<"$expected"
    assert grep -q 'exit status 1' <<<"$expected"
    for name in mine/work/{pipelined,x-pinned,x-pageable,x-bf16} mine/copy/{h2d-pinned,d2d}; do
        assert diff <(analyse "$name") - <<<"$expected"
    done
    for name in overheads/copy/h2d-{pinned,pageable} spectrum/stream/pipelined sgemm/multiply/cublas; do
        assert diff <(MEMBERS='"declares_traits":true' analyse "$name") - <<<"$expected"
    done
}

test_a_case_that_declares_what_ours_do_is_treated_like_ours() {
    local ours
    ours=$(analyse overheads/copy/h2d-pageable)
    assert grep -q 'exit status 3' <<<"$ours" # not 1, since the host's margin is wider
    assert grep -q 'EXPERIMENT, fitted' <<<"$ours"
    assert diff <(analyse mine/work/tiled '"traits":["host-bound","copy"],"columns":"device"') - <<<"$ours"
}

traits_of() { gputime stats "$1" --format json | sed -nE 's/^\{"id":"([^"]*)".*"traits":(.*)\},?$/\1 \2/p'; }

# Otherwise a run would be held against a release's runs with other margins than those are against each other.
# No release took turns within a run, so its cases must not be given that trait.
traits_but_turns() { traits_of "$SCRATCH/run.json" | sed 's/\["in-turns"\]/null/; s/,"in-turns"//'; }

test_the_suite_declares_the_traits_that_its_released_cases_are_given() {
    local filters released=tests/data/released/5e227c8/h100.json
    mapfile -t filters < <(traits_of $released | cut -d ' ' -f 1 | grep -v /cpu | sed 's/^/--filter\n/')
    gputime run --rounds 1 "${filters[@]}" --out "$SCRATCH/run.json" >/dev/null 2>&1
    assert_file_has "$SCRATCH/run.json" '"traits":["link-bound","copy","sets-limit","no-race","link-cost"]'
    assert_equal "$(traits_of $released | grep -v /cpu | grep -vxFf <(traits_but_turns))" ""
}

test_a_benchmark_added_as_one_folder_gets_tables_charts_and_comparisons() {
    local checkout=$SCRATCH/checkout
    mkdir -p "$checkout/benchmarks"
    cp -R Makefile make scripts common "$checkout"
    cp -R tests/data/ramp "$checkout/benchmarks"
    mkdir "$checkout"/{analysis,results}
    [[ ! -d .deps ]] || ln -s "$PWD/.deps" "$checkout/.deps"
    env -u MAKEFLAGS -u MAKELEVEL make -s -C "$checkout" CUDA_HOME=none BUILD=build CFLAGS=-O0 build/bin/gputime-ramp
    cp "$GT_BUILD/bin/gputime" "$checkout/build/bin"
    PATH=$checkout/build/bin:$PATH
    cd "$SCRATCH"

    gputime run --rounds 3 --out run.json >/dev/null
    run gputime stats run.json
    assert_stdout_matches '^  case +wall +95% +spread +loop +cpu-busy +throughput +speed-up +its 95% +over +(loop speed-up +)?check error'
    assert_stdout_matches '^  bytewise/bytes=65536 .* 1x '
    assert_stdout_has "ramp/move, fitted"
    run gputime compare run.json run.json --format csv
    assert_stdout_matches '^ramp/move/memcpy/bytes=4096,wall,run.json,1,'

    assert_file_has run.html 'ramp/move, bytes=4096. In brackets, the speed-up over bytewise.'
    assert_file_has run.html 'aria-label="Time against size"'
    assert_file_has run.html '>bytes (log scale)</text>'
    gputime report run.json --format md --out run.md
    assert_equal "$(grep -o 'charts/ramp[a-z0-9-]*.svg' run.md)" "$(printf '%s\n' charts/ramp-move-{1,2}.svg)"
    assert_file_has charts/ramp-move-2.svg '>fit</text>'
    assert_equal "$(grep -o '^| memcpy/[^ ]*' run.md | xargs)" "| memcpy/bytes=1 | memcpy/bytes=4096"
}

run_tests
