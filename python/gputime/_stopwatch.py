"""`measure`, `ab` and `do_bench`, which time functions in this process through the C library's stopwatch."""

import ctypes
import dataclasses
import json
import math
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from . import _library
from ._binding import Binding
from ._library import Error, NoGpuError, library
from ._lock import stopwatch_on
from ._profile import profile_one_call
from ._results import CLOCKS, Change, DoubtWarning, Ratio, Timing
from ._task import CheckError, Task, as_task, require_positive

WARM_UP_US = 10_000  # a GPU that has idled while the user typed needs some load to raise its clock
MOST_SAMPLES = 100_000


def measure(
    work: Callable[[], object] | Task,
    *,
    gpu: bool = True,
    flush_l2: bool = False,
    before: Callable[[], object] | None = None,
    check: Callable[[Any], object] | None = None,
    output: object = None,
    stream: object = None,
    device: int | None = None,
    flops: float | None = None,
    bytes: float | None = None,
    limit: str | None = None,
    sustained: bool = False,
    profile: bool = False,
    samples: int = 5,
    name: str = "python/measure/function",
) -> Timing:
    """Times `work()` in a loop and under every other clock, in this process. Print the result to have it explained.

    gpu: False takes the host's clocks alone, and needs no GPU.
    flush_l2: each sample starts with none of its data in the L2 cache.
    device: CUDA's index; by default the GPU that the work is found on.
    sustained: times it under two seconds of unbroken load, with watts and joules.
    profile: traces one more call, and gives its GPU time by kernel, operator, module and phase, as `.profile`.
        Further calls run under the GPU's counters, which say what bounds each kernel.
    samples: the fewest for each clock, however slow the function is.
    name: the case's id in a saved file.
    `Task` explains the other keywords.
    """
    if not re.fullmatch(r"[\w.+=-]+(/[\w.+=-]+){2,}", name, re.ASCII) or len(name) > 255:
        raise ValueError(f"name= reads benchmark/experiment/variant, in letters, digits and =-_.+, and not {name!r}")
    if not (isinstance(samples, int) and 1 <= samples <= MOST_SAMPLES):
        raise ValueError(f"samples= takes a whole number from 1 to {MOST_SAMPLES}, and not {samples!r}")
    if profile and (flush_l2 or not gpu):
        raise ValueError("profile= traces a call on the GPU as it is, so it does not go with flush_l2= or gpu=False")
    task = as_task(
        work, before=before, check=check, output=output, stream=stream, flops=flops, bytes=bytes, limit=limit
    )
    struct = _library.Task(
        id=name.encode(), flags=flags_for(gpu, flush_l2, sustained), warm_up_us=WARM_UP_US, samples=samples
    )
    timing = _take([(task, struct)], device)[0]
    if not profile or not timing.samples or "shared-gpu" in timing.doubts:  # the kernels' times would be wrong too
        return timing
    return dataclasses.replace(timing, profile=profile_one_call(task))


def ab(
    base: Callable[[], object] | Task,
    other: Callable[[], object] | Task,
    *,
    gpu: bool = True,
    flush_l2: bool = False,
    before: Callable[[], object] | None = None,
    check: Callable[[Any], object] | None = None,
    stream: object = None,
    device: int | None = None,
    clock: str | None = None,
    resolution: float = 0.5,
    seconds: float | None = None,
) -> Change:
    """Times two functions in turns, in this process, until it can tell whether `other` is faster or slower.

    The verdict is about a loop of calls. If the host's time hides a change in the GPU's, it is about the GPU's time.

    clock: judges by this one alone: "loop", "submit", "wall", "event" or "gated".
    resolution: the smallest change that matters, in percent.
    seconds: how long the turns may go on without a verdict; by default 2, or 12 if the power limit slows one side more.
    """
    if seconds is not None:
        require_positive("seconds", seconds)
    if not 0 < resolution < 100:
        raise ValueError(f"resolution= takes a percentage between 0 and 100, and not {resolution!r}")
    turns = _library.Turns(clock.encode() if clock else None, resolution / 100, seconds or 0)
    sides = [
        (
            as_task(work, before=before, check=check, stream=stream),
            _library.Task(id=b"python/ab/" + name, flags=flags_for(gpu, flush_l2), warm_up_us=WARM_UP_US / 2),
        )
        for name, work in ((b"base", base), (b"other", other))
    ]
    timings = _take(sides, device, turns)
    return Change(
        **{name: getattr(turns, name) for name in ("ratio", "ci_low", "ci_high", "base_us", "other_us", "blocks")},
        verdict=turns.verdict.decode(),
        clock=turns.clock.decode(),
        resolution=resolution,
        base=timings[0],
        other=timings[1],
        answer=turns.answer.decode(),
        loop=Ratio(*(getattr(turns.loop, name) for name in Ratio._fields)),
        gpu=Ratio(*(getattr(turns.gpu, name) for name in Ratio._fields)),
    )


