# shellcheck shell=bash
# The commands of the lessons and the README work without a GPU, and the lessons show what was recorded.
source tests/support/harness.sh

# Each line of an sh block, less its comment, and each gputime command with a flag or a run that is quoted in the text.
commands_of() {
    awk '/^```/ { block = block ? "" : $0; next } block == "```sh" { sub(/ *#.*/, ""); if ($0) print }' "$1"
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed '/^```/,/^```/d' "$1" | tr '\n' ' ' | grep -oE '`gputime [a-z]+ [^`]+`' | tr -d '`' || true
}

# The root of a built checkout that has one run of its own, so that what the commands write stays out of the real one.
enter_copy_of_checkout() {
    mkdir -p "$SCRATCH"/root/{build/share/gputime,results/local}
    cp -r "$GT_BUILD/bin" "$SCRATCH/root/build/"
    cp -r results/{reference,forum,cards} "$SCRATCH/root/results/"
    cp results/reference/h200.json "$SCRATCH/root/results/local/20260101-000000-h200.json"
    ln -s "$GT_BUILD/lib" "$SCRATCH/root/build/lib"
    ln -s "$SCRATCH/root/results" "$SCRATCH/root/build/share/gputime/results"
    ln -s "$PWD"/{docs,examples,README.md} "$SCRATCH/root/"
    cd "$SCRATCH/root" || return
    PATH=$PWD/build/bin:$PATH
}

# Prints each command that fails, with its error.
failing_commands() {
    local command
    while IFS= read -r -u 3 command; do
        case $command in
        *nvcc\ * | *\ /tmp/* | python* | *profile*\ --\ * | *\ ./* | ./*) continue ;; # a GPU's, or the reader's own
        make* | pip\ * | git\ * | cd\ *) continue ;; # building and installing have their own steps in .ci/run
        gputime\ run\ *) command+=' --rounds 1' ;;
        esac
        CUDA_VISIBLE_DEVICES='' bash -o pipefail -c "$command" >"$SCRATCH/printed" 2>&1 ||
            echo "$command: $(tail -n 1 "$SCRATCH/printed")"
    done 3< <(for page; do commands_of "$page"; done | awk '!seen[$0]++')
}

test_every_command_that_needs_no_gpu_succeeds() {
    enter_copy_of_checkout
    run failing_commands README.md docs/lessons/*.md
    assert_equal "$(cat "$STDOUT" "$STDERR")" ""
}

test_a_broken_command_is_found() {
    enter_copy_of_checkout
    # shellcheck disable=SC2016
    printf '%s\n' '```sh' 'gputime findings h100 # good' 'cat docs/gone.txt' '```' '```text' 'no command' '```' \
        'See `gputime stats h100' '--filter gone` and `gputime stats h100`.' >page.md
    run failing_commands page.md
    assert_equal "$(cut -d : -f 1 "$STDOUT")" $'cat docs/gone.txt\ngputime stats h100 --filter gone'
}

test_each_lesson_shows_its_recorded_output_and_uses_its_recordings() {
    local source page recording
    for source in docs/lessons/*.cu; do
        page=${source%.cu}.md recording=docs/lessons/recorded/$(basename "$source" .cu)
        assert_equal "$(sed -n '/^<!-- recorded -->$/,/^```$/p' "$page" | sed '1,2d; $d')" "$(<"$recording.txt")"
        assert_file_has "$page" "gputime profile --load $recording.trace"
        for recording in "$recording".*.txt; do
            [[ ! -e $recording ]] || assert_file_has "$page" "](recorded/${recording##*/})"
        done
    done
}

test_the_notebook_was_run_whole_and_in_order() {
    needs_command python3
    assert python3 - docs/lessons/pytorch.ipynb <<'END'
import json, re, sys
cells = [cell for cell in json.load(open(sys.argv[1], encoding="utf-8"))["cells"] if cell["cell_type"] == "code"]
assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
for cell in cells:
    assert {output.get("name") for output in cell["outputs"]} == {"stdout"}, f"{cell['id']} failed, warned or printed nothing"
    assert not re.search(r"/(home|root|tmp|opt|usr)/", json.dumps(cell["outputs"])), f"{cell['id']} shows a path"
END
}

run_tests
