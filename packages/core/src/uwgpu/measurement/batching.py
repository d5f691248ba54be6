"""Batches one loaded program's iterations into samples, by the timer that can be trusted."""

import math
from statistics import fmean

from ..errors import DeviceError, Skip
from ..execution.loaded import Loaded
from ..options import Options
from ..quantities import format_value
from .pacemaker import Pacemaker
from .timer import Timer, Timing

GROWTH = 4
"""The most that a size or a batch grows in one step."""
_MAX_COMMANDS = 20_000
_STRIKES = 3
_MOST_SINGLES = 16
_SUBMIT_SECONDS = 0.05


class Batcher:
    def __init__(
        self,
        timer: Timer,
        pacemaker: Pacemaker | None,
        loaded: Loaded,
        options: Options,
        watchdog: float,
    ) -> None:
        self._timer, self._pacemaker, self._loaded = timer, pacemaker, loaded
        self._options, self._watchdog = options, watchdog
        self.repeats = 1
        """The iterations in the batch that ran last."""
        self.notes: list[str] = []
        self._singly = False
        self.iteration_seconds = 0.0
        self.timestamps = not loaded.program.host_paced and options.timer != "cpu"
        if self.timestamps and not timer.has_timestamps:
            if options.timer == "gpu":
                raise Skip("needs the feature timestamp-query", "feature")
            self.timestamps = False
            self.notes.append("timed by the wall clock: no GPU timestamps")
        self._most = max(1, _MAX_COMMANDS // len(loaded.program.steps))

    @property
    def _target(self) -> float:
        """How long a sample should be. The wall clock needs longer, to drown the wait's floor."""
        seconds = self._options.sample_seconds
        if self.timestamps or self._loaded.program.host_paced:
            return seconds
        return max(4 * seconds, min(20 * self._timer.floor, 200 * seconds))

    async def _time(
        self, count: int = 1, sampling: bool = False, fresh: bool = False
    ) -> list[Timing]:
        if self._pacemaker:
            await self._pacemaker.keep_up(sampling)
        submits = math.ceil(self.repeats * self.iteration_seconds / _SUBMIT_SECONDS) or 1
        timings = await self._timer.time(
            self._loaded, self.repeats, self.timestamps, count, submits, fresh or self._singly
        )
        self.iteration_seconds = min(timing.length for timing in timings) / self.repeats
        return timings

    async def probe(self, enough: float) -> float:
        """Seconds an iteration. A first run pays for lazy set-up, so one over `enough` repeats."""
        await self._time(fresh=True)
        first = self.iteration_seconds
        if enough < first <= self._watchdog * self._loaded.program.submits * GROWTH:
            await self._time(fresh=True)
        return min(first, self.iteration_seconds)

    def _next_repeats(self) -> int:
        """The batch that should fill a sample: the same one, if it is long enough."""
        # Doubling an iteration that is nearly long enough would miss the mark by more.
        enough = self._target * (0.8 if self.repeats == 1 else 1)
        if self.repeats * self.iteration_seconds >= enough:
            return self.repeats
        wanted = math.ceil(1.15 * self._target / max(self.iteration_seconds, 1e-9))
        return min(wanted, self.repeats * GROWTH, self._most)

    async def warm_up(self) -> None:
        """Runs growing batches until one fills a sample."""
        watchdog = self._watchdog * self._loaded.program.submits
        seconds = await self.probe(self._target if self._target < watchdog / 50 else watchdog)
        if seconds > watchdog:
            raise outlasts(seconds / self._loaded.program.submits, self._watchdog)
        if self._loaded.program.has("scratch"):
            await self._time()
        while (repeats := self._next_repeats()) > self.repeats:
            self.repeats = repeats
            await self._time()
        if self._loaded.program.has("state", "scratch") and not self._singly:
            await self._distrust_repeats(seconds)

    async def _distrust_repeats(self, first: float) -> None:
        """Stops batching if repeats do less than the first iteration, as a sort in place does."""
        repeats, repeated = self.repeats, self.iteration_seconds
        self.repeats, explicable = 1, 2 * repeated + self._timer.overhead(self.timestamps)
        for _ in range(_STRIKES):
            if first > explicable:
                first = await self.probe(math.inf)
        if first <= explicable:
            self.repeats, self.iteration_seconds = repeats, repeated
            return
        self._singly, self._most = True, 1
        self.notes.append("timed one iteration at a time: repeats find their work already done")

    async def sample(self, wanted: int) -> list[tuple[float, float]]:
        """At least one sample, at most `wanted`: seconds an iteration, by the timer and the host.

        If the timestamps prove unsound, `timestamps` turns false, and this and all later samples
        are by the wall clock.
        """
        if not self._singly:
            return await self._sample(wanted)
        # The mean of several, as the best of short times would be the luckiest rounding.
        count = min(math.ceil(self._target / max(self.iteration_seconds, 1e-9)), _MOST_SINGLES)
        timestamps = self.timestamps
        singles = [(await self._sample(1))[0] for _ in range(count)]
        if timestamps != self.timestamps:
            return await self.sample(wanted)
        return [(fmean(s for s, _ in singles), fmean(host for _, host in singles))]

    async def _sample(self, wanted: int) -> list[tuple[float, float]]:
        # A clock that has ramped up since the warm-up has made the batch too short.
        self.repeats = self._next_repeats()
        for _ in range(_STRIKES if self.timestamps else 0):
            timings = await self._time(min(wanted, 3) if self._timer.polled else 1, sampling=True)
            if sound := [(t.gpu / self.repeats, t.host / self.repeats) for t in timings if t.gpu]:
                return sound
        if self.timestamps:
            if self._options.timer == "gpu":
                raise DeviceError(
                    "the GPU's timestamps contradict the wall clock; use --timer cpu", "timer"
                )
            self.timestamps = False
            self.notes.append("timed by the wall clock: the GPU's timestamps contradict it")
            await self.warm_up()
        timing = (await self._time(sampling=True))[0]
        return [(timing.wall / self.repeats, timing.host / self.repeats)]


def outlasts(seconds: float, watchdog: float) -> Skip:
    return Skip(
        f"one submit would take about {format_value(seconds, 's')}, "
        f"over the watchdog limit (--watchdog) of {watchdog:g} s",
        "watchdog",
    )