def do_bench(
    fn: Callable[[], object],
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str | bool = "mean",
    *mode_after_fast_flush: str,
    fast_flush: bool = True,
) -> Any:
    """In place of triton.testing.do_bench: milliseconds of the GPU's time, with a flushed L2 cache.

    It warms up for `warmup` ms, and samples for at most about `rep` ms. As Triton's does, it times repeated calls as
    they are. It raises only if they queue nothing. Triton 3.1's `fast_flush` is taken, and changes nothing.
    """
    if isinstance(return_mode, bool):  # Triton 3.1 has fast_flush in this position
        return_mode = (*mode_after_fast_flush, "mean")[0]
    summaries: dict[str, Callable[[tuple[float, ...]], Any]] = {
        "min": min,
        "max": max,
        "mean": lambda times: math.fsum(times) / len(times),
        "median": lambda times: _library.quantile(times, 0.5),
        "all": list,
    }
    if return_mode not in summaries:
        raise ValueError(f"return_mode= takes one of {', '.join(summaries)}, and not {return_mode!r}")
    if quantiles is not None and not all(0 <= fraction <= 1 for fraction in quantiles):
        raise ValueError(f"quantiles= takes fractions from 0 to 1, and not {quantiles!r}")
    if not (0 <= warmup < math.inf and 0 <= rep < math.inf):
        raise ValueError(f"warmup= and rep= take milliseconds, and not {warmup!r} and {rep!r}")
    tensors = [] if grad_to_none is None else list(grad_to_none)

    def forget_gradients() -> None:
        for tensor in tensors:
            tensor.grad = None

    struct = _library.Task(id=b"python/measure/function", flags=_library.FLUSH_L2 | _library.GATED_ONLY)
    struct.warm_up_us, struct.budget_us = 1000 * warmup, max(1000 * rep / 3, 1)
    timing = _take([(Task(fn, before=forget_gradients if tensors else None), struct)], None, warns=False)[0]
    if timing.doubts:
        raise Error(" ".join(timing.doubts.values()))
    times_ms = tuple(time_us / 1000 for time_us in timing.samples[timing.clock])
    if quantiles is None:
        return summaries[return_mode](times_ms)
    found = [_library.quantile(times_ms, fraction) for fraction in quantiles]
    return found[0] if len(found) == 1 else found


def flags_for(gpu: bool, flush_l2: bool, sustained: bool = False) -> int:
    if not gpu and (flush_l2 or sustained):
        raise ValueError("flush_l2= and sustained= are about the GPU, so they do not go with gpu=False")
    return _library.CPU * (not gpu) | _library.FLUSH_L2 * bool(flush_l2) | _library.SUSTAINED * bool(sustained)


def _take(
    sides: list[tuple[Task, _library.Task]], device: int | None, turns: _library.Turns | None = None, warns: bool = True
) -> list[Timing]:
    if device is not None and not (isinstance(device, int) and 0 <= device < 1 << 31):
        raise ValueError(f"device= takes CUDA's index of a GPU, and not {device!r}")
    bindings: list[Binding] = []
    try:
        for task, struct in sides:
            bindings.append(Binding(task, struct, not struct.flags & _library.CPU))
        devices = {found for found in (device, *(binding.device for binding in bindings)) if found is not None}
        if len(devices) > 1:
            raise ValueError(f"the work must be on one GPU, and not on those with the indices {sorted(devices)}")
        with stopwatch_on(devices.pop() if devices else -1, bindings) as stopwatch:
            _run(stopwatch, bindings, turns)
            timings = [_read(stopwatch, side) for side in range(len(sides))]
    finally:
        for binding in bindings:
            binding.release()
    for timing in timings if warns else ():
        for explanation in timing.doubts.values():
            warnings.warn(explanation, DoubtWarning, stacklevel=3)
    return timings


def _run(stopwatch: int, bindings: list[Binding], turns: _library.Turns | None) -> None:
    if turns:
        outcome = library().gt_stopwatch_compare(stopwatch, bindings[0].struct, bindings[1].struct, turns)
    else:
        outcome = library().gt_stopwatch_measure(stopwatch, bindings[0].struct)
    for binding in bindings:
        if binding.error is not None:
            raise binding.error
    message = library().gt_stopwatch_error(stopwatch).decode(errors="replace")
    if outcome == _library.NO_GPU_FOUND:
        raise NoGpuError(f"there is no GPU to use: {message.rstrip('.')}. To time work on the host, pass gpu=False.")
    if outcome != _library.MEASURED:
        raise (CheckError if outcome == _library.OUTPUT_UNWRITTEN else Error)(message)


def _samples_us(stopwatch: int, side: int, clock: str) -> tuple[float, ...]:
    count = ctypes.c_size_t()
    samples_us = library().gt_stopwatch_samples_us(stopwatch, side, clock.encode(), count)
    return tuple(samples_us[: count.value]) if count.value else ()


def _read(stopwatch: int, side: int) -> Timing:
    medians = _library.Timing()
    library().gt_stopwatch_timing(stopwatch, side, ctypes.byref(medians))
    text = library().gt_stopwatch_result(stopwatch, side)
    if text is None:
        raise MemoryError
    result = json.loads(text)
    entry = result["cases"][0]
    raised = (doubt for doubt in range(medians.doubts.bit_length()) if medians.doubts >> doubt & 1)
    explanations = (library().gt_stopwatch_doubt(stopwatch, side, doubt).decode() for doubt in raised)
    return Timing(
        **{name: getattr(medians, name) for name, kind, *_ in medians._fields_ if kind is ctypes.c_double},
        samples={clock: samples_us for clock in CLOCKS if (samples_us := _samples_us(stopwatch, side, clock))},
        doubts={text.partition(":")[0]: text for text in explanations},
        note=entry.get("note", ""),
        summary=medians.summary.decode(),
        result=result,
    )
