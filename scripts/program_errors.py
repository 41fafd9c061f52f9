#!/usr/bin/env python3
"""Counts the errors of `gputime predict` on whole PyTorch programs that were run on two cards.

    scripts/program_errors.py record FOLDER [NAME]...    on each card
    scripts/program_errors.py compare FOLDER FOLDER      anywhere: predicts the second card from the first

`record` needs a GPU, PyTorch, Triton, timm and transformers. For each program it saves the step's time in a plain loop,
the traces of `gputime profile`, and a trace of torch.profiler with shapes. `compare` applies the predicted speed-up to
the first card's plain step, and holds that against the second's. Its exit status is 1 unless, for each kind of trace,
the programs that the GPU bounds are within 5% in the median and nearer than both simple rules, and the others are
called host-bound. $GPUTIME names the program (build/bin/gputime).
"""

import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

GPUTIME = os.environ.get("GPUTIME", str(Path(__file__).resolve().parents[1] / "build/bin/gputime"))
# What should bound each program. All but the four that set_up() makes are from workloads.py.
PROGRAMS = {
    "decoding": "memory",
    "diffusion": "memory",
    "optimizer-step": "memory",
    "fp32-product": "arithmetic",
    "bert-inference": "arithmetic",
    "gpt2-training": "both",
    "resnet-training": "both",
    "convnext-inference": "both",
    "small-training": "host",
    "bert-one-sentence": "host",
}
TRACES = {"gputime profile": "traces", "torch.profiler": "torch.json.gz"}
LOOP_S = 1.0
MOST_TRACED_STEPS = 50
MOST_MEDIAN_ERROR = 0.05

Step = Callable[[], object]


def set_up(name: str) -> Step:
    import torch  # here, since `compare` runs without it
    import transformers
    import workloads

    if name == "decoding":  # 8 GB of weights, read once for a batch of 4
        layers = [torch.nn.Linear(16384, 16384, bias=False, device="cuda", dtype=torch.float16) for _ in range(16)]
        model = torch.nn.Sequential(*(part for layer in layers for part in (layer, torch.nn.SiLU())))
        return workloads.call(model, workloads.normal(4, 16384))
    if name == "diffusion":
        heat = workloads.normal(8192, 8192, dtype=torch.float32)
        return lambda: heat[1:-1, 1:-1].copy_((heat[:-2, 1:-1] + heat[2:, 1:-1] + heat[1:-1, :-2] + heat[1:-1, 2:]) / 4)
    if name == "small-training":
        points = workloads.normal(256, 32, dtype=torch.float32)
        model = torch.nn.Sequential(torch.nn.Linear(32, 64), torch.nn.Tanh(), torch.nn.Linear(64, 1))
        return workloads.training(model, lambda net: net(points).square().mean(), workloads.SGD, reads_loss=True)
    if name == "bert-one-sentence":
        model = transformers.BertModel(transformers.BertConfig()).cuda().half().eval()
        return workloads.call(model, workloads.indices(30000, 1, 32))
    return workloads.WORKLOADS[name]()


