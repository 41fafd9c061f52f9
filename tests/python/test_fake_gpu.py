"""Frameworks' streams and devices, and how a result reads."""

import ctypes
import dataclasses
import math
import os
import subprocess
import sys
import unittest
import warnings
from types import SimpleNamespace
from unittest import mock

import gputime
from fake_gpu import runtime, spin, spin_on
from gputime import _library

LEGACY_STREAM, TORCH_STREAM, CUPY_STREAM = 1, 0x10000, 0x20000


def work(result=None):
    """125 µs behind the gate."""
    spin(121.9)
    return result


class Tensor:
    def __init__(self, index=0):
        self.is_cuda, self.device, self.grad = index is not None, SimpleNamespace(index=index), "old"


class CupyArray:
    device = SimpleNamespace(id=0)


class JaxArray:
    def __init__(self, platform="gpu"):
        self.devices = lambda: [SimpleNamespace(platform=platform, local_hardware_id=0)]


def torch(stream):
    cuda = SimpleNamespace(is_initialized=lambda: True, current_stream=lambda _: SimpleNamespace(cuda_stream=stream))
    return {"torch": SimpleNamespace(Tensor=Tensor, cuda=cuda)}


def cupy(stream):
    cuda = SimpleNamespace(is_available=lambda: True, get_current_stream=lambda _: SimpleNamespace(ptr=stream))
    return {"cupy": SimpleNamespace(ndarray=CupyArray, cuda=cuda)}


def jax(wait=None):
    return {"jax": SimpleNamespace(Array=JaxArray, block_until_ready=wait)}


def timed_stream(modules, result=None, **details):
    seen = []
    with mock.patch.dict(sys.modules, modules), warnings.catch_warnings():
        warnings.simplefilter("ignore", gputime.DoubtWarning)  # the work is on the default stream
        gputime.measure(lambda: work(result), check=lambda _: seen.append(runtime.gt_stream()), **details)
    return seen[0]


class Frameworks(unittest.TestCase):
    def test_the_stream_is_the_current_one_of_whoever_made_the_result(self):
        own, both = timed_stream({}), torch(TORCH_STREAM) | cupy(CUPY_STREAM) | jax()
        self.assertNotIn(own, (None, LEGACY_STREAM))
        for modules, result, stream in (
            (both, Tensor(), TORCH_STREAM),
            (both, {"loss": (None, CupyArray())}, CUPY_STREAM),
            (both, JaxArray(), own),
            (torch(0) | cupy(CUPY_STREAM), Tensor(), LEGACY_STREAM),
            (torch(0), None, LEGACY_STREAM),
            (torch(0) | cupy(CUPY_STREAM), None, CUPY_STREAM),
            (torch(TORCH_STREAM) | cupy(0), 3.0, TORCH_STREAM),
        ):
            with self.subTest(modules=list(modules), result=result):
                self.assertEqual(timed_stream(modules, result), stream)

    def test_a_given_stream_wins(self):
        for stream in (
            0x30000,
            SimpleNamespace(__cuda_stream__=lambda: (0, 0x30000)),
            SimpleNamespace(cuda_stream=0x30000),
            SimpleNamespace(ptr=0x30000),
            SimpleNamespace(handle=ctypes.c_void_p(0x30000)),
        ):
            self.assertEqual(timed_stream(torch(TORCH_STREAM), Tensor(), stream=stream), 0x30000)
        self.assertEqual(timed_stream(torch(TORCH_STREAM), stream=0), LEGACY_STREAM)

    def test_the_gpu_is_the_one_that_holds_the_result(self):
        with mock.patch.dict(sys.modules, torch(0)):
            self.assertIn("Fake 2", str(gputime.measure(lambda: spin_on(2, 20) or Tensor(2))))
            self.assertIn("Fake 0", str(gputime.measure(work)))
            with self.assertRaisesRegex(ValueError, "on one GPU"):
                gputime.ab(lambda: Tensor(1), lambda: Tensor(2))
            with self.assertRaisesRegex(gputime.Error, "no device 3"):
                gputime.measure(work, device=3)
            with self.assertRaisesRegex(ValueError, "would time the launch alone"):
                gputime.measure(Tensor, gpu=False)

    def test_jax_on_the_host_is_waited_for(self):
        wait = mock.Mock()
        with mock.patch.dict(sys.modules, jax(wait)):
            timing = gputime.measure(lambda: JaxArray("cpu"), gpu=False)
        self.assertGreater(wait.call_count, len(timing.samples["wall"]))


