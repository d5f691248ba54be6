"""Times batches of iterations by GPU timestamps, with the wall clock as their witness."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ..backends.protocol import TIMESTAMP_SLOTS
from ..execution.gpu import Gpu
from ..execution.linking import Program
from ..execution.recording import Command, record
from ..quantities import ceil_div
from .clock import Clock

_CLOCK_SLACK = 1.5e-3
"""Browsers round their clocks to as much as a millisecond."""
_COMMAND_COST = 5e-6
"""What a host may spend on a command after `submit`, before the GPU sees it."""
_FLOOR_MARGIN = 1.25
"""A wait may add this many floors to the work that it waits for."""
_WITNESS_FLOORS = 16
"""Work as long as this many floors leaves a wait no room to hide short timestamps."""


class Runnable(Protocol):
    """What can be timed: a loaded program, or copies of one that are kept out of the cache."""

    program: Program
    commands: list[Command]

    async def prepare(self) -> None: ...

    async def play(self, repeats: int) -> None: ...


@dataclass(frozen=True)
class Timing:
    """One batch, in seconds."""

    seconds: float | None
    """By the timer that was asked for. None for timestamps that cannot be believed."""
    host: float
    """From the start of recording to completion."""
    length: float
    """The best guess at how long the device was busy, for sizing further batches."""


class Timer:
    """Times work on one device, and knows how far its two clocks can be trusted."""

    def __init__(self, gpu: Gpu, clock: Clock) -> None:
        self._gpu, self.clock = gpu, clock
        self.has_timestamps = "timestamp-query" in gpu.backend.platform.features
        self.floor = 0.0
        """What a wait takes when there is nothing to wait for. Firefox polls every 100 ms."""

    async def measure_floor(self) -> None:
        waits = []
        for _ in range(3):
            await self.clock.undisturbed()
            start = self.clock.now()
            self._gpu.submit([])
            await self._gpu.backend.wait()
            waits.append(self.clock.now() - start)
        self.floor = statistics.median(waits)

    def resolution(self, timestamps: bool) -> float:
        """The least difference between two times that means anything."""
        return self._gpu.timestamp_step if timestamps else self.floor

    def overhead(self, timestamps: bool) -> float:
        """How much too long a single short iteration may read."""
        platform = self._gpu.backend.platform
        if not timestamps:
            return 2 * self.floor
        return 2e-5 if platform.host == "native" and platform.adapter_type != "software" else 2e-4

    async def time(
        self,
        runnable: Runnable,
        repeats: int,
        timestamps: bool,
        submits: int = 1,
        prepare: bool = True,
    ) -> Timing:
        """Times one batch: from a clean start, or without `prepare` from where the last one ended.

        A batch for the wall clock is spread over `submits`, so that it may be long.
        """
        while True:
            await self.clock.undisturbed()
            interruptions = self.clock.interruptions
            if prepare:
                await runnable.prepare()
                await self._gpu.backend.wait()
            if timestamps:
                timing = await self._by_timestamps([runnable.commands * repeats])
            else:
                timing = await self._by_wall_clock(runnable, repeats, submits)
            # Work that goes on from earlier work cannot be done again.
            if interruptions == self.clock.interruptions or not prepare:
                return timing

    async def confirms(self, runnable: Runnable, repeats: int, batch_seconds: float) -> bool:
        """Whether timestamps agree with the wall clock over a stretch that dwarfs a slow wait.

        Under a poll, one sample is too short to tell: any span below the floor seems to agree.
        """
        wanted = _WITNESS_FLOORS * self.floor
        count = min(math.ceil(wanted / max(batch_seconds, 1e-9)), TIMESTAMP_SLOTS // 2)
        # Longer batches make up for too few slots, up to a floor each: far from any watchdog.
        longer = max(round(wanted / max(count * batch_seconds, 1e-9)), 1)
        await runnable.prepare()
        await self._gpu.backend.wait()
        batch = runnable.commands * (repeats * min(longer, 8))
        return (await self._by_timestamps([batch] * count)).seconds is not None

    async def _by_wall_clock(self, runnable: Runnable, repeats: int, submits: int) -> Timing:
        backend, now = self._gpu.backend, self.clock.now
        start = now()
        if runnable.program.host_paced:
            await runnable.play(repeats)
            wall = max(now() - start, 1e-9)
            return Timing(wall, wall, wall)
        share = ceil_div(repeats, submits)
        parts = [min(share, repeats - done) for done in range(0, repeats, share)]
        buffers = [record(backend, runnable.commands * part) for part in parts]
        recorded = now()
        for buffer in buffers:
            backend.submit(buffer)
        await backend.wait()
        wall = max(now() - recorded, 1e-9)
        return Timing(wall, recorded - start + wall, self._busy(wall))

    async def _by_timestamps(self, batches: Sequence[Sequence[Command]]) -> Timing:
        """The batches in a row under one wait, each with its own pair of timestamps."""
        backend, now = self._gpu.backend, self.clock.now
        start = now()
        buffers = [record(backend, batch, 2 * number) for number, batch in enumerate(batches)]
        recorded = now()
        for buffer in buffers:
            backend.submit(buffer)
        await backend.wait()
        wall = max(now() - recorded, 1e-9)
        host = recorded - start + wall
        span = sum(await self._gpu.timestamps(len(batches)))
        if self._believable(span, wall, sum(map(len, batches))):
            return Timing(span, host, max(span, self._busy(wall) / 4))
        return Timing(None, host, self._busy(wall))

    def _busy(self, wall: float) -> float:
        """The least that the device can have been busy, during a wait of `wall` seconds."""
        return max(wall - _FLOOR_MARGIN * self.floor, 0)

    def _believable(self, span: float, wall: float, commands: int) -> bool:
        """Whether timestamps agree with the wall clock around them. Rounded ones may span 0."""
        if not 0 <= span <= wall * 1.02 + _CLOCK_SLACK:
            return False
        overhead = _CLOCK_SLACK + min(commands * _COMMAND_COST, 6 * span)
        return self._busy(wall) <= 2 * span + overhead
