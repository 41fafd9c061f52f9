#!/usr/bin/env python3
"""Holds what `gputime profile` reads from the GPU's counters against known bounds, and against Nsight Compute.

    scripts/kernel_bounds.py FOLDER

It needs a GPU whose counters are allowed, `make`, PyTorch, Triton and `ncu`, and takes about three minutes. The folder
gets the traces and the times. Given a folder that exists, it measures nothing and only judges those, which needs no
GPU. The exit status is 1 if a target is missed.
"""

import bisect
import csv
import json
import math
import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
GPUTIME = Path(os.environ.get("GT_BUILD", ROOT / "build")) / "bin/gputime"
PROGRAM: list[str | Path] = [sys.executable, ROOT / "tests/programs/models/known_kernels.py"]
NCU = ["ncu", "--clock-control", "none", "--csv", "--print-units", "base"]
BYTES = "dram__bytes_read.sum,dram__bytes_write.sum"
LEAST_US, MOST_BYTES_ERROR, MOST_TIME_CHANGE, MOST_ADDED_S = 20, 0.05, 0.02, 3
KERNEL_S = 0.3
NAME_RECORD, WORK_RECORD, RANGE_RECORD, COUNTERS_RECORD = 1, 8, 9, 23
LEFT_IN_L2_BYTES = 1e6  # a difference this small is what one kernel leaves for the next to write


def run(output: Path, *command: str | Path) -> float:
    """Returns the seconds that it took."""
    start_s = time.perf_counter()
    with output.open("w") as file:
        done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stderr}{command[0]} ended with status {done.returncode}")
    return time.perf_counter() - start_s


def measure_kernels(folder: Path) -> None:
    known = folder / "known.jsonl"
    run(known, GPUTIME, "profile", "--no-counters", "--save", folder / "plain", "--", *PROGRAM, str(KERNEL_S))
    run(known, GPUTIME, "profile", "--save", folder / "counted", "--", *PROGRAM, str(KERNEL_S))
    # With the caches left alone, one pass sees the kernels as the program runs them.
    metrics = f"{BYTES},gpu__time_duration.sum"
    run(folder / "ncu.csv", *NCU, "--nvtx", "--cache-control", "none", "--metrics", metrics, *PROGRAM, "0")


def measure_training(folder: Path) -> None:
    """Nsight Compute gets the least that gives an answer: one section, for one launch of each shape."""
    log = folder / "log.txt"
    each_once = ["--profile-from-start", "off", "--filter-mode", "per-launch-config", "--launch-count", "1"]
    one_step = [*each_once, "--section", "SpeedOfLight", "--metrics", BYTES, *PROGRAM, "one-step"]
    seconds = {
        "alone": run(log, *PROGRAM, "training"),
        "without counters": run(log, GPUTIME, "profile", "--no-counters", "--", *PROGRAM, "training"),
        "gputime": run(log, GPUTIME, "profile", "--save", folder / "training", "--", *PROGRAM, "training"),
        "ncu": run(folder / "training.csv", *NCU, *one_step),
    }
    (folder / "seconds.json").write_text(json.dumps(seconds))


def read_table(traces: Path, *flags: str) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch, "profile.json")
        run(Path(scratch, "log"), GPUTIME, "profile", "--load", traces, *flags, "--json", saved)
        gpus = [gpu for process in json.loads(saved.read_text())["processes"] for gpu in process["gpus"]]
    return [row for row in gpus[0]["table"] if row["kind"] == "kernel"]


def read_ncu(path: Path) -> list[dict[str, Any]]:
    """A dictionary for each launch, with its metrics and the rest of its row as text."""
    launches: dict[str, dict[str, Any]] = {}
    for row in csv.DictReader(line for line in path.read_text().splitlines() if line.startswith('"')):
        launch = launches.setdefault(row["ID"], {"text": " ".join(map(str, row.values()))})
        launch[row["Metric Name"]] = row["Metric Value"].replace(",", "")
    return list(launches.values())


def ncu_bytes(launches: list[dict[str, Any]], name: str) -> float:
    own = [launch for launch in launches if f"known.{name}:" in launch["text"]]
    longest_ns = max(float(launch["gpu__time_duration.sum"]) for launch in own)
    main = [launch for launch in own if float(launch["gpu__time_duration.sum"]) > longest_ns / 2]
    return statistics.median(sum(float(launch[metric]) for metric in BYTES.split(",")) for launch in main)


