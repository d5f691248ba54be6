"""One problem on its way to a winner: sized, searched in batches, and decided by its finals."""

import importlib.util
import math
import time
from collections.abc import Iterator, Mapping, Sequence

from uwgpu_api_types import Result, Trial, Tuning, Value

from ..catalog.axes import AUTO
from ..catalog.contest import Contest
from ..errors import UsageError
from .effort import Effort
from .finals import hold_finals
from .importance import importance
from .problems import Problem
from .runner import Runner
from .search import RANDOM_TRIALS, Search, batch_size
from .space import Config, Space
from .study import Record, Study, search_key

_OPTIONS_THAT_CHANGE_TIMES = {"limits", "timer", "unchecked", "quick", "cache"}
_SIZING_ATTEMPTS = 20
"""Configurations that may fail to run before `auto` settles for its smallest sizes."""
_POLL_SECONDS, _PATIENCE_SECONDS = 0.2, 60
"""While the last trials are other machines', they are waited for."""


def load_model(space: Space, effort: Effort) -> None:
    """Imports the model if the search needs it, before any budget runs. That takes a second."""
    if _is_exhaustive(space, effort):
        return
    if not _has_model():
        raise UsageError(
            f"a search among {space.size:,} configurations needs the `tune` extra: "
            "pip install scikit-learn"
        )
    if effort.trials > RANDOM_TRIALS:
        importlib.import_module(".model", __package__)


def _has_model() -> bool:
    return importlib.util.find_spec("sklearn") is not None


def _is_exhaustive(space: Space, effort: Effort) -> bool:
    fits = space.listed is not None and space.size <= effort.trials
    # A budget may end the search early, and then the order is worth a model.
    return fits and (effort.seconds == math.inf or not _has_model())


