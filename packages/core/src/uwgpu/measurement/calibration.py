"""Grows sizes from tiny upward, so that no submit is ever a leap in the dark."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from uwgpu_api_types import Value

from ..catalog.axes import AUTO
from ..catalog.definition import Benchmark
from ..catalog.selection import Point
from ..errors import DeviceError, DeviceLost, OutOfMemory, Skip
from ..execution.linking import Program
from .batching import GROWTH, Batcher, outlasts
from .device import MeasuringDevice

Values: TypeAlias = dict[str, Value]

_OVERSHOOT = 1.5
"""A step is taken if it should end within this multiple of the time budget."""
_RELIABLE = 0.01
"""Seconds from which a time says more about the work than about its overhead."""
_SWEEP_BUDGET = 10
"""How many time budgets the slowest point of a sweep may take, before it shrinks them all."""
_MARGIN = 1.03
"""By how much a later candidate must beat the first."""
_WORST_CONFIGURATION = 50
"""A trial is taken to be at most this many times as slow as the best of its search."""
_TRANSFER_BUDGET = 5
"""A transfer gets this many time budgets, as a browser's fixed costs hide its rate for longer."""


@dataclass(frozen=True)
class Probe:
    seconds: float
    amount: float

    def predict(self, program: Program, axis_growth: float) -> float:
        return self.seconds * max(program.workload.amount / self.amount, axis_growth)

    def is_one_step_from(self, program: Program) -> bool:
        return program.workload.amount <= self.amount * GROWTH * 1.01


def auto_axes(point: Point) -> list[str]:
    """The axes whose size is still to be chosen."""
    return [
        name
        for name, axis in point.benchmark.axes.items()
        if axis.auto and point.params[name] == AUTO and name not in point.pinned
    ]


