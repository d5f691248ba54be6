"""Batches a program's iterations into samples, by the timer that can be trusted."""

import math
from collections.abc import Awaitable, Callable
from statistics import fmean
from typing import TypeAlias

from ..backends import metal
from ..errors import DeviceError, Skip
from ..execution.recording import count_passes, needs_an_empty_pass
from ..quantities import format_value
from .device import MeasuringDevice
from .repeats import RepeatTrials
from .timer import Runnable, Timing

GROWTH = 4
"""The most that a size or a batch grows in one step."""
MOST_SINGLES = 64
"""The most iterations, each timed on its own, whose mean makes one sample."""
STEPS_A_SAMPLE = 10
"""Rounded timestamps must add up to this many steps in a sample."""
_MAX_COMMANDS = 20_000
_STRIKES = 3
"""Timestamps that contradict the wall clock this many times in a row are given up."""
_SUBMIT_SECONDS = 0.05
"""A long batch for the wall clock is split into submits of about this length."""
_LAUNCH_JITTER = 1e-6

Inspect: TypeAlias = Callable[[int], Awaitable[None]]
"""Called after each run, with the number of iterations since the clean start."""


class Batcher:
    """Finds how many iterations fill a sample, and takes the samples."""

    def __init__(
        self,
        device: MeasuringDevice,
        runnable: Runnable,
        inspect: Inspect | None = None,
        sample_seconds: float | None = None,
    ) -> None:
        self._sample_seconds = sample_seconds or device.options.sample_seconds
        self._device, self._timer, self._options = device, device.timer, device.options
        self._runnable, self._program, self._inspect = runnable, runnable.program, inspect
        self.repeats = 1
        """The iterations in a batch."""
        self.iteration_seconds = 0.0
        self.best_seconds = math.inf
        """The shortest iteration in any sample so far."""
        self.least_plausible = 0.0
        """Timestamps that make an iteration shorter than this are not believed."""
        self.singly = False
        """Whether each iteration is timed on its own, from a clean start."""
        self.notes: list[str] = []
        self.timestamps = not self._program.host_paced and self._options.timer != "cpu"
        if self.timestamps and not self._timer.has_timestamps:
            if self._options.timer == "gpu":
                raise Skip("needs the feature timestamp-query", "feature")
            self.timestamps = False
            self.notes.append("timed by the wall clock: no GPU timestamps")
        self._on_metal = metal.is_metal(device.platform)
        self._trials: dict[int, RepeatTrials] = {}
        """By the number of repeats."""

    @property
    def method(self) -> tuple[bool, bool]:
        """Samples can be mixed only for as long as this stays the same."""
        return self.timestamps, self.singly

    async def probe(self, enough: float) -> float:
        """Seconds an iteration. A first run pays for lazy set-up, so one over `enough` repeats."""
        self._suit_metal()
        await self._run_batch()
        first = self.iteration_seconds
        if enough < first <= self._device.watchdog * self._program.submits * GROWTH:
            await self._run_batch()
        return min(first, self.iteration_seconds)

    async def warm_up(self) -> None:
        """Runs one iteration, and then growing batches until one fills a sample."""
        watchdog = self._device.watchdog * self._program.submits
        seconds = await self.probe(self._target if self._target < watchdog / 50 else watchdog)
        if seconds > watchdog:
            raise outlasts(seconds / self._program.submits, self._device.watchdog)
        await self._grow()
        if self.timestamps and not await self._timestamps_outlast_a_slow_wait():
            await self._give_up_timestamps()

    async def sample(self) -> tuple[float, float]:
        """Seconds an iteration, by the timer and by the host. It may change `method`."""
        if not self.singly:
            # A clock that has ramped up since the warm-up has made the batch too short.
            self.repeats = self._next_repeats()
            seconds, host_seconds = await self._believed_batch()
            if self.repeats == 1 or await self._repeats_do_the_same_work(seconds):
                return seconds, host_seconds
            self.singly, self.repeats = True, 1
            self.notes.append("timed one iteration at a time: repeats do not do the same work")
        return await self._mean_of_singles()

    @property
    def _target(self) -> float:
        """How long a sample should be. The wall clock needs longer, to drown the wait's floor."""
        seconds = self._sample_seconds
        if self.timestamps or self._program.host_paced:
            return seconds
        return max(4 * seconds, min(20 * self._timer.floor, 200 * seconds))

    @property
    def _most_repeats(self) -> int:
        commands = self._runnable.commands
        most = _MAX_COMMANDS // max(len(commands), len(self._program.steps))
        # Dispatches alone share one pass, however often they repeat.
        if self._on_metal and (passes := count_passes(commands)) > 1:
            most = min(most, metal.MOST_PASSES // passes)
        if self.timestamps:  # Only the wall clock can spread a batch over several submits.
            most = min(most, int(self._device.watchdog / 2 / max(self.iteration_seconds, 1e-9)))
        return max(most, 1)

    def _suit_metal(self) -> None:
        """Keeps from Metal what it is known to get wrong."""
        commands = self._runnable.commands
        if not (self._on_metal and commands):
            return
        if (passes := count_passes(commands)) > metal.MOST_PASSES:
            allowed = f"Metal takes {metal.MOST_PASSES} in one submit"
            raise Skip(f"needs {passes:,} passes and runs of copies; {allowed}", "limit")
        if self.timestamps and needs_an_empty_pass(commands):
            why = "Metal has no timestamps around a copy"
            if self._options.timer == "gpu":
                raise Skip(why, "feature")
            self.timestamps = False
            self.notes.append(f"timed by the wall clock: {why}")

    def _next_repeats(self) -> int:
        """The batch that should fill a sample: the same one, if it is long enough."""
        # Doubling an iteration that is nearly long enough would miss the mark by more.
        enough = self._target * (0.8 if self.repeats == 1 else 1)
        if self.singly or self.repeats * self.iteration_seconds >= enough:
            return self.repeats
        wanted = math.ceil(1.15 * self._target / max(self.iteration_seconds, 1e-9))
        return max(min(wanted, self.repeats * GROWTH, self._most_repeats), self.repeats)

    async def _grow(self) -> None:
        while (repeats := self._next_repeats()) > self.repeats:
            self.repeats = repeats
            # These are no samples, and the samples that follow are inspected.
            timing = await self._time(repeats, sampling=False)
            self.iteration_seconds = timing.length / repeats

    async def _run(self, repeats: int, sampling: bool = False) -> Timing:
        """Times iterations from a clean start, and has their output inspected."""
        timing = await self._time(repeats, sampling)
        if self._inspect:
            await self._inspect(repeats)
        return timing

    async def _time(self, repeats: int, sampling: bool) -> Timing:
        if self._device.pacemaker:
            await self._device.pacemaker.keep_up(sampling)
        submits = math.ceil(repeats * self.iteration_seconds / _SUBMIT_SECONDS) or 1
        return await self._timer.time(self._runnable, repeats, self.timestamps, submits)

    async def _run_batch(self, sampling: bool = False) -> Timing:
        timing = await self._run(self.repeats, sampling)
        self.iteration_seconds = timing.length / self.repeats
        return timing

    async def _believed_batch(self, sampling: bool = True) -> tuple[float, float]:
        """Seconds an iteration, by the timer and by the host. Unsound timestamps are given up."""
        while True:
            for _ in range(_STRIKES):
                timing = await self._run_batch(sampling)
                if timing.seconds is not None and self._is_plausible(timing.seconds):
                    self.best_seconds = min(self.best_seconds, timing.seconds / self.repeats)
                    return timing.seconds / self.repeats, timing.host / self.repeats
            await self._give_up_timestamps()

    def _is_plausible(self, span: float) -> bool:
        least = self.repeats * self.least_plausible - self._timer.resolution(timestamps=True)
        if self.timestamps and span < least:
            return False
        return span > 0 or self.singly  # Rounding can miss one short iteration, but not a batch.

    async def _timestamps_outlast_a_slow_wait(self) -> bool:
        if self._timer.floor < self._target / 4:
            return True  # Each sample is long enough to be its own witness.
        batch_seconds = self.repeats * self.iteration_seconds
        for _ in range(_STRIKES):
            if await self._timer.confirms(self._runnable, self.repeats, batch_seconds):
                return True
        return False

    async def _give_up_timestamps(self) -> None:
        if self._options.timer == "gpu":
            message = "the GPU's timestamps contradict the wall clock; use --timer cpu"
            raise DeviceError(message, "timer")
        self.timestamps, self._trials = False, {}
        self.notes.append("timed by the wall clock: the GPU's timestamps contradict it")
        await self._run_batch()
        await self._grow()

    async def _repeats_do_the_same_work(self, in_batch: float) -> bool:
        """Holds a batch against a first iteration, and if they differ against a late one too."""
        if self.repeats not in self._trials:
            # The host's clock, and a processor that others share, are noisier than a GPU.
            noisy = self._device.capabilities.software or not self.timestamps
            self._trials[self.repeats] = RepeatTrials(
                margin=1.5 if noisy else 1.1,
                resolution=self._timer.resolution(self.timestamps) + _LAUNCH_JITTER,
                overhead=self._timer.overhead(self.timestamps),
            )
        trials = self._trials[self.repeats]
        trials.in_batch.append(in_batch)
        trials.first.append(_best_guess(await self._run(1)))
        while trials.verdict == "unsure":
            batch = await self._time(self.repeats, sampling=False)
            late = await self._timer.time(self._runnable, 1, self.timestamps, prepare=False)
            trials.in_batch.append(_best_guess(batch) / self.repeats)
            trials.late.append(_best_guess(late))
            trials.first.append(_best_guess(await self._run(1)))
        return trials.verdict == "same"

    async def _mean_of_singles(self) -> tuple[float, float]:
        """The mean of several, as the best of short times would be the luckiest rounding."""
        timestamps, now = self.timestamps, self._timer.clock.now
        deadline = now() + self._target
        singles = [await self._believed_batch()]
        while len(singles) < MOST_SINGLES:
            total = sum(seconds for seconds, _ in singles)
            resolved = not timestamps or total >= STEPS_A_SAMPLE * self._timer.resolution(True)
            if total and resolved and now() >= deadline:
                break
            singles.append(await self._believed_batch(sampling=False))
        if timestamps == self.timestamps and not any(seconds for seconds, _ in singles):
            await self._give_up_timestamps()
        if timestamps != self.timestamps:
            return await self._mean_of_singles()
        return fmean(seconds for seconds, _ in singles), fmean(host for _, host in singles)


def _best_guess(timing: Timing) -> float:
    return timing.length if timing.seconds is None else timing.seconds


def outlasts(seconds: float, watchdog: float) -> Skip:
    return Skip(
        f"one submit would take about {format_value(seconds, 's')}, "
        f"over the watchdog limit (--watchdog) of {watchdog:g} s",
        "watchdog",
    )
