"""Shows a search as it goes: its progress, each new best trial, and each problem's outcome."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table as Grid
from rich.text import Text

from uwgpu import Run
from uwgpu.analysis.searches import describe_problem, describe_trial, search_summary
from uwgpu.measurement.events import Opened
from uwgpu.tuning.tuner import Progress
from uwgpu_api_types import Trial

from .table import adapter_heading

_LOG_SECONDS = 15
"""Where nothing can be redrawn, as in CI, a line of progress is printed at least this often."""
_STYLES = {"winner": "bold green", "no winner": "bold red", "": "dim", "such as": "dim"}


class SearchView:
    """`results` gets the device, and `progress` what passes. `run` gives the run so far."""

    def __init__(
        self, problems: int, run: Callable[[], Run], results: Console, progress: Console
    ) -> None:
        self._problems, self._get_run = problems, run
        self._results, self._progress = results, progress
        self._run: Run | None = None
        self._number = -1
        self._best: Trial | None = None
        self._share, self._status, self._leader = 0.0, "opening the adapter", ""
        self._logged = time.monotonic()
        self._printing = threading.Lock()
        self._live = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._live.close()

    def say(self, line: str) -> None:
        """Prints a line above the live ones. Any thread may call it."""
        with self._printing:
            self._progress.print(Text.from_ansi(line), soft_wrap=True)

    def add(self, event: Opened | Progress) -> None:
        if isinstance(event, Progress):
            self._update(event)
            return
        width = self._results.width if self._results.is_terminal else None
        for line in adapter_heading(event.platform, event.other_adapters, width):
            self._results.print(line, soft_wrap=True)
        if self._progress.is_interactive:
            live = Live(
                console=self._progress,
                get_renderable=self._live_part,
                transient=True,
                redirect_stdout=False,
            )
            self._live.enter_context(live)

    def _update(self, event: Progress) -> None:
        is_new_problem, self._number = event.number != self._number, event.number
        if is_new_problem or self._run is None:
            self._run = self._get_run()
        tuning, improved = event.tuning, event.best is not self._best
        problem = describe_problem(self._run, tuning)
        if self._problems > 1:
            problem += f" ({event.number + 1} of {self._problems})"
        if is_new_problem and event.reused:
            self.say(f"{problem}: the study has {event.reused:,} trials already")
        activity = f"trial {len(tuning.trials):,}" if event.stage == "searching" else "finals"
        self._best, self._share, self._status = event.best, event.share, f"{problem}: {activity}"
        self._leader = ""
        if event.best:
            self._leader = f"best so far {describe_trial(self._run, tuning, event.best)}"
        is_due = (improved and event.best) or time.monotonic() > self._logged + _LOG_SECONDS
        if is_due and event.stage == "searching" and not self._progress.is_interactive:
            self._logged = time.monotonic()
            self.say(", ".join(filter(None, [self._status, self._leader])))

    def _live_part(self) -> RenderableType:
        bar = Grid.grid(padding=(0, 1))
        status = Text(self._status, no_wrap=True, overflow="ellipsis")
        bar.add_row(ProgressBar(total=1, completed=self._share, width=20), status)
        return Group(Text(self._leader, "cyan"), bar)


def print_searches(console: Console, run: Run) -> None:
    """Each problem's winner, ties, gain and trials."""
    for number, tuning in enumerate(run.tuning):
        console.print("\n" * bool(number) + describe_problem(run, tuning), style="bold")
        for heading, line in search_summary(run, tuning):
            text = Text.assemble(f"  {heading:9}  ", (line, _STYLES.get(heading, "")))
            console.print(text, soft_wrap=True)