def run_steps(name: str, folder: Path | None) -> None:
    """With a folder, this saves the plain step and torch.profiler's trace. Without, `gputime profile` is watching."""
    import torch

    step = set_up(name)

    def loop_us(count: int) -> float:
        torch.cuda.synchronize()
        start_s = time.perf_counter()
        for _ in range(count):
            step()
        torch.cuda.synchronize()
        return 1e6 * (time.perf_counter() - start_s) / count

    loop_us(5)
    count = max(round(1e6 * LOOP_S / loop_us(5)), 5)
    loop_us(count)  # so that the card has met its power limit
    if not folder:
        with torch.cuda.profiler.profile():
            loop_us(min(count, MOST_TRACED_STEPS))
        return
    (folder / "step.json").write_text(json.dumps({"gpu": torch.cuda.get_device_name(), "step_us": loop_us(count)}))
    with torch.profiler.profile(record_shapes=True) as profiler:
        loop_us(min(count, MOST_TRACED_STEPS // 5))
    profiler.export_chrome_trace(str(folder / TRACES["torch.profiler"]))


def run_each(root: Path, names: list[str], is_traced: bool) -> int:
    """Each program gets a process of its own, forked from this one, so that the libraries are imported only once."""
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # CUDA must not start before the fork
    import transformers
    import workloads  # noqa: F401

    _ = transformers.BertModel, transformers.GPT2LMHeadModel  # it imports these on their first use
    if is_traced:
        sys.stdin.read()
    failures = 0
    for name in names:
        child = multiprocessing.get_context("fork").Process(
            target=run_steps, args=(name, None if is_traced else root / name)
        )
        child.start()
        child.join()
        failures += child.exitcode != 0
        if is_traced:
            (root / name / "process").write_text(str(child.pid))
    return failures


def record(root: Path, names: list[str]) -> int:
    for name in names:
        (root / name / TRACES["gputime profile"]).mkdir(parents=True)
    traced = [GPUTIME, "profile", "--no-lines", "--save", str(root / "all"), "--", sys.executable, __file__, "traced"]
    with (root / "log.txt").open("w") as log:
        # The traced run imports its libraries meanwhile, and then waits for its input to end.
        tracing = subprocess.Popen([*traced, str(root), *names], stdin=subprocess.PIPE, stdout=log, stderr=log)
        failures = run_each(root, names, is_traced=False)
        tracing.communicate()
    for marker in root.glob("*/process"):
        for trace in (root / "all").glob(f"{marker.read_text()}-*"):
            trace.rename(marker.parent / TRACES["gputime profile"] / trace.name)
    print(f"Some programs failed. See {log.name}." if failures or tracing.returncode else "Recorded.")
    return bool(failures or tracing.returncode)


def gputime(*arguments: str) -> Any:
    done = subprocess.run([GPUTIME, *arguments, "--format", "json"], capture_output=True, text=True, check=False)
    return sys.exit(done.stderr) if done.returncode else json.loads(done.stdout)


def find_card(gpu: str) -> tuple[str, float]:
    """The card's name in the catalogue, and its data sheet's bandwidth."""
    for card in gputime("cards")["cards"]:
        if gpu in card["devices"]:
            sheet = {item["figure"]: item["value"] for item in card["figures"] if item["origin"] == "data sheet"}
            return card["name"], sheet["read_gb_per_s"]
    sys.exit(f"The catalogue has no {gpu}.")


def compare(first: Path, second: Path, kind: str) -> bool:
    names = [name for name in PROGRAMS if all((root / name / "step.json").exists() for root in (first, second))]
    errors, miscalled = [], []
    print(f"\nFrom the traces of {kind}:\n")
    print("| Program | Bound by | Called | First, µs | Second, µs | Error | In the range | No change | By bandwidth |")
    print("|---|---|---|--:|--:|--:|---|--:|--:|")
    for name in names:
        was, true = (json.loads((root / name / "step.json").read_text()) for root in (first, second))
        (_, first_bandwidth), (card, bandwidth) = find_card(was["gpu"]), find_card(true["gpu"])
        (row,) = gputime("predict", str(first / name / TRACES[kind]), "--on", card)["predictions"]
        unchanged = was["step_us"] / true["step_us"]
        middle, low, high = (unchanged * row[key] / row["measured_us"] for key in ("predicted_us", "low_us", "high_us"))
        misses = (middle - 1, unchanged - 1, unchanged * first_bandwidth / bandwidth - 1)
        times = f"{was['step_us']:,.0f} | {true['step_us']:,.0f}"
        figures = f"{misses[0]:+.1%} | {'yes' if low <= 1 <= high else 'no'} | {misses[1]:+.1%} | {misses[2]:+.1%}"
        print(f"| {name} | {PROGRAMS[name]} | {row['bound']} | {times} | {figures} |")
        if PROGRAMS[name] != "host":
            errors.append(misses)
        if (PROGRAMS[name] == "host") != (row["bound"] == "host"):
            miscalled.append(name)
    if not errors:
        sys.exit(f"{first} and {second} share no program that the GPU bounds.")
    ours, no_change, by_bandwidth = (statistics.median(abs(misses[k]) for misses in errors) for k in range(3))
    print(f"\nMedian error if GPU-bound: {ours:.1%}. No change: {no_change:.1%}. By bandwidth: {by_bandwidth:.1%}.")
    print(f"Wrongly called host-bound, or not called so: {', '.join(miscalled) or 'none'}.")
    return ours <= MOST_MEDIAN_ERROR and ours < min(no_change, by_bandwidth) and not miscalled


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["record", root, *chosen] if set(chosen) <= set(PROGRAMS) and not Path(root).exists():
            sys.exit(record(Path(root), chosen or list(PROGRAMS)))
        case ["traced", root, *chosen]:
            sys.exit(run_each(Path(root), chosen, is_traced=True))
        case ["compare", one, other]:
            passed = [compare(Path(one), Path(other), kind) for kind in TRACES]
            sys.exit(not all(passed))
        case _:
            sys.exit(f"{__doc__}\n`record` makes a new FOLDER. The names: {', '.join(PROGRAMS)}")