class Calibrator:
    """Remembers its probes, as the points of a sweep pass through the same small sizes."""

    def __init__(self, device: MeasuringDevice) -> None:
        self._device = device
        self._probes: dict[tuple[Benchmark, tuple[Value, ...]], Probe] = {}

    async def size(self, point: Point, shared: Mapping[str, Value] | None = None) -> Values:
        """The point's values, with the largest `auto` sizes that fit, up to those `shared`.

        Raises `Skip` if it cannot run at its explicit sizes.
        """
        benchmark, options = point.benchmark, self._device.options
        pinned = {
            name: axis.parse(point.pinned[name])
            for name, axis in benchmark.axes.items()
            if axis.auto and point.params[name] == AUTO and name in point.pinned
        }
        values = benchmark.smallest({**point.params, **pinned})
        autos = auto_axes(point)
        program = self._program(benchmark, values)
        if not self._is_known_to_be_short(point, program):
            await self._approach(benchmark, values, [name for name in values if name not in autos])
        budget = options.dispatch_seconds * (_SWEEP_BUDGET if shared else 1)
        if benchmark.unit == "B/s" and program.host_paced and not shared:
            budget *= _TRANSFER_BUDGET
        by_hand = any(axis.auto and name not in autos for name, axis in benchmark.axes.items())
        for name in autos:
            auto = benchmark.axes[name].auto
            assert auto
            limit = int(shared[name]) if shared else auto.limit // (4 if options.quick else 1)
            values = await self._grow(benchmark, values, name, limit, budget, by_hand)
        return values

    def _is_known_to_be_short(self, point: Point, program: Program) -> bool:
        """Whether earlier trials of the same problem show that the watchdog is far off."""
        if not (point.contest and point.contest.best):
            return False
        worst = point.contest.best * program.workload.amount * _WORST_CONFIGURATION
        return worst < self._device.watchdog

    async def _approach(self, benchmark: Benchmark, goal: Values, names: list[str]) -> None:
        """Walks up to explicit sizes, and stops short of one that would outlast the watchdog."""
        starts = {name: start for name in names if (start := benchmark.axes[name].start)}
        values = goal | {name: min(start, int(goal[name])) for name, start in starts.items()}
        final, watchdog = self._program(benchmark, goal), self._device.watchdog
        # A host's slow round trip says little of a larger transfer, so that walk goes on for as
        # long as its next step is safe.
        reliable = watchdog / (2 * GROWTH) if final.host_paced else _RELIABLE
        for name in starts:
            while (size := int(values[name])) < int(goal[name]):
                growth = 2
                if self._fits(benchmark, values):
                    probe = await self._probe(benchmark, values)
                    to_go = int(goal[name]) / size
                    seconds = probe.predict(final, to_go) / final.submits
                    near = to_go <= GROWTH and probe.is_one_step_from(final)
                    trusted = probe.seconds > reliable or near
                    if seconds > watchdog and trusted:
                        raise outlasts(seconds, watchdog)
                    ahead = self._fits(benchmark, values | {name: size * GROWTH})
                    if ahead and probe.is_one_step_from(ahead):
                        growth = GROWTH
                values = values | {name: min(size * growth, int(goal[name]))}

    async def _grow(
        self,
        benchmark: Benchmark,
        values: Values,
        name: str,
        limit: int,
        budget: float,
        by_hand: bool,
    ) -> Values:
        # A size given by hand may use up the budget on a device that is far from full. Growth
        # then goes on for as long as it costs no time.
        previous = float("inf")
        seconds = 0.0
        while int(values[name]) * 2 <= limit:
            probe = await self._probe(benchmark, values, seconds)
            for growth in (GROWTH, 2):
                larger = values | {name: int(values[name]) * growth}
                program = int(larger[name]) <= limit and self._fits(benchmark, larger)
                if not program or (growth > 2 and not probe.is_one_step_from(program)):
                    continue
                seconds = probe.predict(program, growth)
                flat = by_hand and growth == 2 and budget < probe.seconds < 1.2 * previous
                if seconds <= (self._device.watchdog / 2 if flat else budget * _OVERSHOOT):
                    values, previous = larger, probe.seconds
                    break
            else:
                break
        return values

    async def rank(self, point: Point, values: Values) -> list[Program]:
        """The candidates from the most to the least promising; only the pinned one, if one is.

        The first keeps its place unless another is clearly faster. None has been judged yet.
        """
        programs = self._device.programs(point.benchmark, values)
        for program in programs:
            choice = program.resolved
            if choice and all(point.pinned.get(key) == value for key, value in choice.items()):
                return [program]
        if len(programs) == 1 or self._device.options.quick:
            return list(programs)
        times = {program: await self._time_candidate(program) for program in programs}
        times[programs[0]] /= _MARGIN
        return sorted(programs, key=times.__getitem__)

    async def _time_candidate(self, program: Program) -> float:
        """Seconds for a unit of work; infinity if the device will not run it."""
        try:
            async with self._device.loaded(program) as loaded:
                batcher = Batcher(self._device, loaded)
                await batcher.warm_up()
                seconds, _ = await batcher.sample()
        except (DeviceLost, OutOfMemory):
            raise
        except (Skip, DeviceError):
            return float("inf")
        return seconds / program.workload.amount

    def _program(self, benchmark: Benchmark, values: Values) -> Program:
        return self._device.programs(benchmark, values)[0]

    def _fits(self, benchmark: Benchmark, values: Values) -> Program | None:
        try:
            return self._program(benchmark, values)
        except Skip:
            return None

    async def _probe(self, benchmark: Benchmark, values: Values, foreseen: float = 0) -> Probe:
        """Times one iteration; twice if it is long enough to matter and longer than foreseen."""
        key = benchmark, tuple(values.values())
        if key not in self._probes:
            program = self._program(benchmark, values)
            async with self._device.loaded(program) as loaded:
                enough = max(self._device.options.dispatch_seconds / (2 * GROWTH), 1.1 * foreseen)
                seconds = await Batcher(self._device, loaded).probe(enough)
            self._probes[key] = Probe(seconds, program.workload.amount)
        return self._probes[key]
