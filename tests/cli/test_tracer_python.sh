# shellcheck shell=bash
# The real tracer in Python programs, with stand-ins for CUPTI and PyTorch: modules, waits, and an unknown release.
source tests/support/harness.sh
source tests/support/fake_cupti.sh

# profile_script [FLAG]...: runs standard input as a script, with $PYTHON.
profile_script() {
    { echo 'import ctypes; launch = ctypes.CDLL(None).fake_launch' && cat; } >script.py
    run gputime profile --json profile.json --overwrite "$@" -- \
        env LD_PRELOAD="${LD_PRELOAD:-} $SCRATCH/libcuda.so" PYTHONPATH=site-packages "${PYTHON:-python3}" script.py
}

prepare() {
    needs_command python3
    build_fake
    preload_sanitizer
    mkdir -p site-packages/torch/nn/modules
    touch site-packages/torch/__init__.py # or an installed PyTorch would come first
    cat >site-packages/torch/nn/modules/module.py <<'END'
class Module:
    def __init__(self, **children):
        self._modules = children
    def _wrapped_call_impl(self):
        return self.forward()
    __call__ = _wrapped_call_impl
END
}

# 3 answers of 5 tokens, from a model of 12 equal layers.
profile_model() {
    profile_script "$@" <<'END'
from torch.nn.modules.module import Module
class Layer(Module):
    def forward(self):
        launch()
class Model(Module):
    def forward(self):
        for layer in self._modules["layers"]._modules.values():
            layer()
model = Model(unused=None, layers=Module(**{str(i): Layer() for i in range(12)}))
def answer():
    for _ in range(5):
        model()
for _ in range(3):
    answer()
    launch()
END
}

assert_steps() {
    assert_status 0
    assert_equal "$(grep -oE '"(warm_up_)?steps":[0-9]+' profile.json | awk -F: '{ sum += $2 } END { print sum }')" "$1"
}

# GT_PYTHONS may list more interpreters, since each version lays out its frames in its own way.
test_modules_get_their_paths_and_a_call_of_the_model_is_a_step() {
    prepare
    for PYTHON in python3 ${GT_PYTHONS:-}; do
        profile_model
        assert_steps 15
        assert_file_has profile.json '"name":"Model.layers.11","type":"Layer"'
        assert_file_has profile.json '"step":"one call of Model"'
    done
}

test_a_step_is_named_by_any_line_on_the_stack_or_by_a_module() {
    prepare
    profile_model --step script.py:13
    assert_steps 15
    profile_model --step script.py:16
    assert_steps 3
    profile_model --step '*.layers.7'
    assert_steps 15
    profile_model --step script.py:99
    assert_status 1
    assert_stderr_has 'no range, operator, module or FILE:LINE that matches "script.py:99"'
}

test_calls_that_take_turns_make_one_step_and_calls_at_once_make_none() {
    prepare
    local model='
from torch.nn.modules.module import Module
class Model(Module):
    def forward(self):
        launch()
        meet()
        launch()
model = Model()'
    profile_script <<END
$model
meet = int
for _ in range(12):
    model()
    launch()
    model()
    launch()
END
    assert_steps 12
    assert_file_has profile.json '"step":"one call of Model from each of the lines that take turns"'
    profile_script <<END
$model
import threading
launch() # the stand-in starts the tracer without a lock
meet = threading.Barrier(3).wait
for _ in range(3):
    threading.Thread(target=lambda: [model() for _ in range(12)]).start()
END
    assert_status 0
    assert_file_has profile.json '"steps":null'
}

test_a_release_of_pytorch_that_is_not_known_is_left_alone() {
    prepare
    echo 'int unused;' | cc -shared -x c - -o site-packages/torch/_C.so
    local version
    for version in 3.0.0 2.11.0+cu130; do # the second has none of the functions
        echo "__version__ = '$version'" >site-packages/torch/version.py
        profile_script <<<'ctypes.CDLL("site-packages/torch/_C.so"); launch(); print("done")'
        assert_status 0
        assert_stdout_has "done"
        assert_file_matches profile.json "There are no operators.*this is release ${version%+*}"
    done
}

test_a_wait_for_another_process_is_told_from_work() {
    prepare
    profile_script <<'END'
import subprocess
producer = subprocess.Popen(["sh", "-c", "for i in $(seq 12); do sleep 0.03; echo; done"], stdout=subprocess.PIPE, env={})
launch()
for line in producer.stdout:
    launch()
END
    assert_file_matches profile.json '"id":"input-bound".*another thread or process[^}]*"site":"script.py:5"'
    profile_script <<'END'
for _ in range(12):
    sum(range(500000))
    launch()
END
    assert_status 0
    assert_file_lacks profile.json input-bound
}

# The thread that samples the waits opens a file every millisecond. The first pass outlasts the launch's flush.
test_the_sampling_takes_none_of_the_programs_descriptors() {
    prepare
    printf '5.9\n%s\n' "$(uname -r)" | sort -C -V || skip "needs Linux 5.9"
    profile_script <<'END'
import os, time
launch()
for _ in range(2):
    end, seen = time.monotonic() + 0.4, set()
    while time.monotonic() < end:
        file = os.open("/dev/null", os.O_RDONLY)
        seen.add(file)
        os.close(file)
print(len(seen), "descriptor")
END
    assert_stdout_has "1 descriptor"
}

test_a_single_call_is_traced_in_a_running_process_again_and_again() {
    prepare
    cat >script.py <<'END'
import ctypes
from gputime import Task, _profile
_profile.wait_for_gpus = lambda: None
def twice():
    for _ in range(2):
        ctypes.CDLL(None).fake_launch()
for work, count in ((twice, 2), (lambda: (twice(), twice()), 4), (lambda: None, 0), (twice, 2)):
    profile = _profile.profile_one_call(Task(work))
    assert sum(row.calls for row in profile.kernels) == count and not profile.warnings, profile
print(profile)
END
    run env LD_PRELOAD="${LD_PRELOAD:-} $SCRATCH/libcuda.so" GPUTIME_PREFIX="$GT_BUILD" PYTHONPATH="$OLDPWD/python" python3 -B script.py
    assert_status 0
    assert_stdout_matches "^operator +2 .* 100% +twice"
}

run_tests
