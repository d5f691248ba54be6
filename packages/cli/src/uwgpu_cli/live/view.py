"""Shows a run as it goes.

Finished rows are printed for good, in order. Below them a terminal shows the rows being measured
and a progress bar, so the screen's work does not grow with the run.
"""

import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table as Grid
from rich.text import Text

from uwgpu import Result, format_value
from uwgpu.catalog.selection import Point
from uwgpu.measurement.events import (
    Compiling,
    Cooldown,
    Event,
    Finished,
    GaveUp,
    Opened,
    Sampled,
    Started,
    Working,
)
from uwgpu.results import format_outcome
from uwgpu_api_types import Value

from ..terminal import printable
from .table import Table, adapter_heading

_LIVE_ROWS = 12
"""The most rows that are redrawn."""
_SIZING_SHARE = 0.4
"""About how much of a point's time goes on choosing its sizes, which a sweep does first for all."""
_LOG_SECONDS = 15
"""Where nothing can be redrawn, as in CI, a line of progress is printed this often."""


def format_duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


@dataclass
class _Active:
    """What is known so far of a point that is being measured."""

    resolved: dict[str, Value] = field(default_factory=dict)
    outcome: str = ""
    samples: int = 0


class View:
    """Turns a run's events into output: `results` gets the table, and `progress` what passes."""

    def __init__(self, points: Sequence[Point], results: Console, progress: Console) -> None:
        self._points, self._results, self._progress = points, results, progress
        self._width = results.width if results.is_terminal else None
        self._table = Table(points, self._width)
        self._active: dict[int, _Active] = {}
        self._held: dict[int, Result] = {}
        """Finished, but behind one that is not."""
        self._sized: set[int] = set()
        self._printed = self._finished = 0
        self._opened = False
        self._activity = "opening the adapter"
        self._began = self._logged = time.monotonic()
        self._printing = threading.Lock()
        self._live = ExitStack()

    def __enter__(self) -> Self:
        self._resume()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.close()
        self._write(self._rows(sorted(self._held)))

    def say(self, line: str) -> None:
        """Prints a line above the live rows. Any thread may call it."""
        with self._printing:
            self._progress.print(Text.from_ansi(line), soft_wrap=True)

    def add(self, event: Event) -> None:
        match event:
            case Opened() if not self._opened:
                self._opened = True
                self._began = self._logged = time.monotonic()
                self._print_above(
                    adapter_heading(event.platform, event.other_adapters, self._width)
                )
            case Compiling():
                self._activity = "compiling"
            case Working():
                self._sized.add(event.index)
                self._activity = f"{event.phase} {self._points[event.index].benchmark.name}"
            case Started():
                self._active[event.index] = _Active(event.resolved)
            case Sampled():
                active = self._active.setdefault(event.index, _Active())
                rate = format_value(event.value, self._points[event.index].benchmark.unit)
                active.outcome = rate if event.verified else f"{rate} (unverified)"
                active.samples = event.samples
                self._table.make_room_for(active.outcome)
            case Finished():
                self._finish(event.index, event.result)
            case Cooldown():
                self._activity = "cooling down"
                self.say(f"The device is throttling: pausing for {event.seconds:g} s.")
            case GaveUp():
                self.say(f"The device stays hot: stopping {len(event.indices)} results early.")
        if not self._progress.is_interactive and time.monotonic() > self._logged + _LOG_SECONDS:
            self._logged = time.monotonic()
            self.say(self._status())

    def _finish(self, index: int, result: Result) -> None:
        self._finished += 1
        self._sized.add(index)
        self._active.pop(index, None)
        self._held[index] = result
        self._table.make_room_for(format_outcome(result))
        end = self._printed
        while end in self._held:
            end += 1
        if end > self._printed:
            self._print_above(self._rows(range(self._printed, end)))

    def _rows(self, indices: Iterable[int]) -> list[Text]:
        lines = []
        for index in indices:
            if not self._printed:
                lines.append(self._table.header())
            result = self._held.pop(index)
            lines += self._table.finished(self._points[index], result)
            lines += self._table.notes(result)
            self._printed += 1
        return lines

    def _print_above(self, lines: Iterable[Text]) -> None:
        with self._printing:
            self._live.close()
            self._write(lines)
            self._resume()

    def _write(self, lines: Iterable[Text]) -> None:
        if listed := list(lines):
            self._results.print(Text("\n").join(listed), soft_wrap=True)

    def _resume(self) -> None:
        if self._progress.is_interactive:
            # A new one each time: one that is restarted erases as many lines as it once had.
            live = Live(
                console=self._progress,
                get_renderable=self.live_part,
                transient=True,
                redirect_stdout=False,
            )
            self._live.callback(live.stop)
            live.start(refresh=True)

    @property
    def _share_done(self) -> float:
        done = _SIZING_SHARE * len(self._sized) + (1 - _SIZING_SHARE) * self._finished
        return done / len(self._points) if self._finished or len(self._sized) > 1 else 0

    def _status(self) -> str:
        elapsed, share = time.monotonic() - self._began, self._share_done
        parts = [f"{self._finished} of {len(self._points)} done"]
        if 0 < share < 1 and elapsed > 1:
            parts.append(f"about {format_duration(elapsed * (1 - share) / share)} left")
        return ", ".join([*parts, printable(self._activity)])

    def live_part(self) -> RenderableType:
        """The running rows, the finished ones that wait on them, and the progress bar.

        Rich calls it from a thread of its own, hence the copies.
        """
        active, held = self._active.copy(), self._held.copy()
        room = max(min(_LIVE_ROWS, self._progress.height - 3), 1)
        rows = [] if self._printed or not active else [self._table.header()]
        last = max(active, default=-1)
        beside = sorted((index for index in held if index < last), reverse=True)
        for index in sorted([*active, *beside][:room]):
            point = self._points[index]
            if row := active.get(index):
                rows.append(self._table.running(point, row.resolved, row.outcome, row.samples))
            else:
                rows.append(self._table.finished(point, held[index])[0])
        bar = Grid.grid(padding=(0, 1))
        bar.add_row(
            ProgressBar(total=1, completed=self._share_done, width=20),
            Text(self._status(), no_wrap=True, overflow="ellipsis"),
        )
        for text in rows:
            text.no_wrap, text.overflow = True, "ellipsis"
        return Group(*rows, bar)
