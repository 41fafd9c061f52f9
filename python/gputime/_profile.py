"""Traces calls in this process for `measure(profile=True)`, and has `gputime profile` say where their GPU time goes.

One call gives the times. Further calls, in a trace of their own, run under the GPU's counters.
"""

import ctypes
import functools
import json
import math
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from ._binding import wait_for_gpus
from ._library import Error, find_file
from ._lock import stopwatch_on
from ._results import Kernel, Profile, Share
from ._task import Task

# The counters see about a thirtieth of the time, so this many calls show them each part of one about twice.
COUNTED_CALLS, MOST_COUNTED_S = 60, 2.0


@functools.cache
def _tracer() -> ctypes.CDLL:
    tracer = ctypes.CDLL(str(find_file("lib/libgputime-trace.so")))
    tracer.gt_tracer_resume.restype, tracer.gt_tracer_resume.argtypes = ctypes.c_char_p, (ctypes.c_char_p,)
    return tracer


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    """The tracer keeps one file for the life of the process."""
    return tempfile.TemporaryDirectory(prefix="gputime-")


def _prepare(task: Task) -> None:
    if task.before:
        task.before()
    wait_for_gpus()


def _trace(task: Task, most_calls: int, under_counters: bool) -> tuple[dict[str, Any], int]:
    """The profile of the process, and the number of calls in it."""
    _prepare(task)
    problem = _tracer().gt_tracer_resume(os.fsencode(_folder().name))
    if problem:
        raise Error(f"profile=True cannot trace this process: {problem.decode(errors='replace')}")
    calls, end_s = 0, math.inf
    try:
        _tracer().gt_tracer_count(under_counters)
        while calls < most_calls and time.monotonic() < end_s:
            if calls:
                _prepare(task)
            task.run()
            wait_for_gpus()
            calls += 1
            end_s = min(end_s, time.monotonic() + MOST_COUNTED_S)  # the first call also waits for the counters
    finally:
        _tracer().gt_tracer_pause()
    return _analyse(), calls


def _analyse() -> dict[str, Any]:
    report = Path(_folder().name, "profile.json")
    command: list[str | Path] = [find_file("bin/gputime"), "profile", "--whole", "--overwrite"]
    done = subprocess.run([*command, "--load", report.parent, "--json", report], capture_output=True, check=False)
    if done.returncode:
        raise Error(done.stderr.decode(errors="replace").strip())
    return dict(json.loads(report.read_bytes())["processes"][0])


def _kernel(row: dict[str, Any], counted: dict[str, Any]) -> Kernel:
    figures = {name: math.nan if counted.get(name) is None else counted[name] for name in Kernel._fields[4:]}
    bound = counted.get("bound") or row.get("bound")
    return Kernel(row["method"], row["calls"], row["calls"] * row["gpu_us"], bound, **figures)


def _busiest_gpu(process: dict[str, Any]) -> dict[str, Any]:
    return max(process["gpus"], key=lambda one: one["work_us"], default={})


def combine(task: Task, timed: dict[str, Any], counted: dict[str, Any], counted_calls: int) -> Profile:
    """Joins the profile of one call to that of further calls under the counters."""
    gpu, counted_gpu = _busiest_gpu(timed), _busiest_gpu(counted)
    work = [row for row in gpu.get("table", ()) if row["kind"] != "call"]
    seen = [row for row in counted_gpu.get("table", ()) if row["kind"] == "kernel"]
    # `before` ran between the counted calls, so the means of a kernel that it launched too are not the task's.
    calls = {row.get("symbol"): counted_calls * row["calls"] for row in work}
    own = {row["symbol"]: row for row in seen if not task.before or row["calls"] == calls.get(row["symbol"])}
    diagnoses = counted_gpu.get("diagnoses", ()) if len(own) == len(seen) else ()
    return Profile(
        kernels=tuple(_kernel(row, own.get(row.get("symbol"), {})) for row in work),
        **{
            kind: tuple(Share(row["name"], row["calls"], row["gpu_us"]) for row in gpu.get(kind, ()))
            for kind in ("operators", "modules", "phases", "ranges")
        },
        warnings=tuple(dict.fromkeys(timed["warnings"] + counted["warnings"])),
        needed_bytes=(task.bytes if task.limit not in ("upload", "download") else None) or math.nan,
        room="".join(found["evidence"] for found in diagnoses if found["id"] == "below-limit"),
    )


def profile_one_call(task: Task) -> Profile:
    with stopwatch_on(-1):
        timed, _ = _trace(task, 1, under_counters=False)
        return combine(task, timed, *_trace(task, COUNTED_CALLS, under_counters=True))