class DoBench(unittest.TestCase):
    def test_it_returns_what_tritons_does(self):
        for mode in ("min", "max", "mean", "median"):
            self.assertAlmostEqual(gputime.do_bench(work, 1, 1, return_mode=mode), 0.125, places=4)
        self.assertEqual({round(ms, 4) for ms in gputime.do_bench(work, 1, 1, return_mode="all")}, {0.125})
        self.assertEqual([round(ms, 4) for ms in gputime.do_bench(work, 1, 1, quantiles=(0.5, 0.2, 0.8))], [0.125] * 3)
        self.assertAlmostEqual(gputime.do_bench(work, warmup=0, rep=0, quantiles=[0.5]), 0.125, places=4)

    def test_the_fast_flush_of_triton_3_1_is_taken_by_name_and_by_place(self):
        self.assertAlmostEqual(gputime.do_bench(work, 1, 1, fast_flush=False), 0.125, places=4)
        self.assertIsInstance(gputime.do_bench(work, 1, 1, None, None, True, "all"), list)

    def test_gradients_are_dropped_before_each_call(self):
        weights, found = Tensor(), set()

        def backward():
            found.add(weights.grad)
            weights.grad = work("new")

        gputime.do_bench(backward, 1, 1, [weights])
        self.assertEqual(found, {None})

    def test_without_a_gate_it_takes_events(self):
        with mock.patch.dict(os.environ, CUDA_LAUNCH_BLOCKING="1"):
            self.assertTrue(math.isnan(gputime.measure(work).gated_us))
            self.assertGreaterEqual(gputime.do_bench(work, 1, 1, return_mode="min"), 0.1249)

    def test_bad_arguments_are_named(self):
        for details in ({"return_mode": "mode"}, {"quantiles": [50]}, {"rep": -1}):
            with self.assertRaisesRegex(ValueError, f"{next(iter(details))}="):
                gputime.do_bench(work, **details)


class Explanations(unittest.TestCase):
    def test_rates_and_their_shares(self):
        timing = gputime.measure(work, flops=125e3, bytes=125e3, limit="fp32")
        timing.result["machine"].update(peak_fp32_flops=4e9, peak_memory_bytes_per_s=2e9)
        self.assertIn("1.00 GFLOP/s by `gated`: 25% of the FP32 peak.", str(timing))
        self.assertIn("1.00 GB/s by `gated`: 50% of the memory's peak.", str(timing))

    def test_a_share_is_of_the_named_types_peak_or_absent(self):
        for limit, gpu, ending in (
            ("bf16", "NVIDIA H200", ": 50% of the BF16 peak."),
            ("fp8", "NVIDIA H200", ": 25% of the FP8 peak."),
            ("bf16", "A card that nobody knows", "."),
            (None, "NVIDIA H200", ". Name its type"),
        ):
            timing = gputime.measure(work, flops=125e3, limit=limit)
            timing.result["machine"].update(gpu=gpu, peak_fp32_flops=67e12)
            timing.result["cases"][0]["flops"] = 125 * 495e6
            self.assertIn(f"495 TFLOP/s by `gated`{ending}", str(timing))

    def test_a_rate_above_the_peak_is_a_doubt_that_names_pythons_keywords(self):
        with self.assertWarnsRegex(gputime.DoubtWarning, "above-peak.*flops= and bytes= in Python"):
            gputime.measure(work, flops=1e18)

    def test_a_notebook_gets_a_table_in_which_text_stays_text(self):
        page = dataclasses.replace(gputime.measure(work), note="<b>&")._repr_html_()
        self.assertRegex(page, "<table>.*>gated</td><td[^>]*>125 µs<")
        self.assertIn("&lt;b&gt;&amp;", page)


class Header(unittest.TestCase):
    def test_the_structs_and_constants_are_the_headers(self):
        constants = (
            "CPU",
            "FLUSH_L2",
            "PROFILE",
            "SUSTAINED",
            "GATED_ONLY",
            "MEASURED",
            "NO_GPU_FOUND",
            "OUTPUT_UNWRITTEN",
        )
        facts = [f"GT_{name} == {getattr(_library, name)}" for name in constants]
        facts += [f"GT_{(name or 'no').upper()}_LIMIT == {value}" for value, name in enumerate(_library.LIMITS)]
        for tag in (
            "work",
            "buffer",
            "interpreter",
            "task",
            "timing",
            "ratio",
            "turns",
            "script_case",
            "list",
            "script",
        ):
            mirror = getattr(_library, tag.title().replace("_", ""))
            facts.append(f"sizeof(struct gt_{tag}) == {ctypes.sizeof(mirror)}")
            facts += [
                f"offsetof(struct gt_{tag}, {name}) == {getattr(mirror, name).offset}" for name, _ in mirror._fields_
            ]
        source = '#include "gputime.h"\n' + "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
        subprocess.run(["gcc", "-fsyntax-only", "-Icommon", "-xc", "-"], input=source, text=True, check=True)

    def test_the_version_is_the_librarys(self):
        self.assertIn(f" {gputime.__version__}", subprocess.check_output(["gputime", "--version"], text=True))
