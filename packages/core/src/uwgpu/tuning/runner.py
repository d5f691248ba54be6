"""Has a host measure configurations, and turns what it reports into trials."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

from uwgpu_api_types import Platform, Result, Trial, Value

from ..catalog.contest import Contest
from ..catalog.definition import Benchmark
from ..catalog.selection import Point
from ..measurement.events import Built, Finished, Opened
from ..options import Options

if TYPE_CHECKING:
    from ..hosts.protocol import Host


class Outcome(NamedTuple):
    """What became of one configuration in a batch."""

    position: int
    trial: Trial
    result: Result
    fingerprint: str
    """Empty if it could not be built."""


class Runner:
    """Measures batches of configurations on one host, and notes its device and their WGSL."""

    def __init__(self, host: "Host", options: Options) -> None:
        self._host, self.options = host, options
        self.opened: Opened | None = None
        self.shaders: dict[str, str] = {}

    @property
    def platform(self) -> Platform:
        """Known once anything has been measured."""
        assert self.opened
        return self.opened.platform

    def measure(
        self,
        benchmark: Benchmark,
        problem: Mapping[str, Value],
        configs: Sequence[Mapping[str, Value]],
        contest: Contest,
        samples: int | None = None,
    ) -> Iterator[Outcome]:
        """An outcome for each configuration, as soon as it is known."""
        points = []
        for config in configs:
            given = {**problem, **config}
            params = {name: given[name] for name in benchmark.axes}
            points.append(Point(benchmark, params, samples=samples, contest=contest))
        fingerprints: dict[int, str] = {}
        with closing(self._host.measure(points, self.options)) as events:
            for event in events:
                if isinstance(event, Opened):
                    self.opened = event
                elif isinstance(event, Built):
                    fingerprints[event.index] = event.fingerprint
                elif isinstance(event, Finished):
                    self.shaders |= event.shaders
                    at, result = event.index, event.result
                    trial = _trial(configs[at], problem, result)
                    yield Outcome(at, trial, result, fingerprints.get(at, ""))


def _trial(config: Mapping[str, Value], problem: Mapping[str, Value], result: Result) -> Trial:
    return Trial(
        config=dict(config),
        resolved={name: value for name, value in result.resolved.items() if name not in problem},
        status=result.status,
        value=result.value,
        samples=len(result.all_samples),
        reason=result.reason,
        message=result.message,
    )
