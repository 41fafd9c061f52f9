# shellcheck shell=bash
# `gputime predict`, and the two scripts that count its errors.
source tests/support/harness.sh
source tests/support/made_up_runs.sh

# Two cases on an H100 that take as long as its rates allow: one reads 30 GB, and one multiplies in FP8.
h100_run() {
    GPU=${GPU:-NVIDIA H100 80GB HBM3} made_up_run run \
        "$(made_up_case mine/read/all gated 10000 '"bytes":3e10,"limit":"memory"')" \
        "$(made_up_case mine/multiply/fp8 gated 10000 '"flops":1.4e13,"limit":"fp8"')" "$@"
    cd "$SCRATCH"
}

# assert_predicted CASE CARD LEAST MOST BOUND, of CSV in $STDOUT.
assert_predicted() {
    awk -F, -v name="$1" -v card="$2" -v least="$3" -v most="$4" -v bound="$5" \
        '$1 == name && $2 == card && $3 > least && $3 < most && $4 < $3 && $3 < $5 && $6 == bound { found = 1 }
        END { exit !found }' "$STDOUT" || fail "expected $*"
}

test_a_run_without_hardware_cases_takes_its_rates_from_the_catalogue() {
    h100_run
    run gputime predict run.json --on a100,b200 --format csv
    assert_stdout_matches '^case,card,predicted_us,low_us,high_us,bound,'
    assert_equal "$(wc -l <"$STDOUT")" 5
    assert_predicted mine/read/all a100 19000 21000 memory
    assert_predicted mine/multiply/fp8 b200 3900 4300 tensor
    assert_stdout_matches '^mine/multiply/fp8,a100,5.*it has no FP8, so BF16 stands in'
}

test_the_h200_is_predicted_from_the_h100_and_back() {
    local pair
    for pair in 'h100 h200' 'h200 h100'; do
        gputime predict "${pair#* }" --on "${pair#* }" --format csv >"$SCRATCH/true.csv"
        gputime predict "${pair% *}" --on "${pair#* }" --filter '!hardware' --format csv >"$SCRATCH/predicted.csv"
        # Most cases that the memory bounds are within 5%, and most ranges hold the truth.
        # shellcheck disable=SC2016 # the fields are awk's
        assert awk -F, 'NR == FNR { truth[$1] = $8; next }
            FNR > 1 && $1 in truth { all++; held += $4 <= truth[$1] && truth[$1] <= $5
                if ($6 == "memory") { memory++; near += ($3 / truth[$1] - 1) ^ 2 < 0.05 ^ 2 } }
            END { exit !(memory > 20 && near > memory / 2 && held > 0.75 * all) }' "$SCRATCH"/{true,predicted}.csv
    done
}

test_every_format_is_labelled_and_no_other_command_takes_it() {
    install_copy_with_cards
    h100_run
    run gputime predict run.json --on all
    assert_stdout_matches '^A prediction, not a measurement'
    gputime predict run.json --on h200 --format json >predicted.json
    assert_file_has predicted.json '"gputime-prediction"'
    local command
    for command in 'compare run.json' findings stats report 'predict --on a100'; do
        # shellcheck disable=SC2086 # several words
        run gputime $command predicted.json
        assert_status 2
    done
}

test_data_too_large_for_a_card_has_no_time_there() {
    install_copy_with_cards
    h100_run
    run gputime predict run.json --on t4 --filter mine/read --format csv
    assert_stdout_matches '^mine/read/all,t4,,,,.*would not fit in memory: it needs 27.9 GiB, and the card has 16 GiB'
}

test_prices_rank_the_cards_by_cost() {
    install_copy_with_cards
    h100_run
    run gputime predict run.json --filter mine/read --price h100=3,a100=1 --price t4=0.01 --on b200
    assert_stdout_has 'The A100 SXM 80 GB would do this work for the least money.'
    assert_equal "$(awk '/^  (h100|a100|t4|b200) / { printf "%s ", $1 }' "$STDOUT")" 'a100 h100 b200 t4 '
    assert_stdout_matches '^  h100 +10.0 ms .* 8.33 +1.50x'
    local price
    for price in h100 h100= h100=2,50 h100=€2 h100=-1 h100=nan h100=2/h; do
        run gputime predict run.json --price "$price"
        assert_status 2
        assert_stderr_has '--price takes CARD=PER_HOUR'
    done
}

