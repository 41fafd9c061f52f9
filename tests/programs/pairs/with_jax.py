"""Slow and fixed loops in JAX, which borrows NVTX from CuPy. See timing.py."""

import jax
import numpy
import timing
from cupy.cuda import nvtx

latest = {}


@jax.jit
def descend(weights, batch):
    loss, slope = jax.value_and_grad(lambda w: jax.numpy.square(jax.numpy.sin(batch @ w)).mean())(weights)
    return weights - 0.01 * slope, loss


def start():
    latest["weights"] = jax.device_put(numpy.eye(1536, dtype="f"))
    on_host = numpy.random.default_rng(1).random((1536, 1536), "f")
    return on_host, jax.device_put(on_host)


def loss():
    _, batch = start()

    def slow():
        latest["weights"], latest["loss"] = descend(latest["weights"], batch)
        latest["loss"] = float(latest["loss"])  # loss

    def fixed():
        latest["weights"], latest["loss"] = descend(latest["weights"], batch)

    return slow, fixed


def upload():
    on_host, batch = start()

    def slow():
        latest["weights"], latest["loss"] = descend(latest["weights"], on_host)  # upload

    def fixed():
        latest["weights"], latest["loss"] = descend(latest["weights"], batch)

    return slow, fixed


def converged():
    field = jax.device_put(numpy.ones((4096, 4096), "f"))

    @jax.jit
    def smooth(old):
        new = (jax.numpy.roll(old, 1, 0) + jax.numpy.roll(old, 1, 1)) / 2
        return new, jax.numpy.abs(new - old).max() > 1

    def slow():
        latest["field"], moved = smooth(latest.get("field", field))
        latest["moved"] = bool(moved)  # converged

    def fixed():
        latest["field"], latest["moved"] = smooth(latest.get("field", field))

    return slow, fixed


pairs = {loss: 200, upload: 80, converged: 300}
timing.main(pairs, lambda: jax.block_until_ready(latest), nvtx.RangePush, nvtx.RangePop)
