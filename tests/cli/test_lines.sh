# shellcheck shell=bash
# The real tracer, in C and Python programs that call a stand-in for CUPTI: the lines that it names, and what it sees.
source tests/support/harness.sh

# It has no debug information and the library's real name, so that it is passed over as the real one is.
build_fake() {
    [[ -f $GT_BUILD/lib/libgputime-trace.so ]] || skip "built without CUPTI"
    local header
    header=$(find -L "$GT_CUDA_HOME" /usr/include -maxdepth 4 -name cupti.h -print -quit)
    cc -D_GNU_SOURCE -shared -fPIC -I"${header%/*}" tests/fakes/cupti.c -o "$SCRATCH/libcuda.so"
    cd "$SCRATCH" || exit
}

build_program() {
    build_fake
    cat >program.c <<'END'
#include <unistd.h>
void fake_launch(void);
static inline void often(void) {
    fake_launch(); // </pre><script>"often"
}
int main(void) {
    for (int i = 0; i < 200; i++) {
        for (int k = 0; k < 3; k++) often();
        fake_launch(); // seldom
    }
    _exit(0);
}
END
    cc "$@" program.c "$SCRATCH/libcuda.so" -o program
    preload_sanitizer
}

test_compiled_code_is_named_by_line_and_a_saved_trace_keeps_it() {
    build_program -g -O2
    run gputime profile --save saved --json profile.json -- ./program
    assert_status 0
    assert_stderr_matches "At .*/program.c:4 in often"
    assert_stderr_matches "At .*/program.c:9 in main"
    assert_file_matches profile.json '"gain_us":[0-9.]+,"site":"[^"]*/program.c:4"'
    rm program program.c
    run gputime profile --load saved --html page.html
    assert_stderr_has "fake_launch(); // seldom"
    assert_file_has page.html '&lt;/pre&gt;&lt;script&gt;'
    assert_file_lacks page.html '<script'
}

test_without_debug_information_the_function_is_named() {
    build_program -O0
    run gputime profile -- ./program
    assert_stderr_has "At often: "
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
    run gputime profile -- ./program
    assert_stderr_matches "fake_kernel +800 "
    assert_stderr_lacks "stops short"
}

test_a_misspelt_range_still_gives_the_report() {
    build_program -O2
    run gputime profile --range stedy -- ./program
    assert_status 1
    assert_stderr_matches "fake_kernel +800 "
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
        assert_file_lacks profile.json framework.py
    done
}

run_tests
