"""The package with real frameworks on a real GPU. Those that are missing or broken are skipped."""

import functools
import itertools
import runpy
import signal
import time
import warnings

import gputime
from frameworks import needs
from on_gpu_base import OnGpu, spin


@needs("cupy")
class CuPy(OnGpu):
    def test_known_lengths_on_the_default_stream_and_on_the_current_one(self):
        import cupy

        for stream, length_us in itertools.product((cupy.cuda.Stream.null, cupy.cuda.Stream(False, True)), (5, 500)):
            with self.subTest(stream=stream, length_us=length_us), stream:
                timing = gputime.measure(spin(length_us))
                self.assert_trusted(timing)
                self.assertAlmostEqual(timing.net_us, length_us, delta=0.5 + 0.002 * length_us)

    def test_ab_tells_a_change_from_none(self):
        self.assertEqual(gputime.ab(spin(200), spin(200)).verdict, "same")
        change = gputime.ab(spin(200), spin(196))
        self.assertEqual((change.verdict, change.clock), ("faster", "loop"))
        self.assertAlmostEqual(change.ratio, 0.98, delta=0.002)

    def test_do_bench_gives_milliseconds(self):
        self.assert_near(gputime.do_bench(spin(500), warmup=1, rep=10), 0.5, 0.02)

    def test_the_example(self):
        runpy.run_path("examples/cupy_sort.py")


