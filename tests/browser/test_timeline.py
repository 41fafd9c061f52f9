"""The page of `gputime profile --html` in headless Chromium, worked by mouse, keys and touch as a reader would.

The tests look only at what is on the screen. The made-up traces are in torch.profiler's format, so that each bar's
name, times, operator and line are known.
"""

import json
import lzma
import os
import re
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

from chromium import Chromium

ROOT = Path(__file__).resolve().parents[2]
GPUTIME = Path(os.environ.get("GT_BUILD", ROOT / "build")) / "bin/gputime"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740, "touch": True}
UNITS_US = {"ns": 1e-3, "µs": 1, "ms": 1e3, "s": 1e6}
MARKUP = "</script></div><img src=x onerror=alert(1)>\"'&amp;$"

READ_FACTS = """(() => {
    const facts = document.querySelector('.facts.told');
    return facts && Object.fromEntries([['name', facts.querySelector('b').textContent],
        ...[...facts.querySelectorAll('dt')].map(label => [label.textContent, label.nextSibling.textContent])]);
})()"""

UNEXPLAINED_COLUMNS = """[...document.querySelectorAll('th')].filter(title => {
    const terms = [...title.closest('.table').nextElementSibling.querySelectorAll('b')];
    return !terms.some(term => term.textContent === `${title.textContent}:`);
}).map(title => title.textContent)"""

INSPECT_ROOFLINE = f"""(() => {{
    const all = (root, selector) => [...root.querySelectorAll(selector)], isShown = () => true;
    {(ROOT / "tests/browser/charts.js").read_text()}
    const chart = document.querySelector('svg[aria-label*=roofline]');
    return [all(chart, 'text.value').map(text => text.textContent), [...inspectChart(chart, {{smallestPx: 8}})]];
}})()"""

# Presses "next" until the first bar comes round again. A bar is reached if it is then in view and wide enough to see,
# and if pointing at its middle tells of the same bar, so that no other lies over it.
WALK = f"""(() => {{
    const svg = document.querySelector('.timeline > svg'), read = () => {READ_FACTS}, bars = [];
    for (;;) {{
        document.querySelector('button[value=next]').click();
        const facts = read(), frame = svg.getBoundingClientRect();
        const box = svg.querySelector('.picked').getBoundingClientRect();
        if (JSON.stringify(facts) === JSON.stringify(bars[0]?.facts)) return bars;
        const left = Math.max(box.left, frame.left), right = Math.min(box.right, frame.right);
        const middle = {{clientX: (left + right) / 2, clientY: box.top + box.height / 2}};
        svg.dispatchEvent(new PointerEvent('pointermove', middle));
        bars.push({{facts, isReached: right - left > 3 && JSON.stringify(read()) === JSON.stringify(facts)}});
    }}
}})()"""


def microseconds(text):
    number, unit = text.split()
    return float(number) * UNITS_US[unit]


def made_up_trace(kernels, gap_us=20, steps=1, pause_us=lambda step: 0, streams=1, name="kernel", kernel_us=2):
    """Steps of so many kernels. Kernel N is launched by the operator op_N, from line N + 1."""
    events, now = [], 1000

    def add(category, name, start, length, pid=77, tid=77, **args):
        times = {"ph": "X", "ts": start, "dur": length}
        events.append({"cat": category, "name": name, "pid": pid, "tid": tid, "args": args, **times})

    for step in range(steps):
        begun = now
        for number in range(kernels):
            add("python_function", f"{name}.py({number + 1}): layer", now, 9)
            add("cpu_op", f"op_{number} {name}", now + 1, 7, **{"Input Dims": [[number, 8]], "Input type": [name]})
            link = {"correlation": len(events), "grid": [999, 1, 1], "block": [256, 1, 1]}
            add("cuda_runtime", "cudaLaunchKernel", now + 2, 5, **link)
            add("kernel", f"{name}_{number}", now + 8, kernel_us, pid=0, tid=7 + number % streams, **link)
            now += gap_us
        now += pause_us(step)
        add("user_annotation", f"ProfilerStep#{step}", begun, now - begun)
    add("user_annotation", name, 1000, now - 1000)
    return {"traceEvents": events}


class TimelineTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Chromium()
        cls.addClassCleanup(cls.browser.close)
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)

    def tearDown(self):
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown") + self.browser.seen("Log.entryAdded"), [])
        self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1, "it fetched something")

    def open(self, trace, *options, screen=DESKTOP, scripts=True):
        if isinstance(trace, dict):
            (self.folder / "trace.json").write_text(json.dumps(trace))
            trace = self.folder / "trace.json"
        page, profile = self.folder / "page.html", self.folder / "profile.json"
        command = [GPUTIME, "profile", "--load", trace, "--overwrite", "--html", page, "--json", profile, *options]
        subprocess.run(command, check=True, capture_output=True)
        self.profile = json.loads(profile.read_text())["processes"][0]["gpus"][0]
        self.browser.open(page, **screen, scripts=scripts)

    def recorded(self, name):
        with tarfile.open(ROOT / "tests/data/traces/h100.tar.gz") as archive:
            (self.folder / name).mkdir(exist_ok=True)
            for member in archive:
                if member.isfile() and member.name.startswith(f"./{name}/"):
                    (self.folder / member.name).write_bytes(archive.extractfile(member).read())
        return self.folder / name

    def text(self, selector):
        return self.browser.value(f"document.querySelector('{selector}').innerText")

    def box(self, selector):
        return self.browser.value(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")

    def middle(self, selector):
        box = self.box(selector)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def place(self, share):
        """Scrolls to the timeline, and gives the point of its last row that lies this far across."""
        self.browser.value("document.querySelector('.timeline').scrollIntoView()")
        box = self.box(".timeline > svg")
        return box["x"] + share * box["width"], box["bottom"] - 12

    def view_us(self):
        """The start and the length of what is in view, read off the axis."""
        ticks = self.browser.value(
            "[...document.querySelectorAll('.tick')].map(tick => [tick.getAttribute('x') - 3, tick.textContent])"
        )
        (left, first), (right, last) = [
            (x, 0 if text == "0" else microseconds(text)) for x, text in (ticks[0], ticks[-1])
        ]
        us_per_px = (last - first) / (right - left)
        return first - left * us_per_px, us_per_px * self.box(".timeline > svg")["width"]

    def assert_view(self, start_us, length_us):
        for seen, expected in zip(self.view_us(), (start_us, length_us), strict=True):
            self.assertAlmostEqual(seen, expected, delta=0.01 * length_us)

    def facts(self):
        return self.browser.value(READ_FACTS)

    def walk(self):
        bars = self.browser.value(WALK)
        self.assertEqual([bar["facts"] for bar in bars if not bar["isReached"]], [])
        return [bar["facts"] for bar in bars]

    def assert_tells_of_kernel(self, facts, number, name="kernel"):
        self.assertEqual(facts["name"], f"{name}_{number}")
        self.assertEqual(facts["operator"], f"op_{number} {name}")
        self.assertEqual(facts["line"], f"{name}.py:{number + 1} in layer")
        self.assertEqual(facts["input shapes"], f"[[{number}, 8]]")

    def assert_is_as_busy_as_the_budget(self):
        budget = self.profile["budget"]
        percent = float(re.search(r"works for <?([\d.]+)%", self.text(".in-view"))[1])
        self.assertAlmostEqual(percent, 100 * (budget["kernels_us"] + budget["copies_us"]) / budget["wall_us"], delta=5)

    def test_the_mouse_zooms_pans_and_points(self):
        self.open(made_up_trace(200))
        start, length = self.view_us()
        x, y = self.place(0.25)
        self.browser.wheel(x, y, down=-200)
        self.assert_view(start + length / 8, length / 2)
        self.browser.drag(x, y, self.place(0.05)[0])
        self.assert_view(start + 0.225 * length, length / 2)
        self.browser.mouse("Moved", 1, 1)
        self.assertIsNone(self.facts(), "a drag picked a bar")
        self.browser.wheel(x, y, across=self.place(0.35)[0] - x)
        self.assert_view(start + 0.275 * length, length / 2)
        self.browser.click(*self.middle("button[value=reset]"))
        self.assert_view(start, length)
        self.browser.click(*self.middle("button[value=in]"))
        self.assert_view(start + length / 4, length / 2)
        self.browser.click(*self.middle("button[value=out]"))

        self.browser.mouse("Moved", x, y)
        self.browser.settle()
        self.assert_tells_of_kernel(self.facts(), 50)
        self.browser.click(x, y, count=2)
        self.assertLess(self.view_us()[1], 4)
        self.assertIn("kernel_50", self.browser.value("document.querySelector('.timeline > svg').textContent"))
        self.browser.mouse("Moved", 1, 1)
        self.assert_tells_of_kernel(self.facts(), 50)

    def test_the_wheel_scrolls_the_page_once_all_is_in_view(self):
        self.open(made_up_trace(200))
        x, y = self.place(0.5)
        top = self.browser.value("scrollY")
        self.browser.wheel(x, y, down=-100)
        self.browser.wheel(x, y, down=100)
        self.assertEqual(self.browser.value("scrollY"), top)
        self.browser.mouse("Moved", x + 50, y)
        self.browser.wheel(x + 50, y, down=100)
        self.browser.value(f"new Promise(done => scrollY > {top} ? done() : onscroll = done)")

    def test_the_keys_alone_zoom_pan_and_pick(self):
        self.open(made_up_trace(200))
        start, length = self.view_us()
        for _ in range(9):
            if self.browser.value("document.activeElement.localName") != "svg":
                self.browser.ask("Input.dispatchKeyEvent", type="keyDown", key="Tab", windowsVirtualKeyCode=9)
        self.browser.press("+", "w")
        self.assert_view(start + 0.375 * length, length / 4)
        self.browser.press("ArrowRight", "d", "ArrowLeft")
        self.assert_view(start + 0.425 * length, length / 4)
        self.browser.press("-")
        self.assert_view(start + 0.3 * length, length / 2)
        self.browser.press("0")
        self.assert_view(start, length)
        self.browser.press(*["ArrowDown"] * 9)
        number = int(self.facts()["name"].split("_")[1])
        self.browser.press("n", "n", "p", "Enter")
        self.assert_tells_of_kernel(self.facts(), number + 1)
        self.assertLess(self.view_us()[1], 4)
        self.browser.press("ArrowUp")
        self.assertEqual(self.facts()["name"], f"op_{number + 1} kernel")
        self.browser.press("Escape")
        self.assertIsNone(self.facts())

    def test_fingers_zoom_pan_and_tap_on_a_phone(self):
        self.open(made_up_trace(200), screen=PHONE)
        start, length = self.view_us()
        self.browser.touch(*[[self.place(0.5 - apart), self.place(0.5 + apart)] for apart in (0.1, 0.2, 0.3, 0.4)])
        self.assert_view(start + 0.375 * length, length / 4)
        self.assertEqual(self.browser.value("visualViewport.scale"), 1)
        self.browser.touch(*[[self.place(share)] for share in (0.8, 0.6, 0.4)])
        self.assert_view(start + 0.475 * length, length / 4)
        self.browser.touch([self.place(0.51)])
        self.assert_tells_of_kernel(self.facts(), 120)
        self.assertLessEqual(self.box(".facts")["bottom"], PHONE["height"])
        self.browser.touch([self.middle("button[value=next]")])
        self.assert_tells_of_kernel(self.facts(), 121)

        (x, y), top = self.place(0.5), self.browser.value("scrollY")
        self.browser.touch(*[[(x, y - up)] for up in (0, 30, 60, 90)])
        self.assertGreater(self.browser.value("scrollY"), top, "a finger cannot scroll past the timeline")

    def test_every_bar_is_reached_and_tells_its_name_times_operator_and_line(self):
        # These kernels overlap: eight streams share one lane.
        for screen, streams in ((DESKTOP, 1), (PHONE, 8)):
            self.open(made_up_trace(40, streams=streams, kernel_us=15 * streams), screen=screen)
            bars = self.walk()
            kernels = {bar["name"]: bar for bar in bars if bar["name"].startswith("kernel_")}
            for number in range(40):
                kernel, start_us = kernels[f"kernel_{number}"], microseconds(kernels["kernel_0"]["from"]) + 20 * number
                self.assert_tells_of_kernel(kernel, number)
                times_us = [microseconds(kernel[time]) for time in ("from", "takes", "to")]
                self.assertEqual(times_us, [start_us, 15 * streams, start_us + 15 * streams])
                self.assertEqual(kernel["queued"], "6 µs earlier")
            self.assertEqual(sum(bar["name"] == "cudaLaunchKernel" and "line" in bar for bar in bars), 40)
            self.assertEqual(sum(bar["name"].startswith("op_") for bar in bars), 2 * 40)

    def test_every_bar_of_a_recorded_loop_is_reached(self):
        self.open(self.recorded("torch"), "--range", "tf32/slow")
        self.assert_is_as_busy_as_the_budget()
        bars = self.walk()
        for row in self.profile["table"]:
            if row["kind"] == "kernel":
                told = [bar for bar in bars if bar["name"] == row["method"] and "with_torch.py:" in bar["line"]]
                self.assertEqual(len(told), row["calls"])

    def test_a_step_of_thousands_of_kernels_is_whole_and_looks_as_idle_as_it_is(self):
        self.open(made_up_trace(5000))
        self.assert_is_as_busy_as_the_budget()
        heights = self.browser.value(
            "[...document.querySelectorAll('.thin')].slice(-2).map(path => path.getBBox().height)"
        )
        self.assertLess(heights[1], 0.2 * heights[0])
        self.assertLess(self.browser.value("document.querySelectorAll('.timeline > svg *').length"), 500)
        self.browser.click(*self.middle("input"))
        self.browser.press(*"KERNEL_4999")
        self.assertIn("Bars found: 1,", self.text(".in-view"))
        self.browser.press("Enter")
        self.assert_tells_of_kernel(self.facts(), 4999)
        self.assertGreater(self.box(".picked")["width"], 10)

    def test_steps_that_differ_are_shown_together(self):
        trace = made_up_trace(10, steps=24, kernel_us=19, pause_us=lambda step: 8000 * (step % 4 == 3))
        self.open(trace, "--step", "ProfilerStep#*")
        first, last = re.search(r"Steps (\d+) to (\d+) of", self.text("main")).groups()
        self.assertIn(int(last) - int(first) + 1, range(3, 9))
        self.assert_is_as_busy_as_the_budget()

    def test_a_step_that_cannot_stand_for_the_rest_says_so(self):
        self.open(made_up_trace(10, steps=99, kernel_us=19, pause_us=lambda step: 200000 * (step == 50)))
        self.assertRegex(self.text("main"), r"works for 95% of that time, and for 8.6% overall. This step is of median")

    def test_the_first_diagnosis_is_on_the_first_screen_and_the_columns_are_explained(self):
        for screen in (DESKTOP, PHONE):
            self.open(self.recorded("torch"), "--range", "item/slow", screen=screen)
            self.assertIn(self.profile["diagnoses"][0]["title"], self.text("h4"))
            self.assertLess(self.box(".answer")["bottom"], screen["height"])
            self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth"), screen["width"])
        self.assertEqual(self.browser.value(UNEXPLAINED_COLUMNS), [])
        self.assertNotIn("no source lines", self.text("main"))
        self.open(ROOT / "tests/data/fuzz/torch_trace/training.json")
        self.assertRegex(self.text("main"), r"(?s)\nphase\t.*\noperator\t.*\nmodule\t.*\nrange\t")
        self.assertEqual(self.browser.value(UNEXPLAINED_COLUMNS), [])

    def test_each_kernel_has_its_number_on_the_roofline_and_no_text_is_covered(self):
        trace = self.folder / "bounds.trace"
        trace.write_bytes(lzma.decompress((ROOT / "tests/data/traces/bounds.trace.xz").read_bytes()))
        for screen in (DESKTOP, PHONE):
            self.open(trace, "--whole", screen=screen)
            numbers, complaints = self.browser.value(INSPECT_ROOFLINE)
            self.assertEqual((numbers, complaints), (list("1234567"), []))
            self.assertIn("7. arithmetic<double>", self.text("main"))
            self.assertEqual(self.browser.value(UNEXPLAINED_COLUMNS), [])
            self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth"), screen["width"])

    def test_a_trace_without_lines_says_so(self):
        self.open(ROOT / "tests/data/traces/pytorch.trace")
        self.assertIn("This trace has no source lines", self.text("main"))
        self.assert_is_as_busy_as_the_budget()

    def test_start_up_that_the_budget_sets_apart_is_shaded(self):
        trace = made_up_trace(3, gap_us=9000, kernel_us=3000)
        for event in trace["traceEvents"]:
            event["dur"] += 8000 * (event["name"] == "cudaLaunchKernel")
        self.open(trace)
        self.assert_is_as_busy_as_the_budget()
        self.assertGreater(self.browser.value("document.querySelectorAll('.left-out').length"), 0)

    def test_without_scripts_there_is_a_still_picture(self):
        self.open(made_up_trace(20), scripts=False)
        self.assertGreater(self.box(".still svg")["height"], 50)
        self.assertEqual(self.box(".timeline")["height"], 0)

    def test_names_stay_text(self):
        self.open(made_up_trace(3, name=MARKUP.replace("/", "")))
        kernel = next(bar for bar in self.walk() if bar["name"].endswith("$_1"))
        self.assert_tells_of_kernel(kernel, 1, MARKUP.replace("/", ""))
        self.open(made_up_trace(3, name=MARKUP))
        self.assertIn(f"{MARKUP}_1", [bar["name"] for bar in self.walk()])
        self.assertEqual(self.browser.value("[document.images.length, document.scripts.length]"), [0, 1])


if __name__ == "__main__":
    unittest.main()