class ProblemSearch:
    """Creating it opens the device and chooses the sizes. Then call `search`, and then `decide`."""

    def __init__(self, problem: Problem, runner: Runner, study: Study, effort: Effort) -> None:
        self._problem, self._runner, self._study, self._effort = problem, runner, study, effort
        self._benchmark = benchmark = problem.benchmark
        self._key = self._search_key()
        self._fixed = {**problem.params, **self._sizes()}
        self._space = space = Space(benchmark, self._fixed, problem.tuned)
        self._search = Search(space, runner.options.seed, _is_exhaustive(space, effort))
        self._speeds: dict[Config, float] = {}
        self._places: dict[Config, int] = {}
        """Where each configuration's trial is in `tuning.trials`."""
        self.tuning = Tuning(
            benchmark=benchmark.name,
            version=benchmark.version,
            unit=benchmark.unit,
            problem=self._fixed,
            space=min(space.size, 10**300),
            listed=space.listed is not None,
        )
        self.best: Trial | None = None
        self.planned = min(effort.trials, space.size)
        """The trials that there will be, unless the time runs out."""
        self.reused = 0
        """Those that came from the study."""

    def search(self, seconds: float, first: Sequence[Mapping[str, Value]]) -> Iterator[None]:
        """Makes the trials, and yields after each. The default and then `first` lead the way."""
        leaders = [self._space.find(settings) for settings in [self._problem.default, *first]]
        self._catch_up()
        yield
        start = last_progress = time.monotonic()
        measured = 0
        while (now := time.monotonic()) < start + seconds or not self._speeds:
            count = batch_size(len(self._speeds))
            if measured:
                count = max(int(min(count, (start + seconds - now) * measured / (now - start))), 1)
            try:
                batch, elsewhere = self._claim(count, leaders)
                for _ in self._try(batch):
                    measured, last_progress = measured + 1, time.monotonic()
                    yield
            finally:
                self._study.release_claims()
            if not batch:
                if not elsewhere or now > last_progress + _PATIENCE_SECONDS:
                    break
                time.sleep(_POLL_SECONDS)
                yield

    def decide(self) -> list[Result]:
        """Holds the finals, and completes `tuning`. Returns their results."""
        default, seconds = self._problem.default, self._effort.check_seconds
        outcomes = hold_finals(self._runner, self._benchmark, self.tuning, default, seconds)
        for outcome in outcomes:
            if (
                outcome.trial.status == "wrong"
                and self._space.find(outcome.trial.config) in self._speeds
            ):
                self._keep(Record(trial=outcome.trial, fingerprint=outcome.fingerprint))
        self.tuning.importance = importance(list(self._space.values), self._speeds)
        return [outcome.result for outcome in outcomes]

    def _search_key(self) -> str:
        """Differs for another device, another kernel, and whatever else makes times unlike."""
        problem, runner = self._problem, self._runner
        (fingerprint,) = self._fingerprints(problem.params, [problem.default])
        return search_key(
            runner.platform.model_dump(exclude={"runtime"}),
            runner.options.model_dump(include=_OPTIONS_THAT_CHANGE_TIMES),
            [self._benchmark.name, self._benchmark.version, self._benchmark.unit, fingerprint],
            dict(problem.params),
            list(problem.tuned),
        )

    def _fingerprints(
        self, fixed: Mapping[str, Value], configs: Sequence[Mapping[str, Value]]
    ) -> list[str]:
        built = self._runner.measure(self._benchmark, fixed, configs, Contest(stage="identify"))
        found = {outcome.position: outcome.fingerprint for outcome in built}
        return [found[position] for position in range(len(configs))]

    def _sizes(self) -> dict[str, Value]:
        """A number for each `auto` size, which all trials of the problem then share."""
        problem, axes = self._problem, self._benchmark.axes
        autos = [n for n, value in problem.params.items() if value == AUTO and axes[n].auto]
        if not autos:
            return {}
        if stored := self._study.sizes(self._key):
            return stored
        space = Space(self._benchmark, problem.params, problem.tuned)
        others = Search(space, self._runner.options.seed).propose({}, _SIZING_ATTEMPTS)
        sizes, contest = self._benchmark.smallest(problem.params), Contest(stage="trial")
        for config in [problem.default, *map(space.settings, others)]:
            (outcome,) = self._runner.measure(self._benchmark, problem.params, [config], contest)
            if outcome.result.value:
                sizes = outcome.result.settings
                break
        return self._study.agree_on_sizes(self._key, {name: sizes[name] for name in autos})

    def _claim(self, count: int, leaders: Sequence[Config | None]) -> tuple[list[Config], int]:
        """The next batch, and the number of trials that other machines have under way."""
        study, speeds = self._study, self._speeds
        elsewhere = study.claims_of_others(self._key)
        self._catch_up()
        count = min(count, self.planned - len(speeds) - elsewhere)
        if count <= 0:
            return [], elsewhere
        wanted = [config for config in leaders if config is not None and config not in speeds]
        if len(wanted) < count + elsewhere:
            wanted += self._search.propose(speeds, count + elsewhere)
        claimed: list[Config] = []
        for config in dict.fromkeys(wanted):
            if len(claimed) < count and study.claim(self._key, self._space.settings(config)):
                claimed.append(config)
        # Another machine may have claimed more, or finished one of these, in the meantime.
        elsewhere = study.claims_of_others(self._key)
        self._catch_up()
        room = max(self.planned - len(speeds) - elsewhere, 0)
        batch = [config for config in claimed if config not in speeds][:room]
        return batch, elsewhere or int(bool(wanted) and not batch)

    def _try(self, batch: Sequence[Config]) -> Iterator[None]:
        if not batch:
            return
        best = 1 / self.tuning.speed(self.best) if self.best else None
        configs, contest = list(map(self._space.settings, batch)), Contest(stage="trial", best=best)
        for outcome in self._runner.measure(self._benchmark, self._fixed, configs, contest):
            self._keep(Record(trial=outcome.trial, fingerprint=outcome.fingerprint))
            yield

    def _catch_up(self) -> None:
        """Takes in the study's new trials, if their points still build as they did then."""
        news = self._study.news(self._key)
        records = [record for record in news if self._space.find(record.trial.config) is not None]
        if not records:
            return
        now = self._fingerprints(self._fixed, [record.trial.config for record in records])
        known = len(self._speeds)
        for record, fingerprint in zip(records, now, strict=True):
            if record.fingerprint == fingerprint:
                self._note(record.trial)
        self.reused += len(self._speeds) - known

    def _keep(self, record: Record) -> None:
        self._study.add(self._key, record)
        self._note(record.trial)

    def _note(self, trial: Trial) -> None:
        """Adds a trial. It takes the place of an earlier one, unless that was found wrong."""
        tuning, config = self.tuning, self._space.find(trial.config)
        assert config is not None
        if config not in self._places:
            self._places[config] = len(tuning.trials)
            tuning.trials.append(trial)
            contenders = [trial, self.best or trial]
        elif tuning.trials[self._places[config]].status != "wrong":
            tuning.trials[self._places[config]] = trial
            contenders = tuning.trials
        else:
            return
        self._speeds[config] = tuning.speed(trial)
        self.best = max((t for t in contenders if t.value), key=tuning.merit, default=None)
