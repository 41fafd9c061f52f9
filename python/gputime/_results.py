"""The objects that `measure` and `ab` return, and how they print in a terminal and in a notebook."""

import dataclasses
import html
import json
import math
import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from ._cards import peak_flops
from ._library import quantile

CLOCKS = {
    "loop": "the mean of calls made back to back",
    "submit": "Python's time to launch it, with no wait",
    "wall": "the launch, the work and the wait for it",
    "cpu-busy": "CPU time of the whole process meanwhile",
    "event": "CUDA events, which take in most of the launch",
    "gated": "the GPU's time, with the launch kept out",
    "net": "gated, less that of an empty kernel",
}
ARITHMETIC = ("fp32", "fp64", "tf32", "bf16", "fp8", "int8")
BYTE_UNITS = ("B", "kB", "MB", "GB", "TB")
LIMIT_SHARE = 0.75  # a kernel with this share of the memory's or the arithmetic's rate is at its limit
MOST_SHARES = 8  # the rows of each kind that a profile prints


class DoubtWarning(UserWarning):
    """A time that is not to be trusted as it stands."""


def _scaled(amount: float, units: tuple[str, ...]) -> str:
    """Three digits, in the largest unit that leaves at least 1. Each of `units` is 1000 times the one before."""
    index = 0
    while abs(amount) >= 999.5 and index + 1 < len(units):
        amount, index = amount / 1000, index + 1
    return f"{amount:.{2 if abs(amount) < 9.995 else 1 if abs(amount) < 99.95 else 0}f} {units[index]}"


def _time(elapsed_us: float) -> str:
    return _scaled(elapsed_us, ("µs", "ms", "s"))


def _rate(per_s: float, unit: str) -> str:
    return _scaled(per_s, tuple(f"{prefix}{unit}/s" for prefix in ("", "k", "M", "G", "T", "P")))


class _Shown:
    """Prints as an answer, a table and further sentences, in text or HTML. The table's first row is its heading."""

    def _answer(self) -> list[str]:
        raise NotImplementedError

    def _rows(self) -> list[tuple[str, ...]]:
        raise NotImplementedError

    def _sentences(self) -> list[str]:
        raise NotImplementedError

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = (
            "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), remark]).rstrip()
            for name, *figures, remark in rows
        )
        return "\n".join([*self._answer(), *lines, *self._sentences()])

    def _repr_html_(self) -> str:
        lines = []
        for number, row in enumerate(self._rows()):
            tag, sides = "td" if number else "th", ("left", *["right"] * (len(row) - 2), "left")
            cells = zip(sides, (html.escape(text) for text in row), strict=True)
            lines.append("".join(f'<{tag} style="text-align:{side}">{text}</{tag}>' for side, text in cells))
        before, after = (
            "".join(f"<p>{html.escape(text)}</p>" for text in part) for part in (self._answer(), self._sentences())
        )
        return f"{before}<table><tr>{'</tr><tr>'.join(lines)}</tr></table>{after}" if lines else before + after


class Share(NamedTuple):
    """The GPU time of one operator, module, phase or range, over all of its calls."""

    name: str
    calls: int
    gpu_us: float


class Kernel(NamedTuple):
    """The GPU time of one kernel or kind of copy over all of its calls, and what the GPU's counters say of it.

    The shares are of the card's peak rates. Without counters the figures from `memory_bytes` on are NaN.
    """

    name: str
    calls: int
    gpu_us: float
    bound: str | None  # "memory", "cache", "tensor", "arithmetic", "small-grid" or "latency"
    memory_bytes: float  # read and written, for one call
    memory_share: float
    l2_share: float
    l1_share: float
    tensor_share: float
    arithmetic_share: float
    busy_share: float  # of the multiprocessors

    def explain(self) -> str:
        """What bounds it and how near it is to a limit, or nothing without counters."""
        if math.isnan(self.busy_share):
            return ""
        share, unit = max(
            (self.memory_share, "memory's"),
            (self.tensor_share, "tensor cores'"),
            (self.arithmetic_share, "arithmetic units'"),
        )
        bound = f"has the bound `{self.bound}`" if self.bound else ""
        moved = f"moves {_scaled(self.memory_bytes, BYTE_UNITS)}" if self.memory_bytes >= 0 else ""
        opening = ", ".join(filter(None, (bound, moved)))
        ending = ", so only less work or a narrower type would make it faster" if share >= LIMIT_SHARE else ""
        name = self.name.partition("<")[0]
        return f"{name} {opening and opening + ' and '}reaches {min(share, 1):.0%} of the {unit} rate{ending}."


