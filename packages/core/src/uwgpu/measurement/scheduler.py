"""Schedules a run: points are sized, gathered into waves, and sampled in turn."""

import itertools
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import Literal

from uwgpu_api_types import Status, StopReason, derive_value

from ..errors import DeviceError, DeviceLost, Mismatch, OutOfMemory, Skip, UwgpuError, explain
from ..quantities import MiB, format_bytes
from . import fingerprints
from .calibration import Calibrator, Values, auto_axes
from .device import MeasuringDevice
from .events import (
    Built,
    Compiling,
    Cooldown,
    Event,
    Finished,
    GaveUp,
    Round,
    Sampled,
    Started,
    Working,
)
from .job import Job
from .sampler import cold_room
from .stopping import Thermostat

_PLANNING_SECONDS = 0.5
"""A wave closes when sizing it has taken this long, so that results keep arriving."""
_HEARTBEAT_SECONDS = 1.0
_FIRST_WINDOW = 8
_SMALLEST_BUDGET = 16 * MiB
"""A failed allocation halves the memory budget, down to this."""


class Scheduler:
    """Takes jobs to their results on one device.

    After `DeviceLost` or `OutOfMemory`, which `run` raises, the device is of no further use.
    """

    def __init__(self, device: MeasuringDevice, thermostat: Thermostat, sent: set[str]) -> None:
        self._device, self._thermostat, self._sent = device, thermostat, sent
        self._calibrator = Calibrator(device)
        self._compiled: list[Job] = []
        self._started = False

    async def run(self, jobs: Sequence[Job]) -> AsyncIterator[Event]:
        device, waiting = self._device, deque(jobs)
        if jobs and not self._started:
            self._started = True
            async for event in self._attempt(jobs[0], "calibrating", device.start):
                yield event
        while waiting and not device.clock.time_is_up:
            wave: list[Job] = []
            deadline = device.clock.now() + _PLANNING_SECONDS
            while waiting and len(wave) < device.options.wave:
                job = waiting[0]
                opens_the_run = device.clock.is_watched and jobs[0] in wave
                if opens_the_run and job.point.benchmark is not jobs[0].point.benchmark:
                    break
                async for event in self._plan(job, waiting):
                    yield event
                if job.program and wave and not self._fit_together([*wave, job]):
                    break
                waiting.popleft()
                if job.program:
                    wave.append(job)
                    # Finalists are compared closely, so they are kept together.
                    if device.clock.now() > deadline and not job.point.contest:
                        break
            async for event in self._sample_wave(wave):
                yield event
            # A job whose candidate has failed goes again, with the next one.
            waiting.extendleft(job for job in reversed(wave) if job.result is None)
        device.forget_built_ahead()

    def _fit_together(self, jobs: Sequence[Job]) -> bool:
        device = self._device
        programs = [(job.point, job.program) for job in jobs if job.program]
        extras = [cold_room(device, point, program) for point, program in programs]
        # Cold samples are taken for one job at a time, unless they are the value.
        extra = sum(extras) if device.options.cache == "cold" else max(extras)
        needed = sum(program.footprint for _, program in programs)
        memory = device.capabilities.memory
        return needed + (extra if max(extras) < memory else 0) <= device.gpu.room

    async def _plan(self, job: Job, waiting: Sequence[Job]) -> AsyncIterator[Event]:
        """Gives a job its program, or its result."""

        async def choose() -> None:
            assert job.values is not None
            job.candidates = await self._calibrator.rank(job.point, job.values)

        if job.point.contest and job.point.contest.stage == "identify":
            async for event in self._identify(job):
                yield event
        if job.result is None and job.values is None:
            if self._device.compiles_ahead and job not in self._compiled and len(waiting) > 1:
                self._compiled = list(itertools.islice(waiting, self._compile_window(job)))
                yield Compiling()
                await self._device.compile_ahead(other.point for other in self._compiled)
            async for event in self._size_sweep(_sweep_of(job, waiting)):
                yield event
        if job.result is None and job.program is None:
            async for event in self._attempt(job, "calibrating", choose):
                yield event
            if job.program and job.point.contest:
                yield self._built(job)

    def _compile_window(self, job: Job) -> int:
        """How many points to compile together. A visitor should not wait long for a first one."""
        options = self._device.options
        if self._device.platform.host != "browser" or job.point.contest:
            return options.compile_ahead
        return min(max(2 * len(self._compiled), _FIRST_WINDOW), options.compile_ahead)

    async def _identify(self, job: Job) -> AsyncIterator[Event]:
        """Builds a point and tells its fingerprint. Nothing is compiled or run."""

        async def build() -> None:
            job.values = job.point.benchmark.smallest(job.point.params)
            self._device.programs(job.point.benchmark, job.values)

        async for event in self._attempt(job, "calibrating", build):
            yield event
        if job.result is None:
            yield self._built(job)
            job.fail("skipped", "declined", "it was only built")
            yield self.finish(job)

    def _built(self, job: Job) -> Built:
        assert job.values is not None
        workloads = [p.workload for p in self._device.programs(job.point.benchmark, job.values)]
        return Built(index=job.index, fingerprint=fingerprints.of_work(workloads))

    async def _size_sweep(self, sweep: Sequence[Job]) -> AsyncIterator[Event]:
        """Sizes the most default point by the time budget; slower ones may shrink the sizes."""
        shared = None

        async def size(job: Job) -> None:
            nonlocal shared
            values = await self._calibrator.size(job.point, shared)
            shared = {name: values[name] for name in auto_axes(job.point)}
            sized[job] = values

        sized: dict[Job, Values] = {}
        for job in sorted(sweep, key=_distance_from_default):
            async for event in self._attempt(job, "calibrating", partial(size, job)):
                yield event
        for job, values in sized.items():
            job.values = values | (shared or {})

    async def _sample_wave(self, wave: list[Job]) -> AsyncIterator[Event]:
        device = self._device
        for job in wave:
            async for event in self._attempt(job, "warming", partial(job.warm_up, device)):
                yield event
            if job.is_loaded:
                yield Started(index=job.index, resolved=job.resolved)
        self._thermostat.start_wave()
        number = 0
        while wave := [job for job in wave if job.is_loaded]:
            for job in wave:
                if device.clock.time_is_up:
                    async for event in self._end_early(wave):
                        yield event
                    return
                async for event in self._attempt(job, "sampling", job.sampler.sample):
                    yield event
                if job.is_loaded:
                    yield _progress(job)
            number += 1
            yield Round(number=number)
            async for event in self._end_round([job for job in wave if job.is_loaded]):
                yield event

    async def _end_early(self, wave: Sequence[Job]) -> AsyncIterator[Event]:
        for job in wave:
            if job.is_loaded and job.sampler.series.taken:
                conclude = partial(job.conclude, "interrupted")
                async for event in self._attempt(job, "checking", conclude):
                    yield event

    async def _end_round(self, sampled: Sequence[Job]) -> AsyncIterator[Event]:
        device = self._device
        # What the host paces varies with the host's load, and says nothing of the GPU's heat.
        gauges = [job for job in sampled if not job.sampler.loaded.program.host_paced]
        hot = [job for job in gauges if job.sampler.series.last_was_throttled]
        verdict = self._thermostat.after_round(len(hot), len(gauges))
        reasons: dict[Job, StopReason | None] = {j: j.sampler.series.stop_reason for j in sampled}
        reasons.update((job, "samples") for job in sampled if job.sampler.ends_early)
        if verdict == "give up" and (stopped := [j for j in hot if not j.sampler.series.exactly]):
            yield GaveUp(indices=[job.index for job in stopped])
            reasons.update(dict.fromkeys(stopped, "throttled"))
        for job, reason in reasons.items():
            if reason:
                conclude = partial(job.conclude, reason)
                async for event in self._attempt(job, "checking", conclude):
                    yield event
        if verdict == "cool down":
            yield Cooldown(seconds=device.options.cooldown)
            await device.clock.sleep(device.options.cooldown)

    async def _attempt(
        self,
        job: Job,
        phase: Literal["calibrating", "warming", "sampling", "checking"],
        action: Callable[[], Awaitable[None] | AsyncIterator[None]],
    ) -> AsyncIterator[Event]:
        """Does a job's next piece of work. Whatever goes wrong becomes that job's result.

        Work that may take long yields as it goes, and `Working` is repeated as a sign of life.
        """
        now = self._device.clock.now
        yield Working(index=job.index, phase=phase, iteration_seconds=job.iteration_seconds)
        fatal = None
        try:
            work = action()
            if isinstance(work, AsyncIterator):
                due = now() + _HEARTBEAT_SECONDS
                async for _ in work:
                    if now() > due:
                        seconds, due = job.iteration_seconds, now() + _HEARTBEAT_SECONDS
                        yield Working(index=job.index, phase="checking", iteration_seconds=seconds)
            else:
                await work
        except (Exception, SystemExit) as error:
            fatal = error if isinstance(error, DeviceLost | OutOfMemory) else None
            budget = self._device.capabilities.memory
            if isinstance(error, OutOfMemory) and budget > _SMALLEST_BUDGET:
                halved = format_bytes(budget // 2)
                job.notes = [f"an allocation failed, so the memory budget was halved to {halved}"]
            elif isinstance(error, Mismatch | DeviceError) and job.candidates[1:] and not fatal:
                job.pass_over_candidate(explain(error))
            else:
                reason = error.reason if isinstance(error, UwgpuError) else "exception"
                job.fail(_status(error), reason, explain(error))
        if job.result:
            yield self.finish(job)
        if fatal:
            raise fatal

    def finish(self, job: Job) -> Finished:
        assert job.result
        shaders = {key: text for key, text in job.shaders.items() if key not in self._sent}
        if job.point.contest and job.point.contest.stage != "final":
            shaders = {}  # No run holds a trial's WGSL.
        self._sent.update(shaders)
        job.unload()
        return Finished(index=job.index, result=job.result, shaders=shaders)


def _progress(job: Job) -> Sampled:
    program, taken = job.sampler.loaded.program, job.sampler.series.taken
    return Sampled(
        index=job.index,
        value=derive_value(job.point.benchmark.unit, program.workload.amount, min(taken)),
        samples=len(taken),
        verified=bool(program.checks),
        amount=program.workload.amount,
        seconds=min(taken),
        timer="gpu" if job.sampler.batcher.timestamps else "cpu",
    )


def _status(error: BaseException) -> Status:
    if isinstance(error, Skip):
        return "skipped"
    return "wrong" if isinstance(error, Mismatch) else "error"


def _sweep_of(job: Job, waiting: Sequence[Job]) -> list[Job]:
    """The unfinished jobs that share their `auto` sizes with this one."""
    point, autos = job.point, auto_axes(job.point)
    if not autos:
        return [job]
    return [
        other
        for other in waiting
        if (other.point.benchmark, other.point.sweep) == (point.benchmark, point.sweep)
        and other.result is None
        and auto_axes(other.point) == autos
    ]


def _distance_from_default(job: Job) -> int:
    defaults = job.point.benchmark.defaults
    return sum(value != defaults[name] for name, value in job.point.params.items())
