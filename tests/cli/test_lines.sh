# shellcheck shell=bash
# The real tracer, in C and Python programs that call a stand-in for CUPTI: the lines that it names, and what it sees.
source tests/support/harness.sh
source tests/support/fake_cupti.sh

build_program() {
    build_fake
    cat >program.c <<'END'
#define IGNORE(...) (void)0
void fake_launch(void), _exit(int);
static inline void often(void) {
    fake_launch(), IGNORE(</pre><script>, 42, "hunter2"); // hunter3
}
int main(void) {
    for (int i = 0; i < STEPS; i++) {
        for (int k = 0; k < 3; k++) often();
        fake_launch(); // seldom
    }
    _exit(0);
}
END
    cc -DSTEPS="${steps:-200}" "$@" program.c "$SCRATCH/libcuda.so" -o program
    preload_sanitizer
}

test_compiled_code_is_named_by_line_and_a_saved_trace_keeps_it() {
    steps=20000 build_program -g -O2 # so that no lost time slice makes the other line the costlier
    run gputime profile --save saved --json profile.json -- ./program
    assert_status 0
    assert_stderr_matches "At .*/program.c:4 in often"
    assert_stderr_matches "At .*/program.c:9 in main"
    assert_file_matches profile.json '"gain_us":[0-9.]+,"site":"program.c:4"'
    rm program program.c
    run gputime profile --load saved --html page.html
    assert_stderr_has 'IGNORE(</pre><script>, 42, "…");'
    assert_file_has page.html '&lt;/pre&gt;&lt;script&gt;'
    assert_equal "$(grep -o '<script' page.html | wc -l)" 1 # the timeline's
}

test_only_the_terminal_shows_folders_strings_and_comments() {
    build_program -g -O2
    run gputime profile --save saved --json profile.json --html page.html --out timeline.json -- "$SCRATCH/program"
    assert_stderr_has "At $SCRATCH/program.c:4"
    assert_stderr_has '"hunter2"); // hunter3'
    assert_file_has profile.json '42, \"…\");"'
    assert_equal "$(grep -rlaF -e "$SCRATCH" -e "$GT_BUILD" -e hunter saved profile.json page.html timeline.json)" ""
}

test_a_python_project_is_saved_with_the_text_of_named_lines_only() {
    needs_command python3
    build_fake
    preload_sanitizer
    mkdir -p project/{.git,models} elsewhere
    cat >project/models/train.py <<'END'
import ctypes
launch = ctypes.CDLL(None).fake_launch
launch(), "once", print
for step in range(20000):  # so that the step from line 3 is too small a share to be named
    text = """hunter2
hunter3""", launch(), f"hunter4 {step + 1}"
END
    cd elsewhere
    run gputime profile --save saved --json profile.json -- \
        env LD_PRELOAD="${LD_PRELOAD:-} $SCRATCH/libcuda.so" python3 ../project/models/train.py
    assert_file_has profile.json '"site":"models/train.py:6"'
    assert_file_has profile.json 'launch(), f\"…{step + 1}\"'
    assert_file_has saved/*.lines '["models/train.py:3","<module>",""]'
    assert_equal "$(grep -rlaF -e "$SCRATCH" -e project -e hunter saved profile.json)" ""
}

test_without_debug_information_the_function_is_named() {
    build_program -O0
    run gputime profile -- ./program
    assert_stderr_has "At often: "
}

# A header's inline function is passed over in favour of its caller, wherever the compiler describes that caller.
test_cpp_is_named_inside_namespaces_and_lambdas() {
    needs_command c++
    build_fake
    mkdir -p src include/cub
    echo 'extern "C" void fake_launch(); inline void library() { fake_launch(), fake_launch(); }' >include/cub/library.h
    cat >src/program.cpp <<'END'
#include <cub/library.h>
volatile int calls;
namespace model {
__attribute__((noinline)) void step(int) { library(), calls = 1; }
}
int main() {
    auto update = []() __attribute__((noinline)) { library(), calls = 2; };
    for (int i = 0; i < 5000; i++) model::step(i), update();
}
END
    local build
    for build in 'c++ -O0 -g' 'c++ -O2 -g' 'c++ -O2 -gdwarf-4 -gz -no-pie' "$(type -P clang++ || echo c++) -O2 -g"; do
        $build -Iinclude src/program.cpp "$SCRATCH/libcuda.so" -o program
        (preload_sanitizer && gputime profile -- ./program 2>"$STDERR")
        assert_stderr_has "At $SCRATCH/src/program.cpp:4 in model::step"
        assert_stderr_has "At $SCRATCH/src/program.cpp:7 in "
    done
}

test_lines_need_no_other_program_and_may_lie_in_a_separate_file() {
    build_program -g -O2
    objcopy --only-keep-debug program program.debug
    objcopy --strip-all --add-gnu-debuglink=program.debug program
    run env PATH=/nowhere "$GT_BUILD/bin/gputime" profile -- ./program
    assert_stderr_matches "At .*/program.c:4 in often"
}