test_doubtful_and_failed_cases_are_left_out() {
    install_copy_with_cards
    h100_run "$(made_up_case mine/read/odd gated 5 '"doubts":{"no-work":"nothing was queued"}')" \
        '{"id":"mine/read/wrong","status":"failed","reason":"a wrong sum"}'
    run gputime predict run.json --on h200
    assert_stdout_has 'Left out, as skipped, failed or doubtful: 2 cases.'
    assert_stdout_lacks mine/read/odd
}

test_a_card_that_is_not_known_must_be_named() {
    install_copy_with_cards
    GPU='Rented GPU' h100_run
    run gputime predict run.json --on a100
    assert_status 2
    assert_stderr_has 'the catalogue has no card like the Rented GPU'
    run gputime predict run.json --on a100 --from h100 --format csv
    assert_predicted mine/read/all a100 19000 21000 memory
    run gputime predict run.json
    assert_stderr_has 'name the cards with --on'
}

test_a_loop_that_the_host_bounds_is_called_that() {
    install_copy_with_cards
    gputime profile --load tests/data/traces/pytorch.trace --json "$SCRATCH/profile.json" 2>/dev/null
    local input
    for input in tests/data/traces/pytorch.trace "$SCRATCH/profile.json"; do
        run gputime predict "$input" --on b200
        assert_stdout_has 'The B200 would not be faster: the host sets the pace.'
    done
}

# torch_trace FILE INPUT_DIMS: one add of 2 ms on an H100, while 30 GiB of tensors are allocated.
torch_trace() {
    cat >"$1" <<END
{"deviceProperties": [{"id": 0, "name": "NVIDIA H100 80GB HBM3", "totalGlobalMem": 85018279936}], "traceEvents": [
{"ph": "X", "cat": "cpu_op", "name": "aten::add", "pid": 1, "tid": 1, "ts": 100, "dur": 20,
 "args": {"Input Dims": $2, "Input type": ["float", "float"]}},
{"ph": "i", "cat": "cpu_instant_event", "name": "[memory]", "pid": 1, "tid": 1, "ts": 101,
 "args": {"Total Allocated": 32212254720, "Device Type": 1}},
{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1, "ts": 105, "dur": 5, "args": {"correlation": 7}},
{"ph": "X", "cat": "kernel", "name": "vectorized_elementwise_kernel", "pid": 0, "tid": 7, "ts": 112, "dur": 2000,
 "args": {"correlation": 7, "device": 0, "stream": 7, "grid": [9999, 1, 1], "block": [128, 1, 1]}}]}
END
}

test_shapes_give_a_traced_kernel_its_bound() {
    cd "$SCRATCH"
    torch_trace add.json '[[500000000], [500000000]]'
    run gputime predict add.json --on h200,l4 --format csv
    assert_predicted add.json h200 1400 1500 memory
    assert_stdout_matches ',l4,,,,.*it needs 30 GiB'
    torch_trace view.json '[[5000000000], [500000000]]' # more than the card can move in that time
    run gputime predict view.json --on h200 --format csv
    assert_predicted view.json h200 1400 1550 unknown
}

# Three tensors of 2 GB in 2 ms are 90% of an H100's 3.35 TB/s. Shapes give no bytes, and here no place on the roofline.
test_shapes_give_a_profile_estimates_of_the_shares() {
    cd "$SCRATCH"
    torch_trace add.json '[[500000000], [500000000]]'
    run gputime profile --load add.json --json add.profile --html add.html
    assert_stderr_matches 'vectorized_elementwise_kernel +memory, at the limit +90%$'
    assert_stderr_has "estimated from the operators' shapes"
    assert_file_has add.profile '"bound":"memory","estimated":true,"memory_bytes":null'
    assert_file_has add.html "What bounds the kernels"
    assert_not grep -q "on the card.*roofline" add.html
    torch_trace view.json '[[5000000000], [500000000]]'
    torch_trace cached.json '[[1000], [1000]]'
    sed 's/NVIDIA H100 80GB HBM3/A card that nobody knows/' add.json >unknown.json
    local trace
    for trace in view cached unknown; do
        run gputime profile --load "$trace.json"
        assert_status 0
        assert_not grep "bound by  " "$STDERR"
    done
}

