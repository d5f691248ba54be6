"""The live view, on events that no quick run could produce."""

import io
import re
import time

import pytest
from rich.console import Console

from uwgpu import Benchmark, Count, Platform, Result, select
from uwgpu.measurement.events import Cooldown, Finished, Opened, Sampled, Started, Working
from uwgpu_api_types import Checked, PassTime
from uwgpu_cli.live.table import Table
from uwgpu_cli.live.view import View

SUBJECT = Benchmark(lambda device: [], "subject", "B/s", {"n": Count(1)})


class Screen:
    def __init__(self, count):
        self.points = select([SUBJECT], {"n": range(1, count + 1)})
        self.results, self.progress = io.StringIO(), io.StringIO()
        self.view = View(self.points, Console(file=self.results), Console(file=self.progress))
        platform = Platform(host="native", device="Card", backend="Vulkan")
        self.view.add(Opened(platform=platform, other_adapters=["Other (Metal)"]))

    def finish(self, index, **more):
        facts = {"unit": "B/s", "amount": 3.02e9, "samples": [1e-3, 1.1e-3], "timer": "gpu"}
        result = Result(benchmark="subject", **{"status": "ok"} | facts | more)
        self.view.add(Finished(index=index, result=result))

    def rows(self):
        lines = self.results.getvalue().splitlines()
        return [line.split() for line in lines if line.startswith("subject")]

    def live(self):
        console = Console(file=io.StringIO(), width=80)
        console.print(self.view.live_part())
        return console.file.getvalue().splitlines()


def test_rows_are_printed_in_order_and_none_is_lost_at_the_end():
    screen = Screen(4)
    with screen.view:
        screen.finish(1)
        screen.finish(3)
        assert screen.rows() == []
        screen.finish(0)
        assert [row[-1] for row in screen.rows()] == ["n=1", "n=2"]
    assert screen.rows()[-1] == ["subject", "3.02", "TB/s", "1.00", "ms", "6.7%", "2", "n=4"]
    assert "Card (Vulkan)" in screen.results.getvalue()
    assert "Other (Metal)" in screen.results.getvalue()


def test_a_long_sweep_keeps_the_live_part_small_and_tells_the_time_left(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 0)
    screen = Screen(768)
    for index in range(384):
        screen.finish(index + 1)
    for index in (0, 385):
        screen.view.add(Working(index=index, phase="sampling"))
        screen.view.add(Started(index=index))
    screen.view.add(Sampled(index=0, value=7e9, samples=1, verified=True))
    screen.view.add(Sampled(index=385, value=2e9, samples=1, verified=False))
    monkeypatch.setattr(time, "monotonic", lambda: 60)
    *rows, bar = screen.live()
    assert len(rows) <= 13
    assert "7.00 GB/s" in rows[1] and "2.00 GB/s (unverified)" in rows[-1]
    assert "384 of 768 done, about 60 s left" in bar


def test_passes_the_wall_clock_and_cooldowns_are_told():
    screen = Screen(1)
    screen.view.add(Cooldown(seconds=3))
    passes = [PassTime(name="up", seconds=3e-4), PassTime(name="down", seconds=1e-4)]
    screen.finish(0, passes=passes, timer="cpu")
    *_, row, up, down = screen.results.getvalue().splitlines()
    assert row.endswith("(wall clock)")
    assert up.split() == ["pass", "up", "300", "µs", "75%"]
    assert down.split() == ["pass", "down", "100", "µs", "25%"]
    assert "pausing for 3 s" in screen.progress.getvalue()


def test_the_cache_the_checks_and_what_was_observed_are_told():
    screen = Screen(3)
    some = Checked(elements=16384, of=2**20, iterations=3)
    screen.finish(0, cache="warm", cold_samples=[2e-3], checked=some, observed={"lanes": 32})
    nearly = Checked(elements=2**20 - 1, of=2**20, iterations=1)
    screen.finish(1, cache="cold", cold_samples=[1e-3], warm_samples=[5e-4], checked=nearly)
    flaky = Checked(elements=8, of=8, iterations=100, failed=7)
    screen.finish(2, status="wrong", reason="intermittent", checked=flaky)
    assert [" ".join(line.split()) for line in screen.results.getvalue().splitlines()[4:]] == [
        "subject 3.02 TB/s 1.00 ms 6.7% 2 1.5% x3 n=1",
        "cached 3.02 TB/s (the value), cold 1.51 TB/s",
        "observed lanes=32",
        "subject 3.02 TB/s 1.00 ms 6.7% 2 99% x1 n=2",
        "cached 6.04 TB/s, cold 3.02 TB/s (the value)",
        "subject wrong all x100 n=3",
        "the output is wrong in some iterations only",
        "7 of the iterations of --verify failed",
    ]


@pytest.mark.parametrize("width", [80, 100])
def test_every_built_in_row_fits_the_terminal_and_loses_no_setting(width):
    points = select(["all"])
    table, unbounded = Table(points, width), Table(points, None)
    assert len(table.header()) <= width
    facts = {"status": "ok", "amount": 1e9, "samples": [1e-3, 9e-3], "timer": "cpu"}
    facts |= {"checked": Checked(elements=1, of=2**30, iterations=3), "message": "word " * 50}
    for point in points:
        result = Result(benchmark=point.benchmark.name, unit=point.benchmark.unit, **facts)
        lines = table.finished(point, result)
        assert max(map(len, [*lines, *table.notes(result)])) <= width
        (whole,) = unbounded.finished(point, result)
        assert " ".join(map(str, lines)).split() == str(whole).split()


def what_remains(output):
    """The lines that a terminal holds after text, moves upward and erasures."""
    lines, row = [""], 0
    for piece in re.split(r"(\n|\r|\x1b\[[?\d;]*\w)", output):
        if piece == "\n":
            row += 1
            lines += [""] * (row + 1 - len(lines))
        elif piece == "\x1b[1A":
            row -= 1
        elif piece == "\x1b[2K":
            lines[row] = ""
        elif not piece.startswith(("\x1b", "\r")):
            lines[row] += piece
    return "\n".join(lines).rstrip().splitlines()


def test_a_terminal_ends_with_the_table_and_no_trace_of_the_live_part():
    def play(terminal):
        screen, file = Screen(6), io.StringIO()
        results, progress = (
            Console(file=file, force_terminal=terminal, _environ={"TERM": "xterm"}) for _ in "12"
        )
        with View(screen.points, results, progress) as screen.view:
            for index in range(6):
                screen.view.add(Started(index=index))
            for index in (1, 0, 2, 4, 3, 5):
                screen.view.say(f"print {index}")
                screen.finish(index)
        return file.getvalue()

    assert "of 6 done" in play(True)
    assert what_remains(play(True)) == play(False).splitlines()
