"""Looks a card's peak rates up in the catalogue that `gputime cards` prints."""

import functools
import json
import math
import subprocess

from ._library import find_file


@functools.cache
def peak_flops(gpu: str, limit: str) -> float:
    """The data sheet's dense rate for a type such as "bf16", on the card that CUDA calls `gpu`. NaN if not known."""
    done = subprocess.run([find_file("bin/gputime"), "cards", "--format", "json"], capture_output=True, check=False)
    if done.returncode:
        return math.nan
    rates = {
        figure["value"]
        for card in json.loads(done.stdout)["cards"]
        if gpu in card["devices"]
        for figure in card["figures"]
        if figure["origin"] == "data sheet" and figure["figure"] == f"{limit}_tflops"
    }
    return 1e12 * float(rates.pop()) if len(rates) == 1 else math.nan
