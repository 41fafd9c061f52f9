"""Slow and fixed loops in CuPy. See timing.py."""

import cupy
import cupyx
import numpy
import timing


def residual():
    field, source = cupy.zeros(1 << 22, "f"), cupy.ones(1 << 22, "f")
    changes = []

    def relax():
        change = (source - field) * 0.01
        field[...] += change
        return change.max()

    def slow():
        change = relax()
        changes.append(float(change))  # residual

    return slow, lambda: changes.append(relax())


def pool():
    values = cupy.ones(1 << 23, "f")

    def slow():
        with cupy.cuda.using_allocator(None):
            cupy.sqrt(values)  # pool

    return slow, lambda: cupy.sqrt(values)


def rows():
    table = numpy.ones((64, 512), "f")
    on_gpu = cupy.asarray(table)
    pieces = list(zip(on_gpu, table, strict=True))

    def slow():
        for piece, row in pieces:
            piece.set(row)  # rows
        cupy.exp(on_gpu)

    def fixed():
        on_gpu.set(table)
        cupy.exp(on_gpu)

    return slow, fixed


def download():
    image = cupy.ones((2048, 2048), "f")
    pageable, pinned = numpy.ones(image.shape, "f"), cupyx.empty_pinned(image.shape, "f")

    def slow():
        brighter = image * 2
        brighter.get(out=pageable)  # download

    def fixed():
        brighter = image * 2
        brighter.get(out=pinned)

    return slow, fixed


def frames():
    pageable = numpy.ones((1080, 1920, 3), "f")
    pinned, on_gpu = cupyx.empty_like_pinned(pageable), cupy.asarray(pageable)
    pinned[...] = pageable

    def slow():
        on_gpu.set(pageable)  # frames
        cupy.tanh(on_gpu)

    def fixed():
        on_gpu.set(pinned)
        cupy.tanh(on_gpu)

    return slow, fixed


def scratch():
    left, right = cupy.ones((2, 1 << 21), "f")

    def slow():
        with cupy.cuda.using_allocator(None):
            cupy.hypot(left + 1, right * 2)  # scratch

    return slow, lambda: cupy.hypot(left + 1, right * 2)


def sweeps():
    left, right = cupy.ones((2, 1 << 14), "f")

    def slow():
        for _ in range(20):
            cupy.maximum(left, right, out=left)  # sweeps

    slow()
    cupy.cuda.runtime.deviceSynchronize()
    with cupy.cuda.Stream(non_blocking=True) as side:
        side.begin_capture()
        slow()
        captured = side.end_capture()
    return slow, lambda: (captured.launch(), left, right)


pairs = {residual: 600, pool: 100, rows: 100, download: 40, frames: 40, scratch: 100, sweeps: 200}
timing.main(pairs, cupy.cuda.runtime.deviceSynchronize, cupy.cuda.nvtx.RangePush, cupy.cuda.nvtx.RangePop)
