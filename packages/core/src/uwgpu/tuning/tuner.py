"""Tunes problem after problem on one host, and gathers the outcomes into a run."""

import math
import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal
from uuid import uuid4

from uwgpu_api_types import Context, Result, Run, Trial, Tuning, Value

from ..measurement.events import Opened
from ..options import Options
from ..results import Results
from .effort import Effort
from .problem_search import ProblemSearch, load_model
from .problems import Problem
from .runner import Runner
from .space import Space
from .study import Study

if TYPE_CHECKING:
    from ..hosts.protocol import Host


@dataclass(frozen=True)
class Progress:
    """Where a problem's search stands: after each trial, before its finals, and at its end."""

    stage: Literal["searching", "finals", "done"]
    number: int
    """The problem's place among all, from 0."""
    tuning: Tuning
    best: Trial | None
    """The best trial so far."""
    share: float
    """How much of the problem's trials, or of its time, is used: from 0 to 1."""
    reused: int
    """The trials that came from the study."""


class Tuner:
    """Creating it refuses a request that cannot work. `run` may be asked at any time.

    The finalists of the `earlier` runs are tried first, so that devices can be compared on them.
    """

    def __init__(
        self,
        problems: Sequence[Problem],
        effort: Effort,
        earlier: Sequence[Run],
        context: Context | None,
    ) -> None:
        self._context = context
        self._problems, self._effort, self._earlier = problems, effort, earlier
        self._id, self._created_at = uuid4(), datetime.now(UTC)
        self._runner: Runner | None = None
        self.tunings: list[Tuning] = []
        self._results: list[Result] = []
        self._decided = 0
        for problem in {problem.benchmark: problem for problem in problems}.values():
            load_model(Space(problem.benchmark, problem.params, problem.tuned), effort)

    def tune(
        self, host: "Host", options: Options, study: Study
    ) -> Generator[Opened | Progress, None, None]:
        """Yields `Opened` once, and then the progress of each problem."""
        runner = self._runner = Runner(host, options)
        seconds_left = self._effort.seconds
        for number, problem in enumerate(self._problems):
            search = ProblemSearch(problem, runner, study, self._effort)
            self.tunings.append(search.tuning)
            if not number:
                assert runner.opened
                yield runner.opened
            # What one problem leaves of the budget is shared by those after it.
            seconds, start = seconds_left / (len(self._problems) - number), time.monotonic()
            for _ in search.search(seconds, self._earlier_finalists(problem)):
                share = len(search.tuning.trials) / max(search.planned, 1)
                if 0 < seconds < math.inf:
                    share = max(share, (time.monotonic() - start) / seconds)
                yield _progress("searching", number, search, min(share, 1))
            seconds_left -= time.monotonic() - start
            yield _progress("finals", number, search, 1)
            self._results += search.decide()
            self._decided += 1
            yield _progress("done", number, search, 1)

    def run(self) -> Results:
        """The searches so far, and the results of their finals. There must be a search."""
        assert self._runner
        benchmarks = dict.fromkeys(p.benchmark for p in self._problems[: len(self.tunings)])
        return Results(
            id=self._id,
            created_at=self._created_at,
            complete=self._decided == len(self._problems),
            platform=self._runner.platform,
            results=self._results,
            benchmarks={benchmark.name: benchmark.info for benchmark in benchmarks},
            shaders=self._runner.shaders,
            context=self._context,
            tuning=self.tunings,
        )

    def _earlier_finalists(self, problem: Problem) -> list[dict[str, Value]]:
        """Winners first, and those of the same problem before those of others."""
        tunings = [t for run in self._earlier for t in run.tuning]
        tunings = [t for t in tunings if t.benchmark == problem.benchmark.name]
        tunings = [t for t in tunings if t.problem == problem.params] or tunings
        finalists = [each for tuning in tunings for each in tuning.finalists if each.value]
        return [each.config for each in sorted(finalists, key=lambda f: f.outcome != "winner")]


def _progress(
    stage: Literal["searching", "finals", "done"], number: int, search: ProblemSearch, share: float
) -> Progress:
    return Progress(stage, number, search.tuning, search.best, share, search.reused)
