# shellcheck shell=bash
# `gputime profile` on traces of the PyTorch loops in tests/programs/models/loops.py, whose steps and ranges are known.
source tests/support/harness.sh

# load NAME [FLAG]...: the report is in $STDERR, with each paragraph on one line.
load() {
    needs_command python3
    [[ -d $SCRATCH/$1 ]] || tar --directory "$SCRATCH" --extract --file tests/data/traces/loops.tar.xz "./$1"
    run gputime profile --load "$SCRATCH/$1" --json "$SCRATCH/profile.json" --overwrite "${@:2}"
    assert_status 0
    sed -i -z -E 's/\n( {4})?([^ \n])/ \2/g' "$STDERR"
}

# holds EXPRESSION...: each is Python, over the keys of the first GPU's profile. Lists of rows are keyed by name or id.
holds() {
    python3 - "$SCRATCH/profile.json" "$@" <<'END' || fail "see above"
import json, sys
gpu = json.load(open(sys.argv[1]))["processes"][0]["gpus"][0]
for rows in ("operators", "modules", "phases", "ranges", "diagnoses"):
    gpu[rows] = {row.get("name") or row["id"]: row for row in gpu[rows] or ()}
gpu["near"] = lambda found, expected, share=0.01: abs(found / expected - 1) <= share
gpu["total"] = lambda rows: sum(row["gpu_us"] for row in rows)
gpu["table_us"] = sum(row["calls"] * (row.get("gpu_us") or 0) for row in gpu["table"])
for expression in sys.argv[2:]:
    assert eval(expression, gpu), expression
END
}

# The number of the line of loops.py that has this text.
line_of() { grep -nF -- "$1" tests/programs/models/loops.py | cut -d: -f1; }

test_a_step_is_an_optimizers_and_no_micro_batch_or_epoch() {
    load convolve
    holds 'steps + warm_up_steps == 18 and warm_up_steps <= 2' 'ranges["pass/forward"]["calls"] == 2 * steps'
    load convolve --range pass/backward
    holds 'steps == 18'
}

test_a_step_is_a_token_and_no_layer_or_answer() {
    load generate
    holds 'steps + warm_up_steps == 36 and warm_up_steps <= 3' 'operators["aten::tanh"]["calls"] == 12 * steps'
}

test_a_step_is_taken_from_a_range_an_operator_or_a_line() {
    load convolve --step 'pass/f*'
    holds 'steps + warm_up_steps == 36'
    load generate --step aten::linear # whose kernels belong to aten::addmm, inside it
    holds 'steps + warm_up_steps == 36 * 13'
    load convolve --step "loops.py:$(line_of 'scaler.update()')"
    holds 'steps + warm_up_steps == 18'
    load convolve --step "./loops.py:$(line_of 'scaler.update()')"
    holds 'steps + warm_up_steps == 18'
    load generate --step 'Decoder.layers.*' # these follow each other with no other work between them
    holds 'steps + warm_up_steps == 36 * 12'
    run gputime profile --load "$SCRATCH/convolve" --step nothing
    assert_status 2
    assert_stderr_has '"pass/forward"'
}

test_the_table_covers_the_loop_and_not_the_autotuning() {
    load compiled --whole
    holds '"FillFunctor<int>" in table[0]["method"] and table[0]["calls"] > 500' # it clears the cache for the autotuner
    load compiled
    holds 'steps + warm_up_steps == 23 and steps >= 20' 'near(table_us, budget["kernels_us"] + budget["copies_us"])' \
        'all(row["calls"] % steps == 0 for row in table if row["kind"] == "kernel")' 'table[0]["method"].startswith("nvjet")'
}

test_the_kernels_of_a_compiled_graph_keep_their_operators_and_phases() {
    load compiled
    holds 'operators["aten::mm"]["calls"] >= 3 * steps' 'any(name.startswith("triton_") for name in operators)' \
        'phases["backward"]["gpu_us"] > phases["forward"]["gpu_us"] > phases["optimizer"]["gpu_us"] > 0'
}

test_the_largest_operators_agree_with_torch_profiler() {
    load convolve --whole
    local name time_us expressions=()
    while read -r name time_us; do
        expressions+=("near(operators['$name']['gpu_us'], $time_us, 0.05)")
    done <"$SCRATCH/convolve/torch-profiler.txt"
    assert_equal "${#expressions[@]}" 5
    holds "${expressions[@]}" 'near(total(operators.values()), table_us)'
}

test_a_module_owns_its_backward_pass_and_phases_agree_with_the_programs_ranges() {
    load convolve
    holds 'near(total(modules[f"Sequential.{i}.1"] for i in (0, 1)), total(row for name, row in operators.items() if "batch_norm" in name), 0.02)' \
        'modules["Sequential.0.0"]["type"] == "Conv2d"' \
        'all(near(phases[phase]["gpu_us"], ranges["pass/" + phase]["gpu_us"], 0.02) for phase in ("forward", "backward"))'
    assert_stderr_matches "BatchNorm2d .* Sequential\.[01]\.1"
}