def time_changes(traces: Path) -> dict[str, float]:
    """For each range: its main kernel's time inside the counters' windows over that within 6 ms of them, less 1.

    Between two processes a kernel's time also moves with the power limit, and with where its data lies.
    """
    data, at = next(traces.glob("*.trace")).read_bytes(), 16
    names, kernels, ranges = [""], [], []
    edges: list[int] = []  # the start and the end of each window
    while at < len(data):  # common/trace/format.h has these records
        kind, size_bytes, name, start_ns, end_ns = struct.unpack_from("<HHIQQ", data[at : at + 24].ljust(24))
        if kind == NAME_RECORD:
            names.append(data[at + 4 : at + size_bytes].rstrip(b"\0").decode(errors="replace"))
        elif kind == WORK_RECORD:
            kernels.append((start_ns, end_ns - start_ns))
        elif kind == RANGE_RECORD and names[name].startswith("known."):
            ranges.append((names[name].removeprefix("known."), start_ns))
        elif kind == COUNTERS_RECORD:
            edges[len(edges) - (edges[-1:] == [start_ns]) :] = (
                [end_ns] if edges[-1:] == [start_ns] else [start_ns, end_ns]
            )
        at += size_bytes
    changes = {}
    for label, from_ns in ranges:
        own = [kernel for kernel in kernels if 0 <= kernel[0] - from_ns < 1e9 * KERNEL_S]
        inside, beside, longest_ns = [], [], max(length_ns for _, length_ns in own)
        for start_ns, length_ns in (kernel for kernel in own if kernel[1] > longest_ns / 3):
            place = bisect.bisect(edges, start_ns)
            if place % 2 and start_ns + length_ns <= edges[place]:
                inside.append(length_ns)
            elif not place % 2 and any(abs(start_ns - edge) < 6e6 for edge in edges[max(place - 1, 0) : place + 1]):
                beside.append(length_ns)
        changes[label] = statistics.mean(inside) / statistics.mean(beside) - 1 if inside and beside else math.nan
    return changes


def judge_kernels(folder: Path) -> bool:
    launches, wrong, far, changed = read_ncu(folder / "ncu.csv"), [], [], []
    changes = time_changes(folder / "counted")
    print("| Kernel | Set | Known bound | Found | µs | In a window | Over a run without | MB | Nsight Compute's |")
    print("|---|---|---|---|--:|--:|--:|--:|--:|")
    for known in map(json.loads, (folder / "known.jsonl").read_text().splitlines()):
        name = known["name"]
        row, plain = (read_table(folder / kind, "--range", f"known.{name}")[0] for kind in ("counted", "plain"))
        moved, true = row.get("memory_bytes", math.nan), ncu_bytes(launches, name)
        change, between = changes[name], row["gpu_us"] / plain["gpu_us"] - 1
        figures = f"{row['gpu_us']:.1f} | {change:+.1%} | {between:+.1%} | {moved / 1e6:.1f} | {true / 1e6:.1f}"
        print(f"| {name} | {known['set']} | {known['bound']} | {row.get('bound')} | {figures} |")
        if row.get("bound") != known["bound"]:
            wrong.append(name)
        if row["gpu_us"] >= LEAST_US and not abs(moved - true) <= max(MOST_BYTES_ERROR * true, LEFT_IN_L2_BYTES):
            far.append(name)
        if not abs(change) <= MOST_TIME_CHANGE:
            changed.append(name)
    for what, names in (("A wrong bound", wrong), ("Other bytes", far), ("Another time", changed)):
        print(f"{what}: {', '.join(names) or 'none'}.")
    return len(wrong) <= 1 and not far and not changed


def judge_training(folder: Path) -> bool:
    seconds, rows = json.loads((folder / "seconds.json").read_text()), read_table(folder / "training")
    bounded = sum(row["gpu_share"] for row in rows if "memory_bytes" in row) / sum(row["gpu_share"] for row in rows)
    print(f"\nNsight Compute replayed {len(read_ncu(folder / 'training.csv'))} launches of a training step.")
    print(f"Kernels with figures take {bounded:.1%} of its time.")
    print("Seconds: " + ", ".join(f"{name} {value:.1f}" for name, value in seconds.items()) + ".")
    return bool(seconds["gputime"] - seconds["without counters"] <= MOST_ADDED_S)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if not Path(sys.argv[1]).exists():
        Path(sys.argv[1]).mkdir()
        measure_kernels(Path(sys.argv[1]))
        measure_training(Path(sys.argv[1]))
    sys.exit(not all([judge_kernels(Path(sys.argv[1])), judge_training(Path(sys.argv[1]))]))
