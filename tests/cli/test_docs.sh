# shellcheck shell=bash
# The manual's links lead somewhere, the README lists every page, its figures are those of the results page, and the
# outputs that pages show are what the commands print.
source tests/support/harness.sh

without_code_blocks() { awk '/^```/ { in_code = !in_code; next } !in_code' "$1"; }

# The targets of a page's links and pictures, except those on other sites.
links_of() { without_code_blocks "$1" | grep -oE '\]\([^):]*\)' | sed 's/^](//; s/)$//'; }

# As GitHub makes them from the headings: lower case, no punctuation, and hyphens for spaces.
anchors_of() {
    without_code_blocks "$1" | sed -nE 's/^#+ //p' | LC_ALL=C sed 's/.*/\L&/; s/[^a-z0-9 _-]//g; s/ /-/g'
}

broken_links() {
    local page link target
    for page; do
        links_of "$page" | while read -r link; do
            target=$page
            [[ $link == '#'* ]] || target=$(dirname "$page")/${link%%#*}
            if [[ ! -e $target ]]; then
                echo "$page: no file for $link"
            elif [[ $link == *'#'* ]] && ! anchors_of "$target" | grep -qxF -- "${link#*#}"; then
                echo "$page: no heading for $link"
            fi
        done
    done
}

# Prints the first line of the file $1 that the output $2 lacks in its place. "..." stands for lines that were cut, or at
# the end of a line for the rest of it and any lines after it.
first_line_not_printed() {
    awk 'FILENAME == ARGV[1] { shown[++shown_count] = $0; next }
        { printed[++printed_count] = $0 }
        END {
            for (i = 1; i <= shown_count; i++) {
                text = shown[i]
                is_cut = sub(/\.\.\.$/, "", text)
                if (is_cut && text == "") { may_skip = 1; continue }
                do {
                    found = ++at <= printed_count && (is_cut ? index(printed[at], text) == 1 : printed[at] == text "")
                } while (!found && may_skip && at < printed_count)
                if (!found) { print shown[i]; exit }
                may_skip = is_cut
            }
            if (!may_skip && at < printed_count) print "(the output goes on) " printed[at + 1]
        }' "$1" "$2"
}

# A page marks a code block with "<!-- checked -->" on the line before it. Its lines that start with "$ " are commands,
# and the rest is their output. A page's blocks run in order, in one folder, which has tests/ and docs/.
stale_outputs() {
    local page folder block
    for page; do
        folder=$(mktemp -d -p "$SCRATCH")
        ln -s "$PWD"/{tests,docs} "$folder/"
        awk -v folder="$folder" '/^<!-- checked -->$/ { block = sprintf("%s/%05d", folder, NR); getline; next }
            /^```/ { block = "" }
            block && /^\$ / { print substr($0, 3) >(block ".sh"); next }
            block { print >(block ".shown") }' "$page"
        for block in "$folder"/*.sh; do
            [[ -e $block ]] || continue
            (cd "$folder" && bash "$block" >"$block.printed" 2>&1) || true # a regression check fails on purpose
            first_line_not_printed "${block%.sh}.shown" "$block.printed" | sed "s|^|$page: |"
        done
    done
}

test_every_link_leads_to_a_file_and_a_heading() {
    run broken_links README.md docs/*.md docs/*/*.md exercises/*.md tests/data/*/*.md
    assert_equal "$(cat "$STDOUT" "$STDERR")" ""
}

test_a_broken_link_is_found() {
    printf '%s\n' "# GSL's licence, in short" '```' '# comment' '[code](code.md)' '```' \
        '[good](#gsls-licence-in-short) [good](a.md) ![bad](gone.svg) [bad](a.md#comment)' >"$SCRATCH/a.md"
    run broken_links "$SCRATCH/a.md"
    assert_equal "$(cut -d : -f 2 "$STDOUT")" $' no file for gone.svg\n no heading for a.md#comment'
}

test_the_readme_lists_every_page() {
    local page
    for page in docs/*.md docs/lessons/*.md; do assert_file_has README.md "]($page)"; done
}

# A row of the README's table is: a link to the experiment, the baseline, its time, a variant, its time, the speed-up.
test_the_readme_repeats_the_results_page() {
    local experiment time tuned_time speed_up rows=0
    while IFS='|' read -r _ experiment _ time _ tuned_time speed_up _; do
        experiment=${experiment#*#}
        awk -v anchor="${experiment%%)*}" '/^#/ { name = $2; gsub("/", "", name) } name == anchor && /\| H100/' \
            docs/results.md | sed -E 's/ [±(][^|]*/ /g' >"$SCRATCH/table"
        assert_file_matches "$SCRATCH/table" "\|$time\|(.*\|)? 1x \|"
        assert_file_matches "$SCRATCH/table" "\|$tuned_time\|(.*\|)?$speed_up\|"
        rows=$((rows + 1))
    done < <(grep '^| \[.*](docs/results.md#' README.md)
    assert test "$rows" -gt 0
}

test_pages_show_what_the_commands_print() {
    assert_file_has README.md '<!-- checked -->'
    run stale_outputs README.md docs/*.md docs/lessons/*.md
    assert_equal "$(cat "$STDOUT" "$STDERR")" ""
}

test_a_stale_output_is_found() {
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    printf '<!-- checked -->\n```console\n$ seq 10 10 50\n%b\n```\n' \
        '10\n...\n3...\n50' '...\n25\n...' '10\n30\n...' '...\n40' >"$SCRATCH/a.md"
    run stale_outputs "$SCRATCH/a.md"
    assert_equal "$(cut -d : -f 2 "$STDOUT")" $' 25\n 30\n (the output goes on) 50'
}

run_tests
