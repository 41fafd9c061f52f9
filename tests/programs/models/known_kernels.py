"""Kernels of PyTorch and Triton whose bound is known from their work, for scripts/kernel_bounds.py.

    known_kernels.py SECONDS    runs each for that long, in a range of its name, and prints its bound
    known_kernels.py training   trains a small transformer
    known_kernels.py one-step   the same, with one step marked for Nsight Compute

The bounds are model-labelled, from each kernel's work and before it was run.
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


@triton.jit
def product_tiles(a, b, c, n: tl.constexpr):
    rows, columns = tl.program_id(0) * 128 + tl.arange(0, 128), tl.program_id(1) * 128 + tl.arange(0, 128)
    total = tl.zeros((128, 128), tl.float32)
    for start in range(0, n, 64):
        inner = start + tl.arange(0, 64)
        total += tl.dot(tl.load(a + rows[:, None] * n + inner), tl.load(b + inner[:, None] * n + columns))
    tl.store(c + rows[:, None] * n + columns, total.to(tl.float16))


@triton.jit
def iterate_map(values):
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    x = tl.load(values + at)
    for _ in range(400):
        x = 0.5 * x * (1 - x) + 0.1
    tl.store(values + at, x)


@triton.jit
def sum_pieces(source, target, count, size: tl.constexpr):
    total = tl.zeros((2048,), tl.float32)
    for index in range(count):
        start = (tl.program_id(0) * 37 + index) * 2048 % size
        total += tl.load(source + start + tl.arange(0, 2048), cache_modifier=".cg")
    tl.store(target + tl.program_id(0), tl.sum(total))


@triton.jit
def follow_links(links, ends):
    at = tl.program_id(0)
    for _ in range(300):
        at = tl.load(links + at)
    tl.store(ends + tl.program_id(0), at)


def convolution():
    images, filters = (normal(*shape, dtype=torch.half) for shape in ((128, 256, 28, 28), (256, 256, 3, 3)))
    return call(F.conv2d, *(x.to(memory_format=torch.channels_last) for x in (images, filters)), padding=1)


def chase():
    links = torch.randperm(1 << 26, device="cuda", dtype=torch.int32)
    return call(follow_links[(1024,)], links, torch.empty_like(links[:1024]))


def indices(below, count):
    return torch.randperm(below, device="cuda")[:count]


# These were chosen after the rules were fixed.
HELD_OUT = {
    "layer-norm": ("memory", lambda: call(F.layer_norm, normal(16384, 4096), (4096,))),
    "matrix-by-vector": ("memory", lambda: call(torch.mv, normal(16384, 8192), normal(8192))),
    "embedding": ("memory", lambda: call(F.embedding, indices(1 << 17, 1 << 15), normal(1 << 17, 1024))),
    "convolution": ("tensor", convolution),
    "fp64-product": ("tensor", lambda: call(torch.mm, *normal(2, 2048, 2048, dtype=torch.double))),
    "fp64-lgamma": ("arithmetic", lambda: call(torch.lgamma, normal(1 << 24, dtype=torch.double))),
    "softmax-of-one-row": ("small-grid", lambda: call(torch.softmax, normal(1, 1 << 20), 1)),
    "triton-product": (
        "tensor",
        lambda: call(product_tiles[(32, 32)], *normal(3, 4096, 4096, dtype=torch.half), 4096, num_warps=8),
    ),
    "triton-iterated-map": ("arithmetic", lambda: call(iterate_map[(4096,)], normal(1 << 22).sigmoid())),
    "triton-rereading-l2": ("cache", lambda: call(sum_pieces[(2048,)], normal(1 << 20), normal(2048), 64, 1 << 20)),
    "triton-one-program": ("small-grid", lambda: call(sum_pieces[(1,)], normal(1 << 20), normal(1), 500, 1 << 20)),
    "triton-linked-lists": ("latency", chase),
}


def run_known(seconds):
    for name, (bound, set_up) in (SETTLING | HELD_OUT).items():
        run = set_up()
        run()
        torch.cuda.synchronize()
        end_s, is_over = time.perf_counter() + seconds, False
        with torch.cuda.nvtx.range(f"known.{name}"):
            while not is_over:
                for _ in range(5):
                    run()
                torch.cuda.synchronize()
                is_over = time.perf_counter() > end_s
        print(json.dumps({"name": name, "bound": bound, "set": "settling" if name in SETTLING else "held out"}))


def train(steps, marked_step=None):
    layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True, device="cuda")
    model, batch = torch.nn.TransformerEncoder(layer, 4), normal(32, 512, 1024)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    for step in range(steps):
        if step == marked_step:
            torch.cuda.profiler.start()
        with torch.autocast("cuda", torch.bfloat16):
            model(batch).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
    torch.cuda.synchronize()


if __name__ == "__main__":
    torch.manual_seed(1)
    if sys.argv[1] == "training":
        train(40)
    elif sys.argv[1] == "one-step":
        train(3, marked_step=2)
    else:
        run_known(float(sys.argv[1]))