test_a_range_owns_what_its_code_causes_and_nothing_else() {
    load ranges --range tail
    local unit_us range
    unit_us=$(python3 -c 'import json, sys; print(json.load(sys.stdin)["processes"][0]["gpus"][0]["table"][0]["gpu_us"] / 3)' <"$SCRATCH/profile.json")
    for range in backward:6 tail:3 captured:4 beside:5 'b*:11'; do
        load ranges --range "${range%:*}"
        holds "near(budget['kernels_us'], 12 * ${range#*:} * $unit_us, 0.02)" "near(table_us, budget['kernels_us'])"
    done
    load ranges --whole
    holds "near(ranges['captured']['gpu_us'], 12 * 4 * $unit_us, 0.02)" 'all(row["calls"] == 12 for row in ranges.values())'
}

test_no_saving_is_promised_while_the_input_sets_the_pace() {
    local loop
    for loop in loader:'# input' producer:'# queue'; do
        load "${loop%%:*}"
        holds 'list(diagnoses)[0] == "input-bound"' 'diagnoses["short-kernels"]["gain_us"] < 0.02 * untraced_us' \
            "diagnoses['input-bound']['site'].endswith('loops.py:$(line_of "${loop#*:}")')"
    done
    load loader
    assert_stderr_has num_workers
    assert_stderr_has "This is input-bound"
}

test_the_input_is_asked_to_be_as_fast_as_the_saving_needs() {
    local loop
    for loop in loader producer; do
        load $loop
        holds '0 <= float(diagnoses["input-bound"]["advice"].split()[-4]) - untraced_us / (untraced_us - diagnoses["input-bound"]["gain_us"]) < 0.1'
    done
}

test_the_answer_comes_before_the_tables() {
    load convolve
    sed '/^  method/,$d' "$STDERR" >"$SCRATCH/answer.txt"
    assert_file_has "$SCRATCH/answer.txt" "The GPU is idle for"
    assert_file_matches "$SCRATCH/answer.txt" "^  A small readback.* loops.py:$(line_of 'scaler.step(') +about [0-9]+ µs"
    assert_file_matches "$SCRATCH/answer.txt" "^  Transposes.* about [0-9]+ µs, and often more"
}

test_a_host_that_works_is_not_said_to_wait() {
    load busy_host
    holds '"input-bound" not in diagnoses' 'diagnoses["short-kernels"]["gain_us"] > 0.05 * untraced_us'
}

test_advice_fits_the_librarys_frame() {
    load convolve --range optimizer
    holds '"grad_scaler.py" in diagnoses["wait-every-iteration"]["sites"][0]["library_site"]' \
        '"fused=True" in diagnoses["wait-every-iteration"]["advice"]'
    assert_stderr_lacks 'loss.detach()'
    load convolve --html "$SCRATCH/page.html" # the loss is read once in an epoch, and its line is not named
    assert_stderr_lacks 'loss.detach()'
    assert_stderr_has "A graph cannot hold a wait"
    assert_file_has "$SCRATCH/page.html" "<code>fused=True</code>"
    load ranges
    holds '"out of the loop. A stream" in diagnoses["wait-every-iteration"]["advice"]'
}

test_transposes_are_named_with_their_cure() {
    load convolve
    holds '"channels_last" in diagnoses["layout-transposes"]["advice"]' \
        'diagnoses["layout-transposes"]["count"] == sum(row["calls"] for row in table if "hwToN" in row["method"] or "hwcToN" in row["method"])'
}

test_no_two_kernels_are_printed_alike() {
    load convolve --whole
    holds 'len({row["method"][:48] for row in table[:20]}) < 20'
    assert_equal "$(sed -n '/^  method/,/Times are means/p' "$STDERR" | cut -c 1-52 | sort | uniq -d)" ""
}

test_a_green_context_is_full_with_its_own_multiprocessors() {
    load green
    holds 'table[0]["grid"][0] == 32 and table[0]["gpu_fill"] == 1' 'not diagnoses'
}

test_processes_that_take_turns_get_no_times() {
    load together
    holds 'shared and table[0]["gpu_us"] is None and not operators'
}

# The lesson's program makes 256 trips, and cuFFT's plan has uploaded its tables before the first.
test_the_uploads_of_a_set_up_are_no_steps() {
    needs_command python3
    run gputime profile --load docs/lessons/recorded/2-spectrum.trace --json "$SCRATCH/profile.json"
    holds 'steps + warm_up_steps == 256'
}

run_tests