test_a_launch_counts_once_and_under_a_framework_as_the_drivers() {
    build_program -g -O2
    run gputime profile --out plain.json -- ./program
    assert_equal "$(grep -c '"cudaLaunchKernel"' plain.json) $(grep -c '"cuLaunchKernel"' plain.json)" "800 0"
    cc -shared -x c /dev/null -o libtorch_python.so
    run gputime profile --out framework.json -- env LD_PRELOAD="${LD_PRELOAD:-} $PWD/libtorch_python.so" ./program
    assert_equal "$(grep -c '"cudaLaunchKernel"' framework.json) $(grep -c '"cuLaunchKernel"' framework.json)" "0 800"
    assert_stderr_matches "At .*/program.c:4 in often"
}

test_no_record_is_lost_when_threads_fill_many_batches() {
    build_fake
    cat >threads.c <<'END'
#include <pthread.h>
void fake_launch(void);
static void *launch(void *unused) {
    for (int i = 0; i < 50000; i++) fake_launch();
    return unused;
}
int main(void) {
    pthread_t threads[4];
    fake_launch();
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, launch, 0);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
}
END
    cc -g -pthread threads.c "$SCRATCH/libcuda.so" -o threads
    preload_sanitizer
    run gputime profile --out timeline.json -- ./threads
    assert_status 0
    assert_equal "$(grep -c '"cudaLaunchKernel"' timeline.json) $(grep -c '"fake_kernel"' timeline.json)" "200001 200001"
}

test_no_lines_takes_no_stacks() {
    build_program -g
    run gputime profile --no-lines --save saved -- ./program
    assert_stderr_has "Kernels shorter than their launch"
    assert_not grep -rq "$SCRATCH" saved
}

test_a_process_that_skips_its_exit_handlers_loses_nothing() {
    build_program -O2 -Wl,-z,now
    run gputime profile --whole -- ./program
    assert_stderr_matches "fake_kernel +800 "
    assert_stderr_lacks "stops short"
}

test_a_misspelt_range_still_gives_the_report() {
    build_program -O2
    run gputime profile --range stedy -- ./program
    assert_status 1
    assert_stderr_matches "fake_kernel +[0-9]{3} "
    assert_stderr_has '"stedy" was never opened'
}

