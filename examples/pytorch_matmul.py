"""Times a matrix product, and asks whether another way to write it is faster."""

import torch

import gputime

n = 4096
a, b = torch.randn(2, n, n, device="cuda", dtype=torch.bfloat16)
print(gputime.measure(lambda: a @ b, flush_l2=True, flops=2 * n**3, limit="bf16"))
print(gputime.ab(lambda: (a @ b).relu(), lambda: (a @ b).relu_()))