@needs("torch")
class PyTorch(OnGpu):
    @classmethod
    def setUpClass(cls):
        global torch
        import torch

        cls.x = torch.randn(1 << 26, device="cuda")
        cls.y = torch.empty_like(cls.x)
        cls.true_us = gputime.measure(functools.partial(torch.sin, cls.x, out=cls.y)).gated_us

    def test_a_profile_says_what_bounds_a_kernel_and_that_it_moves_too_much(self):
        profile = gputime.measure(lambda: self.x[::8].sum(), bytes=1 << 25, profile=True).profile
        if any("There are no counters" in warning for warning in profile.warnings):
            self.skipTest("the counters are not allowed here")
        self.assertEqual(profile.kernels[0].bound, "memory")
        self.assert_near(profile.kernels[0].memory_bytes, 1 << 28, 0.05)
        self.assertRegex(str(profile), r"moves (7\.[6-9]|8\.[0-4]) times the bytes that it needs")

    def test_a_profile_says_whose_one_calls_time_is_and_leaves_no_cost_behind(self):
        model = torch.nn.Sequential(torch.nn.Linear(2048, 2048), torch.nn.Tanh()).cuda()
        batch, small = torch.randn(4096, 2048, device="cuda"), torch.ones(8, device="cuda")
        before = gputime.measure(small.sin_)
        for _ in range(2):
            timing = gputime.measure(lambda: model(batch).sum().backward(), before=model.zero_grad, profile=True)
            profile = timing.profile
            self.assertEqual({row.name for row in profile.operators[:2]}, {"aten::addmm", "aten::mm"})
            self.assertEqual((profile.operators[0].calls, profile.modules[0].name), (1, "Sequential.0"))
            self.assertEqual([row.name for row in profile.phases[:2]], ["forward", "backward"])
            self.assert_near(sum(row.gpu_us for row in profile.kernels), timing.gated_us, 0.1)
            self.assertIn("aten::addmm", repr(timing))
        self.assert_near(gputime.measure(small.sin_).gated_us, before.gated_us, 0.1)

    def work(self):
        return torch.sin(self.x, out=self.y)

    def test_the_current_stream_is_followed_and_another_can_be_named(self):
        stream = torch.cuda.Stream()

        def on_that_stream():
            with torch.cuda.stream(stream):
                self.work()

        with torch.cuda.stream(stream):
            followed = gputime.measure(self.work)
        for timing in (followed, gputime.measure(on_that_stream, stream=stream)):
            self.assert_trusted(timing)
            self.assert_near(timing.gated_us, self.true_us, 0.03)
        self.assert_near(self.assert_doubted("escaped-stream", on_that_stream).gated_us, self.true_us, 0.05)

    def test_a_stream_that_rejoins_is_fair(self):
        side = torch.cuda.Stream()

        def forked():
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                self.work()
            torch.cuda.current_stream().wait_stream(side)

        self.assert_trusted(gputime.measure(forked))

    def test_skipped_calls(self):
        self.assert_doubted("reused-output", lambda: self.y[0].isnan() and self.work(), output=self.y)

    def test_uneven_calls(self):
        calls, small = itertools.count(), torch.zeros(1, device="cuda")
        self.assert_doubted("uneven-calls", lambda: small.zero_() if next(calls) % 5 else self.work())

    def test_a_rate_above_the_peak(self):
        self.assert_doubted("above-peak", self.work, bytes=20 * self.x.nbytes)
        timing = gputime.measure(self.work, bytes=2 * self.x.nbytes, output=self.y, check=lambda y: y.isfinite().all())
        self.assert_trusted(timing)
        self.assertRegex(str(timing), r"\d\d% of the memory's peak")

    def test_a_small_kernel_is_bound_by_the_host(self):
        small = torch.zeros(8, device="cuda")
        timing = gputime.measure(lambda: torch.nn.functional.normalize(small, dim=0))
        self.assert_trusted(timing)
        self.assertIn("bound by the host", str(timing))

    def test_an_exception_or_ctrl_c_behind_the_gate_opens_it(self):
        def work_or(mishap):
            time.sleep(0.001)
            return self.work() if torch.cuda.current_stream().query() else mishap()

        interrupt = functools.partial(signal.raise_signal, signal.SIGINT)
        for mishap, kind in ((lambda: 1 / 0, ZeroDivisionError), (interrupt, KeyboardInterrupt)):
            torch.cuda.synchronize()
            with self.assertRaises(kind):
                gputime.measure(functools.partial(work_or, mishap))
            start_s = time.perf_counter()
            torch.cuda.synchronize()
            self.assertLess(time.perf_counter() - start_s, 0.005)  # a gate that is left shut lasts over 10 ms
        self.assert_near(gputime.measure(self.work).gated_us, self.true_us, 0.03)

    def test_a_backward_pass_and_a_graph(self):
        weights = torch.randn(1024, 1024, device="cuda", requires_grad=True)
        loss = (weights @ weights).square().sum()
        with warnings.catch_warnings():
            warnings.simplefilter("error", gputime.DoubtWarning)
            times_ms = gputime.do_bench(lambda: loss.backward(retain_graph=True), 1, 10, [weights], (0.5, 0.2, 0.8))
        self.assertTrue(0.005 < times_ms[1] <= times_ms[0] <= times_ms[2], times_ms)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self.work()
        self.assert_near(gputime.measure(graph.replay).gated_us, self.true_us, 0.05)

    def test_the_example(self):
        runpy.run_path("examples/pytorch_matmul.py")

    @needs("triton")
    def test_the_example_that_tunes_a_triton_kernel(self):
        timing = runpy.run_path("examples/triton_autotune.py")["timing"]
        self.assert_trusted(timing)
        self.assert_near(timing.gated_us, self.true_us, 0.25)  # it moves the same bytes


@needs("jax")
class Jax(OnGpu):
    def test_a_jitted_function_is_timed_to_its_end_and_without_its_compilation(self):
        import jax

        x = jax.numpy.ones(1 << 26)
        timing = gputime.measure(functools.partial(jax.jit(jax.numpy.sin), x), bytes=2 * x.nbytes)
        self.assertEqual(timing.doubts, {})
        self.assertGreater(timing.bytes_per_s, 0.5 * timing.result["machine"]["peak_memory_bytes_per_s"])
        self.assertGreater(timing.wall_us, timing.net_us)


@needs("numba")
class Numba(OnGpu):
    def test_a_kernel_takes_as_long_on_any_stream(self):
        from numba import cuda

        @cuda.jit
        def fill(values):
            values[cuda.grid(1)] = 1

        values, stream = cuda.device_array(1 << 26, "float32"), cuda.stream()
        plain = gputime.measure(lambda: fill[1 << 18, 256](values), output=values)
        named = gputime.measure(lambda: fill[1 << 18, 256, stream](values), stream=stream)
        self.assert_trusted(plain)
        self.assert_trusted(named)
        self.assertGreater(plain.net_us, 1e6 * values.nbytes / plain.result["machine"]["peak_memory_bytes_per_s"] / 2)
        self.assert_near(named.gated_us, plain.gated_us, 0.05)
