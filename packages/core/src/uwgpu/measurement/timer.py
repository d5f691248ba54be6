"""Times batches of iterations by GPU timestamps, with the wall clock as their witness."""

import statistics
from dataclasses import dataclass

from uwgpu_api_types import PassTime
from uwgpu_api_types.base import MAX_LABEL

from ..backends.protocol import TIMESTAMP_SLOTS
from ..execution.gpu import Gpu
from ..execution.loaded import Loaded
from ..execution.recording import record
from ..quantities import ceil_div
from ..workload.steps import Dispatch
from .clock import Clock

_CLOCK_SLACK = 1.5e-3
"""Browsers round their clocks to as much as a millisecond."""
_COMMAND_COST = 5e-6
"""What a host may spend on a command after `submit`, before the GPU sees it."""
_POLLED = 0.02
"""A wait for nothing that takes longer than this is a poll, as Firefox's is."""


@dataclass(frozen=True)
class Timing:
    """One batch, in seconds."""

    gpu: float | None
    """None if timestamps were not taken, or cannot be believed."""
    wall: float
    """From submit to completion. For a program that the host paces, with its recording."""
    host: float
    """From the start of recording to completion."""
    length: float
    """The best guess at how long the device was busy, for sizing further batches."""


def believable(gpu: float, wall: float, floor: float, commands: int) -> bool:
    """Whether timestamps that span `gpu` seconds agree with the wall clock around them."""
    if not 0 < gpu <= wall * 1.02 + _CLOCK_SLACK:
        return False
    overhead = _CLOCK_SLACK + min(commands * _COMMAND_COST, 6 * gpu)
    return wall - 1.25 * floor <= 2 * gpu + overhead


class Timer:
    def __init__(self, gpu: Gpu, clock: Clock) -> None:
        self._gpu, self._clock = gpu, clock
        self.has_timestamps = "timestamp-query" in gpu.backend.platform.features
        self.floor = 0.0
        """What a wait takes when there is nothing to wait for."""

    async def measure_floor(self) -> None:
        waits = []
        for _ in range(3):
            await self._clock.undisturbed()
            start = self._clock.now()
            self._gpu.submit([])
            await self._gpu.backend.wait()
            waits.append(self._clock.now() - start)
        self.floor = statistics.median(waits)

    @property
    def polled(self) -> bool:
        return self.floor > _POLLED

    def overhead(self, timestamps: bool) -> float:
        """How much too long a single short iteration may read."""
        platform = self._gpu.backend.platform
        if not timestamps:
            return 2 * self.floor
        return 2e-5 if platform.host == "native" and platform.adapter_type != "software" else 2e-4

    async def time(
        self,
        loaded: Loaded,
        repeats: int,
        timestamps: bool,
        count: int = 1,
        submits: int = 1,
        fresh: bool = False,
    ) -> list[Timing]:
        """Times `count` batches under one wait, each after its own untimed preparation.

        A batch for the wall clock is spread over `submits`, so that it may be long. A `fresh`
        one starts from zeroed scratch.
        """
        while True:
            await self._clock.undisturbed()
            interruptions = self._clock.interruptions
            if timestamps:
                timings = await self._by_timestamps(loaded, repeats, count, fresh)
            else:
                timings = [await self._by_wall_clock(loaded, repeats, submits, fresh)]
            if interruptions == self._clock.interruptions:
                return timings

    async def _by_wall_clock(
        self, loaded: Loaded, repeats: int, submits: int, fresh: bool
    ) -> Timing:
        backend, now = self._gpu.backend, self._clock.now
        await loaded.prepare(fresh)
        await backend.wait()
        start = now()
        if loaded.program.host_paced:
            await loaded.play(repeats)
            wall = max(now() - start, 1e-9)
            return Timing(None, wall, wall, wall)
        share = ceil_div(repeats, submits)
        parts = [min(share, repeats - done) for done in range(0, repeats, share)]
        buffers = [record(backend, loaded.commands * part) for part in parts]
        recorded = now()
        for buffer in buffers:
            backend.submit(buffer)
        await backend.wait()
        wall = max(now() - recorded, 1e-9)
        return Timing(None, wall, recorded - start + wall, max(wall - 1.25 * self.floor, 0))

    async def _by_timestamps(
        self, loaded: Loaded, repeats: int, count: int, fresh: bool
    ) -> list[Timing]:
        backend, now = self._gpu.backend, self._clock.now
        commands = loaded.commands * repeats
        await loaded.prepare(fresh)
        if not self.polled:
            await backend.wait()
        start = now()
        buffers = [record(backend, commands, 2 * number) for number in range(count)]
        recorded = now()
        for number, buffer in enumerate(buffers):
            if number:
                await loaded.prepare(fresh)
            backend.submit(buffer)
        await backend.wait()
        wall = max(now() - recorded, 1e-9)
        host = (recorded - start + wall) / count
        spans = await self._gpu.timestamps(count)
        busy = max(wall - 1.25 * self.floor, 0) / count
        # Batches that share a wait are alike, so one far shorter than the rest is a glitch.
        sound = believable(sum(spans), wall, self.floor, len(commands) * count)
        return [
            Timing(span, wall / count, host, max(span, busy / 4))
            if sound and span > statistics.median(spans) / 2 > 0
            else Timing(None, wall / count, host, busy)
            for span in spans
        ]

    async def time_passes(self, loaded: Loaded, rounds: int = 5) -> list[PassTime]:
        """The best time of each dispatch, in a pass of its own."""
        backend, steps = self._gpu.backend, loaded.program.steps
        timed = [i for i, s in enumerate(steps) if isinstance(s, Dispatch)][: TIMESTAMP_SLOTS // 2]
        slots = {step: 2 * number for number, step in enumerate(timed)}
        spans = []
        for _ in range(rounds if timed else 0):
            await loaded.prepare(fresh=True)
            for step, command in enumerate(loaded.commands):
                backend.submit(record(backend, [command], slots.get(step)))
            await backend.wait()
            spans.append(await self._gpu.timestamps(len(timed)))
        passes = []
        for step, times in zip(timed, zip(*spans, strict=True), strict=True):
            dispatch = steps[step]
            assert isinstance(dispatch, Dispatch)
            name = dispatch.label or loaded.program.calls[dispatch].kernel.entry
            if sound := [time for time in times if 0 < time < 60]:
                passes.append(PassTime(name=name[:MAX_LABEL], seconds=min(sound)))
        return passes