# GT_PYTHONS may list more interpreters, since each version lays out its frames in its own way.
test_python_is_named_past_libraries_and_on_their_threads() {
    needs_command python3
    build_fake
    preload_sanitizer
    mkdir site-packages
    cat >site-packages/framework.py <<'END'
import ctypes
cuda = ctypes.CDLL(None)
def here():
    cuda.fake_launch()
def on_own_thread():
    thread = ctypes.c_ulong()
    cuda.pthread_create(ctypes.byref(thread), None, cuda.fake_launch, None)
    cuda.pthread_join(thread, None)
END
    cat >träin.py <<'END'
import framework
def step():
    framework.here()
for _ in range(100):
    step()
    framework.on_own_thread()
END
    local python
    for python in python3 ${GT_PYTHONS:-}; do
        run gputime profile --json profile.json --overwrite -- \
            env LD_PRELOAD="${LD_PRELOAD:-} $SCRATCH/libcuda.so" PYTHONPATH=site-packages "$python" träin.py
        assert_status 0
        assert_file_has profile.json 'träin.py:3","function":"step","source":"framework.here()"'
        assert_file_has profile.json 'träin.py:6","function":"<module>"'
        assert_file_has profile.json '"library_site":"framework.py:4","library_function":"here"'
        assert_file_lacks profile.json '"site":"framework.py'
    done
}

# Python is the judge. The function has long lines, long jumps between lines, and lines that go backwards.
test_every_python_line_is_the_one_that_python_names() {
    needs_command python3
    build_fake
    preload_sanitizer
    cat >check.py <<'END'
import ctypes, random, sys
cuda, random, lines = ctypes.CDLL(None), random.Random(1), []
note = lambda: lines.append(sys._getframe(1).f_lineno)
forms = ["note(), cuda.fake_launch()", "x = [" + "len(lines), " * 90 + "note(), cuda.fake_launch()]",
         "x = (note(), cuda.fake_launch()) if (" + "\n" * 200 + "(note(), cuda.fake_launch())) else 0",
         "try: 1 / 0\n except ArithmeticError: note(), cuda.fake_launch()"]
body = "".join("\n" * random.choice([1, 1, 2, 3, 40, 130, 5000]) + " " + random.choice(forms) for _ in range(150))
class Name(str): pass
for name in "/ascii.py", "/\xe4.py", "/\u03bb.py", "/\U0001f600.py", Name("/subclass.py"):
    exec(compile("def f():" + body + "\nf()", name, "exec"))
    sys.stdout.buffer.write("".join("%s:%d\n" % (name[1:], line) for line in lines).encode())
    lines.clear()
END
    local python
    for python in python3 ${GT_PYTHONS:-}; do
        rm -rf saved
        run gputime profile --save saved -- env LD_PRELOAD="${LD_PRELOAD:-} $SCRATCH/libcuda.so" "$python" check.py
        assert_status 0
        assert test "$(wc -l <"$STDOUT")" -ge 750
        assert diff "$STDOUT" <(grep -oE '[^"]+\.py:[0-9]+' saved/*.lines)
    done
}

# A pointer in the code object leads to no memory while another thread looks at it, as if the code had just been freed.
test_another_threads_freed_objects_do_no_harm() {
    needs_command python3
    build_fake
    preload_sanitizer
    cat >freed.py <<'END'
import ctypes, sys
cuda = ctypes.CDLL(None)
def on_own_thread():
    thread = ctypes.c_ulong()
    cuda.pthread_create(ctypes.byref(thread), None, cuda.fake_launch, None), cuda.pthread_join(thread, None)
cuda.fake_launch()
code = on_own_thread.__code__
words = (ctypes.c_size_t * 18).from_address(id(code))
for held in code.co_filename, code.co_name, code.co_linetable if sys.version_info >= (3, 10) else code.co_lnotab:
    index = list(words).index(id(held))
    words[index] = 4096
    on_own_thread()
    words[index] = id(held)
on_own_thread()
END
    local python
    for python in python3 ${GT_PYTHONS:-}; do
        rm -rf saved
        run gputime profile --save saved -- env LD_PRELOAD="${LD_PRELOAD:-} $SCRATCH/libcuda.so" "$python" freed.py
        assert_status 0
        assert_file_has saved/*.lines '["freed.py:5","on_own_thread"'
    done
}

run_tests