@dataclasses.dataclass(frozen=True, repr=False)
class Profile(_Shown):
    """Whose the GPU's time is in one call. All but the phases are in the order of their times."""

    kernels: tuple[Kernel, ...]  # with the copies
    operators: tuple[Share, ...]  # outside PyTorch, the functions that queued the work
    modules: tuple[Share, ...]
    phases: tuple[Share, ...]
    ranges: tuple[Share, ...]
    warnings: tuple[str, ...]
    needed_bytes: float  # what bytes= states, or NaN
    room: str  # how long the kernels that are far below the card's limits would take near them, or nothing

    @property
    def memory_bytes(self) -> float:
        """What the kernels of one call move to and from memory. NaN unless the counters saw nearly all the time."""
        counted = [row for row in self.kernels if row.memory_bytes >= 0]
        is_whole = sum(row.gpu_us for row in counted) > 0.95 * sum(row.gpu_us for row in self.kernels)
        return sum(row.calls * row.memory_bytes for row in counted) if is_whole else math.nan

    def _answer(self) -> list[str]:
        count, total_us = sum(row.calls for row in self.kernels), sum(row.gpu_us for row in self.kernels)
        return [f"Kernels and copies in one traced call: {count}, which take {_time(total_us)} together."]

    def _rows(self) -> list[tuple[str, ...]]:
        total_us = sum(row.gpu_us for row in self.kernels)
        rows: list[tuple[str, ...]] = [("by", "calls", "GPU time", "share", "")]
        for kind in ("phase", "operator", "module", "range", "kernel"):
            shares = getattr(self, f"{kind}s")
            for index, (name, calls, gpu_us, *_) in enumerate(shares[:MOST_SHARES]):
                count = "" if kind in ("phase", "module") else str(calls)
                rows.append(("" if index else kind, count, _time(gpu_us), f"{gpu_us / total_us:.0%}", name))
            if len(shares) > MOST_SHARES:
                rows.append(("", "", "", "", f"and {len(shares) - MOST_SHARES} smaller"))
        return rows if total_us else []

    def _sentences(self) -> list[str]:
        total_us = sum(row.gpu_us for row in self.kernels)
        sentences = [row.explain() for row in self.kernels if row.gpu_us >= total_us / 10]
        if self.memory_bytes > 1.25 * self.needed_bytes + 8e6:  # a few megabytes may be left from an earlier kernel
            sentences.append(
                f"The call moves {self.memory_bytes / self.needed_bytes:.1f} times the bytes that it needs."
            )
        return [*filter(None, [*sentences, self.room]), *self.warnings]