test_the_script_for_products_fits_one_half_and_counts_the_other() {
    install_copy_with_cards
    # The made-up A100 takes 1.5 times as long as the catalogue's would.
    awk 'BEGIN { print "m,n,k,h100,a100"
        for (m = 8000; m < 8040; m++) print m ",8192,8192," 2 * m * 8192 ^ 2 / 50e6 "," 2 * m * 8192 ^ 2 / 12e6 }' >"$SCRATCH/a.csv"
    export GPUTIME=gputime
    run scripts/prediction_errors.py "fp32=$SCRATCH/a.csv"
    # shellcheck disable=SC2016 # Markdown's backquotes
    assert_stdout_matches '^\| `a100` \| FP32 \| [12][0-9] \| 3[23]\.[0-9]% \| 3[23]% \| 0% \|$'
    run scripts/prediction_errors.py --fit "fp32=$SCRATCH/a.csv"
    assert_stdout_matches '^a100: \{"load_fp32_tflops": 12\.[0-2]'
}

test_the_script_for_programs_holds_a_prediction_against_the_second_card() {
    install_copy_with_cards
    local first=$SCRATCH/first/diffusion second=$SCRATCH/second/diffusion
    mkdir -p "$first/traces" "$second"
    torch_trace "$first/traces/add.json" '[[500000000], [500000000]]'
    gzip <"$first/traces/add.json" >"$first/torch.json.gz"
    echo '{"gpu": "NVIDIA H100 80GB HBM3", "step_us": 2000}' >"$first/step.json"
    echo '{"gpu": "NVIDIA H200", "step_us": 1460}' >"$second/step.json"
    export GPUTIME=gputime
    run scripts/program_errors.py compare "$SCRATCH"/{first,second}
    assert_status 0
    assert_stdout_has 'No change: 37.0%. By bandwidth: 4.4%.'
    echo '{"gpu": "NVIDIA H200", "step_us": 1900}' >"$second/step.json"
    run scripts/program_errors.py compare "$SCRATCH"/{first,second}
    assert_status 1
}

test_a_whole_run_takes_one_screen_and_its_longest_cases_do_not_rank_the_cards() {
    run gputime predict h100 --on rtx-5090,b200,gh200
    assert_stdout_has 'On the B200, memory-bound work would be 1.8 times as fast'
    assert_stdout_has 'Work with no known bound takes'
    assert_equal "$(awk '/^  (rtx-5090|b200|gh200) / { printf "%s ", $1 }' "$STDOUT")" 'b200 gh200 rtx-5090 '
    assert test "$(wc -l <"$STDOUT")" -lt 24
    run gputime predict h100 --price l4=0.4,b200=5 --all
    assert_stdout_has 'The L4 might do this work for the least money'
    assert_stdout_matches '^  reduce/sum/tuned/n=268435456 .* b200 '
}

test_cases_with_no_known_bound_are_not_counted_as_faster() {
    install_copy_with_cards
    h100_run "$(made_up_case mine/other/unstated gated 10000)"
    run gputime predict run.json --on b200
    assert_equal "$(head -2 "$STDOUT" | xargs | grep -o 'Of .*')" 'Of 2 cases with a known bound, 2 would be faster and 0 slower.'
}

test_a_card_with_no_run_is_pointed_to_its_figures_and_a_prediction() {
    run gputime compare h100 a100
    assert_status 2
    assert_stderr_has 'gputime predict RUN --on a100'
}

test_a_run_whose_gpu_cases_are_all_doubtful_is_not_said_to_have_none() {
    install_copy_with_cards
    GPU='NVIDIA H200' made_up_run run "$(made_up_case mine/sum/gpu gated 5 '"doubts":{"no-work":"nothing was queued"}')" \
        "$(made_up_case mine/sum/cpu wall 50 '"cpu_only":true')" "$(made_up_case mine/sum/simd wall 20 '"cpu_only":true')"
    run gputime predict "$SCRATCH/run.json" --on b200
    assert_stdout_has 'Only cases that use no GPU can be predicted'
}

test_the_host_does_not_set_the_pace_of_a_card_that_would_take_longer() {
    cd "$SCRATCH"
    torch_trace add.json '[[500000000], [500000000]]'
    # The host works for 16 ms more, so the add's 2 ms count for little until a card takes several times as long.
    sed -i '$s/]}$/,{"ph":"X","cat":"cuda_runtime","name":"cudaDeviceSynchronize","pid":1,"tid":1,"ts":125,"dur":1990,"args":{"correlation":8}},{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":1,"tid":1,"ts":18000,"dur":5,"args":{"correlation":9}},{"ph":"X","cat":"kernel","name":"last","pid":0,"tid":7,"ts":18007,"dur":3,"args":{"correlation":9,"device":0,"stream":7}}]}/' add.json
    run gputime predict add.json --on h200,l40s --format csv
    assert_predicted add.json h200 17000 18000 host
    assert_predicted add.json l40s 23000 26000 memory
}

run_tests
