"""What measure(profile=True) makes of its two traces. Both are here one trace of an H100, with four calls."""

import copy
import json
import lzma
import math
import subprocess
import tempfile
import unittest
from pathlib import Path

import gputime
from gputime._library import find_file
from gputime._profile import combine


def row_of(process, name):
    return next(row for row in process["gpus"][0]["table"] if row["method"] == name)


class Counters(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            trace, report = Path(folder, "bounds.trace"), Path(folder, "profile.json")
            trace.write_bytes(lzma.decompress((Path(__file__).parents[1] / "data/traces/bounds.trace.xz").read_bytes()))
            command = [find_file("bin/gputime"), "profile", "--whole", "--load", trace, "--json", report]
            subprocess.run(command, check=True, capture_output=True)
            cls.counted = json.loads(report.read_bytes())["processes"][0]

    def one_call_of(self, *names):
        timed = copy.deepcopy(self.counted)
        timed["gpus"][0]["table"] = [{**row_of(timed, name), "calls": 1} for name in names]
        return timed

    def test_it_prints_the_bound_the_waste_and_the_room(self):
        task = gputime.Task(print, bytes=2**25)
        text = str(combine(task, self.one_call_of("memory_strided"), self.counted, 4))
        self.assertIn("memory_strided has the bound `memory`, moves 274 MB and reaches 92% of the memory's rate", text)
        self.assertIn("The call moves 8.2 times the bytes that it needs.", text)
        text = str(combine(task, self.one_call_of("latency_chase"), self.counted, 4))
        self.assertIn("At 90% it would take 17.7 µs in place of 79.5 µs.", text)

    def test_a_kernel_without_bytes_still_has_its_bound(self):
        counted = copy.deepcopy(self.counted)
        row_of(counted, "memory_strided")["memory_bytes"] = None
        text = str(combine(gputime.Task(print, bytes=2**25), self.one_call_of("memory_strided"), counted, 4))
        self.assertIn("memory_strided has the bound `memory` and reaches 92% of the memory's rate", text)
        self.assertNotIn("moves", text)

    def test_a_kernel_that_before_launches_too_gets_no_figures(self):
        counted = copy.deepcopy(self.counted)
        row_of(counted, "memory_copy")["calls"] += 3
        timed = self.one_call_of("memory_copy", "memory_strided")
        profile = combine(gputime.Task(print, before=print), timed, counted, 4)
        self.assertEqual([math.isnan(kernel.memory_bytes) for kernel in profile.kernels], [True, False])
        self.assertEqual(profile.room, "")
