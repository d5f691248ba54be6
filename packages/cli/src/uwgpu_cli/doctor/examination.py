"""Checks an adapter's timer, clock and limits, and every built-in benchmark at awkward sizes."""

import dataclasses
import statistics
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from uwgpu import Options, Platform, Result, Size, format_value
from uwgpu.catalog import registry
from uwgpu.catalog.axes import AUTO
from uwgpu.catalog.selection import Point, select
from uwgpu.hosts.protocol import Host
from uwgpu.results import Collector
from uwgpu_api_types import REASON_TEXTS, Value

PROBES = Path(__file__).with_name("probes.py")

_CLOCKS_AGREE = 1.25
"""The wall clock includes the cost of a submit, so it reads somewhat longer than timestamps."""
_PROPORTIONAL = (1.6, 2.4)
_STEADY = 1.15
_CLOCK_SAMPLES = 40


@dataclass(frozen=True)
class Finding:
    """One thing that was checked."""

    name: str
    passed: bool | None
    """None where the device cannot do what would be checked."""
    detail: str


class Examination:
    """Runs the checks on one host. `findings` and `results` grow as it goes."""

    def __init__(self, host: Host, adapter: str | None) -> None:
        self._host, self._adapter = host, adapter
        self._chain, self._copy, self._limit = registry.load_file(PROBES)
        self.platform: Platform | None = None
        self.findings: list[Finding] = []
        self.results: list[Result] = []
        """Of the built-in benchmarks."""

    def run(self) -> Iterator[str]:
        """Yields the name of each part before it begins."""
        yield "the timer"
        chain = self._check_timer()
        yield "the limits"
        for result in self._measure(select([self._limit], sweep=True), quick=True, samples=1):
            self.findings.append(_outcome(str(result.params["limit"]), result))
        yield "every built-in benchmark at awkward sizes"
        self.results = self._measure(awkward_points(), quick=True, samples=1, check="all")
        yield "the clock"
        if chain.value:
            self._check_clock(chain)

    def _check_timer(self) -> Result:
        """Returns the first measurement of the chain."""
        chain, copy = self._measure(select([self._chain, self._copy]))
        by_wall_clock = self._measure([self._again(chain), self._again(copy)], timer="cpu")
        for name, timed, walled in zip(
            ("timestamps of a dispatch", "timestamps of a copy"),
            (chain, copy),
            by_wall_clock,
            strict=True,
        ):
            self._check_agreement(name, timed, walled)
        if chain.value:
            (double,) = self._measure([self._again(chain, trips=2 * int(chain.params["trips"]))])
            name = "twice the work takes twice the time"
            if double.value:
                ratio, (low, high) = min(double.samples) / min(chain.samples), _PROPORTIONAL
                self._judge_times(name, low <= ratio <= high, f"{ratio:.2f} times")
            else:
                self.findings.append(_outcome(name, double))
        return chain

    def _check_clock(self, first: Result) -> None:
        (last,) = self._measure([self._again(first)], samples=_CLOCK_SAMPLES)
        name = "the clock is steady"
        if not (last.value and first.value):
            self.findings.append(_outcome(name, last))
            return
        drift = max(last.value / first.value, first.value / last.value)
        spread = statistics.median(last.all_samples) / min(last.samples)
        detail = (
            f"the end is {last.value / first.value:.2f} of the start; the median of "
            f"{_CLOCK_SAMPLES} samples is {spread:.2f} of the best"
        )
        self._judge_times(name, max(drift, spread) <= _STEADY, detail)

    def _check_agreement(self, name: str, timed: Result, walled: Result) -> None:
        assert self.platform
        if not (timed.value and walled.value):
            self.findings.append(_outcome(name, walled if timed.value else timed))
        elif timed.timer == "cpu":
            # The harness's note says whether timestamps are absent, or were tried and were wrong.
            contradict = "contradict" in (timed.message or "")
            self._judge_times(name, False if contradict else None, timed.message or "")
        else:
            seconds, wall = (format_value(min(result.samples), "s") for result in (timed, walled))
            agree = 1 / _CLOCKS_AGREE <= timed.value / walled.value <= _CLOCKS_AGREE
            self._judge_times(name, agree, f"{seconds}; by the wall clock {wall}")

    def _judge_times(self, name: str, passed: bool | None, detail: str) -> None:
        """A software adapter shares its processor, so odd times there are no fault of its own."""
        assert self.platform
        excused = not passed and self.platform.adapter_type == "software"
        self.findings.append(Finding(name, None if excused else passed, detail))

    def _again(self, result: Result, **changes: Value) -> Point:
        """A result's point, at the sizes that were chosen for it."""
        benchmark = self._chain if result.benchmark == self._chain.name else self._copy
        return Point(benchmark, result.params | changes, pinned=result.resolved)

    def _measure(self, points: Sequence[Point], **options: object) -> list[Result]:
        collector = Collector(points)
        settings = Options.of(adapter=self._adapter, **options)
        with closing(self._host.measure(points, settings)) as events:
            for event in events:
                collector.add(event)
        self.platform = collector.platform
        return collector.run().results


def awkward_points() -> list[Point]:
    """Each variant of each built-in, at small sizes that are no multiple of anything."""
    points: dict[object, Point] = {}
    for point in select(["all"], quick=True):
        benchmark = point.benchmark
        if not registry.is_built_in(benchmark):
            continue
        params = dict(point.params)
        for name, axis in benchmark.axes.items():
            if axis.auto and params[name] == AUTO:
                unit = 4 if isinstance(axis, Size) else 1
                params[name] = unit * (axis.auto.start // unit * 4 // 3 | 1)
        # One point of a curve is enough: the others differ only in a number.
        choices = tuple(value for value in params.values() if isinstance(value, str | bool))
        points[benchmark, choices] = dataclasses.replace(point, params=params)
    return list(points.values())


def cause(result: Result) -> str:
    """Why a result has no rate, in words that cannot be private.

    A mismatch or a skip is described by µwgpu itself. An error may quote a driver or a path.
    """
    if result.status != "error" and result.message:
        return result.message
    return REASON_TEXTS[result.reason] if result.reason else result.status


def _outcome(name: str, result: Result) -> Finding:
    if result.status == "ok":
        return Finding(name, True, "works")
    return Finding(name, None if result.status == "skipped" else False, cause(result))