@dataclasses.dataclass(frozen=True, repr=False)
class Timing(_Shown):
    """Microseconds for one call, from one process: `loop_us` is a mean, and the other clocks are medians.

    A clock is NaN if it does not apply, or if a doubt shows it to be wrong.
    """

    submit_us: float
    wall_us: float
    cpu_busy_us: float
    event_us: float
    gated_us: float
    net_us: float
    mean_us: float  # of `wall`, under the doubt uneven-calls
    watts: float  # with sustained=True
    joules: float
    samples: dict[str, tuple[float, ...]]  # microseconds by clock, in the order taken
    doubts: dict[str, str]  # each one's name, and its cause, evidence and remedy
    note: str
    result: dict[str, Any]  # what `save` writes
    loop_us: float  # among calls made back to back, at the pace that the card holds
    summary: str  # what a loop costs, and what sets that
    profile: Profile | None = None  # with profile=True

    def __repr__(self) -> str:
        return super().__repr__() + (f"\n\n{self.profile!r}" if self.profile else "")

    def _repr_html_(self) -> str:
        return super()._repr_html_() + (self.profile._repr_html_() if self.profile else "")

    @property
    def clock(self) -> str:
        """The clock that is nearest to the work's own time, which the rates use."""
        return next((clock for clock in ("gated", "event") if clock in self.samples), "wall")

    @property
    def flops_per_s(self) -> float:
        return self._per_s("flops")

    @property
    def bytes_per_s(self) -> float:
        return self._per_s("bytes")

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes a result file for `gputime stats`, `compare` and `report`. It appears whole or not at all."""
        target = Path(path).expanduser().resolve()
        if target.exists() and not (overwrite and target.is_file()):
            raise FileExistsError(f"{path} already exists. Choose another name, or for a file pass overwrite=True.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".gputime-", dir=target.parent) as folder:
            draft = Path(folder, "run.json")
            draft.write_text(json.dumps(self.result) + "\n", encoding="ascii")
            draft.replace(target)

    def _median_us(self, clock: str) -> float:
        return float(getattr(self, clock.replace("-", "_") + "_us"))

    def _per_s(self, amount: str) -> float:
        elapsed_us = math.nan if "above-peak" in self.doubts else self._median_us(self.clock)
        return 1e6 * float(self.result["cases"][0].get(amount, math.nan)) / elapsed_us if elapsed_us > 0 else math.nan

    def _answer(self) -> list[str]:
        doubts = [f"Doubt {explanation}" for explanation in self.doubts.values()]
        return [self.summary or "There is no time to give.", *doubts]

    def _rows(self) -> list[tuple[str, ...]]:
        entry, gpu = self.result["cases"][0], self.result["machine"].get("gpu")
        where = f"{gpu}, {entry['cache']} L2" if gpu else "on the host"
        rows: list[tuple[str, ...]] = [("clock", "time", "middle half", f"{where}, in this process")]
        for clock, meaning in CLOCKS.items():
            samples = self.samples.get(clock, ())
            spread = " to ".join(_time(quantile(samples, part)) for part in (0.25, 0.75)) if len(samples) > 3 else ""
            if not math.isnan(self._median_us(clock)):
                remark = "the call, from start to end" if clock == "wall" and not gpu else meaning
                rows.append((clock, _time(self._median_us(clock)), spread, remark))
        return rows if self.samples else []

    def _sentences(self) -> list[str]:
        sentences = [] if self.doubts else self._explain_rates()
        if self.watts > 0:
            sentences.append(f"The card draws {self.watts:.0f} W, which is {self.joules:.3g} J for each call.")
        if any(self.result["cases"][0].get("metrics", {}).get("throttle_reasons", ())):
            sentences.append("The GPU slowed itself down for power or heat.")
        return [*sentences, *([f"Note: {self.note}."] if self.note else []), *self.result["warnings"]]

    def _explain_rates(self) -> list[str]:
        entry, machine = self.result["cases"][0], self.result["machine"]
        sentences = []
        if self.flops_per_s > 0:
            limit = entry.get("limit")
            beside = '. Name its type, as with limit="bf16", for its share of the peak'
            if limit in ARITHMETIC:
                peak = machine.get("peak_fp32_flops") if limit == "fp32" else peak_flops(machine.get("gpu"), limit)
                share = self.flops_per_s / (peak or math.nan)
                beside = f": {share:.0%} of the {limit.upper()} peak" if share > 0 else ""
            elif limit or not machine.get("gpu"):
                beside = ""
            sentences.append(f"{_rate(self.flops_per_s, 'FLOP')} by `{self.clock}`{beside}.")
        if self.bytes_per_s > 0:
            path = "link" if entry.get("limit") in ("upload", "download") else "memory"
            share = self.bytes_per_s / (machine.get(f"peak_{path}_bytes_per_s") or math.nan)
            beside = f": {share:.0%} of the {path}'s peak" if share > 0 else ""
            cache_bytes = machine.get("l2_bytes") or 0
            if share > 0 and path == "memory" and entry["cache"] == "warm" and entry["bytes"] < 2 * cache_bytes:
                beside += ", with help from the L2 cache that flush_l2=True would take away"
            sentences.append(f"{_rate(self.bytes_per_s, 'B')} by `{self.clock}`{beside}.")
        return sentences


class Ratio(NamedTuple):
    """The other's mean time over the base's under one clock, with a 99% interval. NaN if either lacks the clock."""

    ratio: float
    ci_low: float
    ci_high: float
    base_us: float
    other_us: float


@dataclasses.dataclass(frozen=True, repr=False)
class Change(_Shown):
    """The other's time over the base's, with a 99% interval for this process. Under a doubt the figures are NaN."""

    ratio: float
    ci_low: float
    ci_high: float
    verdict: str  # "faster", "slower", "same", "unclear" or "doubtful"
    clock: str  # the clock that gave the verdict, and that these figures are under
    base_us: float
    other_us: float
    resolution: float  # in percent
    blocks: int  # of turns
    base: Timing  # each function timed by itself, before the turns
    other: Timing
    answer: str  # the verdict in words
    loop: Ratio  # the ratios under `loop` and under `gated`, whichever gave the verdict
    gpu: Ratio

    @property
    def doubts(self) -> dict[str, str]:
        return {**self.base.doubts, **self.other.doubts}

    def _answer(self) -> list[str]:
        if self.verdict != "doubtful":
            return [f"{self.verdict}: {self.answer}."]
        sides = (("base", self.base), ("other", self.other))
        doubts = (f"Doubt about the {name}, {text}" for name, timing in sides for text in timing.doubts.values())
        return [f"doubtful: {self.answer}.", *doubts]

    def _rows(self) -> list[tuple[str, ...]]:
        judged = Ratio(self.ratio, self.ci_low, self.ci_high, self.base_us, self.other_us)
        views = {"loop": self.loop, "gated": self.gpu, self.clock: judged}
        rows: list[tuple[str, ...]] = [
            (
                clock,
                _time(view.base_us),
                _time(view.other_us),
                f"{view.ratio:.4f}",
                f"{view.ci_low:.4f} to {view.ci_high:.4f}",
            )
            for clock, view in views.items()
            if not math.isnan(view.ratio)
        ]
        return [("clock", "base", "other", "ratio", "99% interval, in this process"), *rows] if rows else []

    def _sentences(self) -> list[str]:
        sides = (("base", self.base), ("other", self.other))
        notes = [f"Note on the {name}: {timing.note}." for name, timing in sides if timing.note]
        return [*notes, *["Give it more seconds=, or a coarser resolution=."] * (self.verdict == "unclear")]
