"""Kernels of PyTorch and Triton whose bound is known from their work, for scripts/kernel_bounds.py.

known_kernels.py SECONDS SET...    runs each for that long, in a range of its name, and prints its bound
"""

import json
import sys
import time

import torch
import torch.nn.functional as F
import triton
import triton.language as tl


def normal(*shape, dtype=torch.float32):
    return torch.randn(*shape, device="cuda", dtype=dtype)


def call(function, *arguments, **keywords):
    return lambda: function(*arguments, **keywords)


@triton.jit
def softmax_rows(source, target, width: tl.constexpr):
    at = tl.program_id(0) * width + tl.arange(0, width)
    values = tl.load(source + at).to(tl.float32)
    powers = tl.exp(values - tl.max(values, 0))
    tl.store(target + at, powers / tl.sum(powers, 0))


def softmax(rows, width, warps):
    source = normal(rows, width)
    return call(softmax_rows[(rows,)], source, torch.empty_like(source), width, num_warps=warps)


def transposed_copy():
    source = normal(8192, 8192)
    return call(torch.empty_like(source).copy_, source.t())


# The rules were settled on these.
SETTLING = {
    "add": ("memory", lambda: call(torch.add, normal(1 << 26), 1)),
    "sum-of-every-8th": ("memory", lambda: call(torch.sum, normal(1 << 26)[::8])),
    "transposed-copy": ("cache", transposed_copy),
    "bf16-product": ("tensor", lambda: call(torch.mm, *normal(2, 4096, 4096, dtype=torch.bfloat16))),
    "fp32-product": ("arithmetic", lambda: call(torch.mm, *normal(2, 2048, 2048))),
    "attention": (
        "tensor",
        lambda: call(F.scaled_dot_product_attention, *normal(3, 4, 16, 2048, 64, dtype=torch.half)),
    ),
    "cumsum-down-columns": ("small-grid", lambda: call(torch.cumsum, normal(2048, 2048), 0)),
    "triton-softmax": ("memory", lambda: softmax(16384, 4096, 8)),
}

SETS = {"settling": SETTLING}

if __name__ == "__main__":
    torch.manual_seed(1)
    for name, (bound, set_up) in (item for chosen in sys.argv[2:] for item in SETS[chosen].items()):
        run = set_up()
        run()
        torch.cuda.synchronize()
        end_s = time.perf_counter() + float(sys.argv[1])
        with torch.cuda.nvtx.range(f"known.{name}"):
            while True:
                for _ in range(5):
                    run()
                torch.cuda.synchronize()
                if time.perf_counter() > end_s:
                    break
        print(json.dumps({"name": name, "bound": bound, "held_out": name not in SETTLING}), flush=True)
