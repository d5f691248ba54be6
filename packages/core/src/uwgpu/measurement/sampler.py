"""Takes the samples of one program, and has its output verified all the while."""

import math
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from ..catalog.selection import Point
from ..errors import Mismatch, Skip
from ..execution.linking import Program
from ..execution.loaded import LoadedProgram
from ..execution.verification import Verifier
from .batching import Batcher
from .cold import ColdSampler, cache_bytes, may_be_cached
from .device import MeasuringDevice
from .passes import time_passes
from .stopping import Series

_OTHER_SAMPLES = 3
"""Samples of the figure that is not the value: the cold one, or under `--cache cold` the warm."""
_TRIAL_SAMPLES = 3
_AGREEMENT = 1.01
"""A trial needs no third sample if its first two are within this factor."""
_HOPELESS = 1.25
"""A trial ends after its first sample if that is this many times as slow as the best trial."""


def cold_room(device: MeasuringDevice, point: Point, program: Program) -> int:
    """The bytes that a program needs beyond its own to be measured cold; 0 if it will not be."""
    if point.benchmark.curve or not may_be_cached(program, device.platform):
        return 0
    is_trial = point.contest and point.contest.stage == "trial"
    if (is_trial or point.value_only) and device.options.cache != "cold":
        return 0
    return 2 * cache_bytes(device.platform)


def _trial_seconds(device: MeasuringDevice) -> float:
    """How long a trial's sample is: a fifth of the usual, if the timer is fine enough for that."""
    usual, timer = device.options.sample_seconds, device.timer
    return min(usual, max(usual / 5, 100 * timer.resolution(timestamps=True), 5 * timer.floor))


class Sampler:
    """A program on the device, from its first iteration to its last. Call `free` in any case."""

    def __init__(self, device: MeasuringDevice, point: Point, program: Program) -> None:
        self._device, self._options, self._point = device, device.options, point
        self._is_trial = bool(point.contest and point.contest.stage == "trial")
        if point.contest:
            program = device.references.for_contest(program, briefly=self._is_trial)
        self.loaded = LoadedProgram(device.gpu, program, self._options.seed)
        self.verifier = Verifier(self.loaded)
        inspect = partial(self.verifier.inspect, self.loaded)
        length = _trial_seconds(device) if self._is_trial else None
        self.batcher = Batcher(device, self.loaded, inspect, length)
        self.series = self._new_series()
        """The samples that the value comes from."""
        self._cold: ColdSampler | None = None
        self._warm_samples: list[float] = []
        self._notes: list[str] = []

    @property
    def notes(self) -> list[str]:
        cold_notes = self._cold.batcher.notes if self._cold else []
        return list(dict.fromkeys([*self.batcher.notes, *cold_notes, *self._notes]))

    @property
    def is_hopeless(self) -> bool:
        """Whether this is a trial so slow that further samples could not make it the best."""
        best = self._point.contest.best if self._point.contest else None
        if not (self._is_trial and best):
            return False
        return min(self.series.taken) > _HOPELESS * best * self.loaded.program.workload.amount

    @property
    def ends_early(self) -> bool:
        """Whether this is a trial that further samples would teach a search nothing about."""
        taken = self.series.taken
        agree = len(taken) > 1 and max(taken) <= _AGREEMENT * min(taken)
        return self.is_hopeless or (self._is_trial and agree)

    async def warm_up(self) -> AsyncIterator[None]:
        """Loads and warms the program. Yields now and then during checks that may take long."""
        options, verifier, contest = self._options, self.verifier, self._point.contest
        await self.loaded.load()
        await verifier.start()
        early = None
        try:
            await self.batcher.warm_up()
        except Mismatch as mismatch:
            early = mismatch  # `--verify` still owes its count.
        async for _ in verifier.count_failures(0 if self._is_trial else options.verify):
            yield
        if early:
            raise early
        seconds = contest.check_seconds if contest else 0
        if options.check == "all" and not self._is_trial:
            seconds = math.inf
        if seconds:
            async for _ in verifier.compare_everything(seconds):
                yield
        if options.cache == "cold" and cold_room(self._device, self._point, self.loaded.program):
            # The warm samples come first, as they show whether repeats can be batched.
            self._warm_samples = await self._other_samples(self.batcher)
            await self._start_cold()

    async def sample(self) -> None:
        source = self._cold or self.batcher
        batcher = self._cold.batcher if self._cold else self.batcher
        method = batcher.method
        seconds, host_seconds = await source.sample()
        if method != batcher.method:
            self.series = self._new_series()
        self.series.add(seconds, host_seconds)
        await self._rest(batcher)

    async def conclude(self) -> dict[str, Any]:
        """Takes the figures that accompany the value, and makes the last checks.

        Returns the fields of a result that were measured.
        """
        series = self.series
        batcher = self._cold.batcher if self._cold else self.batcher
        measured: dict[str, Any] = {
            "samples": series.kept,
            "throttled_samples": series.throttled,
            "cpu_samples": series.host,
            "timer": "gpu" if batcher.timestamps else "cpu",
        }
        if self._cold:
            measured.update(
                cache="cold", cold_samples=series.taken, warm_samples=self._warm_samples
            )
        elif cold_room(self._device, self._point, self.loaded.program):
            await self._start_cold()
            if self._cold:
                measured.update(cache="warm", cold_samples=await self._other_samples(self._cold))
        if self._options.passes and batcher.timestamps and not self._is_trial:
            measured["passes"], too_short = await time_passes(self.loaded, self._device.clock)
            if too_short:
                names = ", ".join(dict.fromkeys(too_short))
                self._notes.append(f"too short for this timer to time alone: {names}")
        if not self.is_hopeless:
            await self.verifier.finish()
        return measured | {"checked": self.verifier.checked, "observed": self.verifier.observed}

    def free(self) -> None:
        if self._cold:
            self._cold.free()
        self.loaded.free()

    def _new_series(self) -> Series:
        if self._is_trial:
            return Series(self._options, _TRIAL_SAMPLES)
        return Series(self._options, self._options.samples or self._point.samples)

    async def _start_cold(self) -> None:
        cold = ColdSampler(self._device, self.loaded, self.batcher, self.verifier)
        if not (obstacle := cold.obstacle):
            self._cold = cold
            await cold.start()
        elif self._options.cache == "cold":
            raise Skip(f"the buffers cannot be measured cold: {obstacle}", "limit")
        else:
            self._notes.append(f"the buffers may be cached, with no cold figure: {obstacle}")

    async def _other_samples(self, source: Batcher | ColdSampler) -> list[float]:
        batcher = source if isinstance(source, Batcher) else source.batcher
        samples: list[float] = []
        while len(samples) < (1 if self._options.quick else _OTHER_SAMPLES):
            method = batcher.method
            seconds, _ = await source.sample()
            samples = [*samples, seconds] if method == batcher.method else [seconds]
            await self._rest(batcher)
        return samples

    async def _rest(self, batcher: Batcher) -> None:
        """Pauses after a sample. A device without a fan rests for as long as it worked."""
        idle_ms = self._options.idle_ms
        if idle_ms is None and self._device.platform.adapter_type in ("discrete", "software"):
            idle_ms = 0 if self._is_trial else 2  # The checks between its short samples are rest.
        worked = batcher.repeats * batcher.iteration_seconds
        await self._device.clock.sleep(worked if idle_ms is None else idle_ms / 1000)
