"""Slow and fixed loops in PyTorch. See timing.py."""

import timing
import torch
from torch import nn


def network(width, layers, dtype=torch.float32):
    parts = [part for _ in range(layers) for part in (nn.Linear(width, width), nn.Tanh())]
    return nn.Sequential(*parts).to("cuda", dtype).requires_grad_(False)


def as_graph(step):
    captured, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        step()
    with torch.cuda.graph(captured, stream=side):
        step()
    return lambda: (captured.replay(), step)  # holding the step keeps the graph's tensors alive


def item():
    model = network(1024, 3, torch.bfloat16)
    batch = torch.randn(6144, 1024, device="cuda", dtype=torch.bfloat16)
    scores = []

    def slow():
        score = model(batch).amax()
        scores.append(score.item())  # item

    def fixed():
        score = model(batch).amax()
        scores.append(score)

    return slow, fixed


def pin():
    model = network(2048, 2, torch.bfloat16)
    pageable = torch.randn(4096, 2048, dtype=torch.bfloat16)
    pinned = pageable.pin_memory()

    def slow():
        batch = pageable.to("cuda")  # pin
        model(batch)

    def fixed():
        batch = pinned.to("cuda", non_blocking=True)
        model(batch)

    return slow, fixed


def graph():
    model = network(64, 4).requires_grad_(True)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    batch = torch.randn(32, 64, device="cuda")

    def slow():
        optimizer.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()  # graph
        optimizer.step()

    return slow, as_graph(slow)


def tf32():
    weights = torch.randn(3072, 3072, device="cuda") / 55
    batch = torch.randn(2048, 3072, device="cuda")

    def step(precision):
        torch.set_float32_matmul_precision(precision)
        product = batch @ weights  # tf32
        torch.set_float32_matmul_precision("highest")
        return product.softmax(1)

    return lambda: step("highest"), lambda: step("high")


def branch():
    model = network(512, 5, torch.float16)
    batch = torch.randn(32768, 512, device="cuda", dtype=torch.float16)

    def slow():
        output = model(batch)
        if output.isnan().any():  # branch
            output.zero_()

    def fixed():
        output = model(batch)
        return output.isnan().any()

    return slow, fixed


def features():
    model = network(1536, 3, torch.bfloat16)
    batch = torch.randn(4096, 1536, device="cuda", dtype=torch.bfloat16)
    pageable = torch.zeros(4096, 1536, dtype=torch.bfloat16)
    pinned = pageable.pin_memory()

    def slow():
        output = model(batch)
        pageable.copy_(output)  # features

    return slow, lambda: pinned.copy_(model(batch), non_blocking=True)


def serve():
    model = network(256, 12, torch.float16)
    batch = torch.randn(8, 256, device="cuda", dtype=torch.float16)

    def slow():
        return model(batch)  # serve

    return slow, as_graph(slow)


def attend():
    queries, keys = torch.randn(2, 16, 2048, 512, device="cuda")

    def step(precision):
        torch.set_float32_matmul_precision(precision)
        scores = queries @ keys.mT  # attend
        torch.set_float32_matmul_precision("highest")
        return scores.softmax(2)

    return lambda: step("highest"), lambda: step("high")


pairs = {item: 400, pin: 40, graph: 100, tf32: 80, branch: 200, features: 40, serve: 200, attend: 30}
timing.main(pairs, torch.cuda.synchronize, torch.cuda.nvtx.range_push, torch.cuda.nvtx.range_pop)
