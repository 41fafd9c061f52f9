#!/usr/bin/env bash
# The Python package without a GPU: its unit tests, and scripts as benchmark programs.
# Runs alone: it judges timings.
source tests/support/harness.sh
source tests/support/python.sh
source tests/support/results.sh

test_on_the_hosts_clocks() {
    needs_python
    assert_unit_tests_pass test_host
}

test_a_profile_with_counters() {
    needs_python
    assert_unit_tests_pass test_profile
}

test_on_a_fake_gpu() {
    needs_python
    needs_toolkit
    GPUTIME_PREFIX=$GT_BUILD/tests/fake-gpu assert_unit_tests_pass test_fake_gpu
}

# The gates that time a function which waits are queued by a second thread, which needs the other core to itself.
test_loops_on_a_fake_gpu() {
    needs_python
    needs_toolkit
    pause_background_work
    GPUTIME_PREFIX=$GT_BUILD/tests/fake-gpu assert_unit_tests_pass test_loops
}

# write_script FILE, from the cases on standard input.
write_script() {
    needs_python
    printf '%s\n' '"""My own loops."""' 'import os, gputime' 'from test_host import busy' "$(cat)" 'gputime.main()' >"$SCRATCH/$1"
}

write_loops() {
    write_script "$1" <<END
@gputime.case("mine/loop/plain", gpu=False, length_us=[100, 200])
def plain(length_us):
    print("set up in", os.getpid())
    return gputime.Task(busy($2 * length_us), check=lambda result: result is None)

gputime.case("mine/loop/halved", gpu=False, length_us=[100, 200])(lambda length_us: busy(length_us // 2))
END
}

test_a_script_runs_by_itself_in_fresh_processes() {
    write_loops 'my loops.py' 1
    run python3 "$SCRATCH/my loops.py" --help
    assert_stdout_has "My own loops."
    run python3 "$SCRATCH/my loops.py" --rounds 3 --filter '*/plain/length_us=200'
    assert_status 0
    assert_stdout_matches 'mine/loop/plain/length_us=200 +2[0-9][0-9]'
    assert_equal "$(grep -o 'set up in.*' "$STDERR" | sort -u | wc -l)" 3
}

test_the_commands_treat_a_script_as_any_program() {
    write_loops old.py 1
    write_loops new.py 3
    assert gputime run --program "$SCRATCH/old.py" --rounds 4 --out "$SCRATCH/old.json"
    GPUTIME_PYTHON='' assert gputime run --program "$SCRATCH/new.py" --rounds 4 --out "$SCRATCH/new.json"
    run gputime stats "$SCRATCH/old.json" --format csv
    assert_stdout_matches '^mine/loop/halved/length_us=200,wall,ok,4,[0-9]+,1[0-2][0-9]\.'
    run gputime compare "$SCRATCH/old.json" "$SCRATCH/new.json" --format csv
    assert_stdout_matches '^mine/loop/plain/length_us=100,.*slower'
    assert_file_has "$SCRATCH/old.html" halved
}

test_ab_takes_two_scripts_or_two_cases_of_one() {
    write_loops old.py 1
    write_loops new.py 3
    run gputime ab "$SCRATCH/old.py" "$SCRATCH/new.py" --filter '*/plain/*=100' --resolution 20 --format csv --out "$SCRATCH/a"
    assert_stdout_matches '^mine/loop/plain/length_us=100,.*slower'
    run gputime ab --program "$SCRATCH/old.py" mine/loop/plain mine/loop/halved --resolution 20 --format csv --out "$SCRATCH/b"
    assert_stdout_matches 'length_us=200,.*faster'
}

test_a_case_that_fails_or_is_skipped_spares_the_others() {
    write_script mishaps.py <<'END'
def skip():
    raise gputime.Skip("not today")

def fail_later():
    calls = iter(range(3))
    return lambda: 1 / (2 - next(calls))

for name, set_up in dict(skipped=skip, later=fail_later, nothing=lambda: None, sound=lambda: int,
                         wrong=lambda: gputime.Task(int, check=lambda zero: zero == 1)).items():
    gputime.case(f"mine/mishap/{name}", gpu=False)(set_up)
END
    run gputime run --program "$SCRATCH/mishaps.py" --rounds 2 --out "$SCRATCH/run.json"
    assert_status 1
    assert_stderr_has 'mishaps.py", line'
    assert_case mine/mishap/skipped skipped "not today"
    assert_case mine/mishap/later failed ZeroDivisionError
    assert_case mine/mishap/nothing failed "times a function"
    assert_case mine/mishap/wrong failed "wrong result"
    assert_case mine/mishap/sound ok "not checked"
}

test_shapes_and_dtypes_are_parameters() {
    write_script shapes.py <<'END'
class Half:
    def __repr__(self):
        return "torch.float16"

gputime.case("mine/add/plain", gpu=False, shape=[(2, 3)], dtype=[Half()])(lambda shape, dtype: busy(10 * shape[1]))
END
    run python3 "$SCRATCH/shapes.py" --rounds 1
    assert_status 0
    assert_stdout_matches '^mine/add/plain/shape=2x3/dtype=torch.float16 +[3-9][0-9]\.'
}

test_a_script_may_change_its_folder() {
    write_script wanders.py <<<'os.chdir("/"); gputime.case("mine/loop/plain", gpu=False)(lambda: int)'
    cd "$SCRATCH/.."
    assert python3 scratch/wanders.py --rounds 2 --out scratch/run.json
    assert_rounds mine/loop/plain wall 2
}

test_a_script_that_forgets_main_is_told_so() {
    write_loops forgets.py 1
    sed -i '$d' "$SCRATCH/forgets.py"
    run python3 "$SCRATCH/forgets.py"
    assert_stderr_has "gputime.main()"
    run gputime run --program "$SCRATCH/forgets.py" --out "$SCRATCH/run.json"
    assert_status 2
    assert_stderr_has "gputime.main()"
}

test_ab_starts_slow_scripts_side_by_side() {
    (($(nproc) > 1)) || skip "there is one core"
    write_script slow.py <<'END'
import time
print(time.time(), file=open(__file__ + ".log", "a"))
time.sleep(1)
gputime.case("mine/loop/plain", gpu=False)(lambda: busy(100))
END
    assert gputime ab "$SCRATCH"/{slow,slow}.py --resolution 20 --out "$SCRATCH/ab"
    assert test "$(cut -d. -f1 "$SCRATCH/slow.py.log" | sort | uniq -c | awk '$1 > 2' | wc -l)" -gt 0
}

test_a_script_that_is_no_benchmark_is_refused() {
    write_script empty.py </dev/null
    run gputime run --program "$SCRATCH/empty.py" --out "$SCRATCH/run.json"
    assert_status 2
    assert_stderr_has "no case is declared"
    write_script misnamed.py <<<'gputime.case("softmax")'
    run python3 "$SCRATCH/misnamed.py"
    assert_stderr_has "benchmark/experiment/variant"
}

run_tests
