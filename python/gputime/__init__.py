"""Says what a loop of GPU work costs, and why. A time that is known to be wrong is left out.

print(gputime.measure(lambda: torch.mm(a, b)))
print(gputime.ab(old, new))
"""

from ._library import Error, NoGpuError
from ._results import Change, DoubtWarning, Kernel, Profile, Ratio, Share, Timing
from ._script import Skip, case, main
from ._stopwatch import ab, do_bench, measure
from ._task import CheckError, Task

__version__ = "0.2.0"
__all__ = [
    "Change",
    "CheckError",
    "DoubtWarning",
    "Error",
    "Kernel",
    "NoGpuError",
    "Profile",
    "Ratio",
    "Share",
    "Skip",
    "Task",
    "Timing",
    "ab",
    "case",
    "do_bench",
    "main",
    "measure",
]

for _kind in (CheckError, DoubtWarning, Error, NoGpuError, Skip):
    _kind.__module__ = __name__  # so that a traceback shows gputime.Error, and not the private module
