"""Times each dispatch of a workload in a pass of its own."""

import statistics

from uwgpu_api_types import PassTime
from uwgpu_api_types.base import MAX_LABEL
from uwgpu_api_types.result import MAX_PASSES

from ..backends.protocol import TIMESTAMP_SLOTS
from ..errors import Skip
from ..execution.loaded import LoadedProgram
from ..execution.recording import record
from ..workload.steps import Dispatch
from .clock import Clock

_ROUNDS = 5
_FINE_STEPS = 20
"""A span of this many steps of the timestamps is rounded by 5% at most."""
_LEAST_STEPS = 8
"""Rounded spans must add up to this many steps before their mean says anything."""
_MOST_ROUNDS = 400
_SECONDS = 2.0
"""No further round starts after this long, once there have been `_ROUNDS`."""
_ABSURD_SECONDS = 60


async def time_passes(loaded: LoadedProgram, clock: Clock) -> tuple[list[PassTime], list[str]]:
    """The time of each dispatch, and the names of those that the timer cannot resolve.

    A time is the best of a few rounds. Browsers round timestamps to as much as 100 µs, so that a
    short pass reads as zero or as a whole step; its time is then the mean of many rounds.
    """
    program = loaded.program
    names = [
        (step.label or program.calls[step].kernel.entry)[:MAX_LABEL]
        for step in program.steps
        if isinstance(step, Dispatch)
    ]
    if len(names) > MAX_PASSES:
        raise Skip(f"--passes times at most {MAX_PASSES:,} dispatches", "limit")
    spans: list[list[float]] = [[] for _ in names]
    deadline = clock.now() + _SECONDS
    for number in range(1, _MOST_ROUNDS + 1):
        for times, span in zip(spans, await _time_one_iteration(loaded), strict=True):
            if 0 <= span < _ABSURD_SECONDS:
                times.append(span)
        enough = 2 * _FINE_STEPS * loaded.gpu.timestamp_step
        resolved = all(sum(times) >= enough for times in spans)
        if number >= _ROUNDS and (resolved or clock.now() > deadline):
            break
    passes, too_short = [], []
    for name, times in zip(names, spans, strict=True):
        if seconds := _estimate(times, loaded.gpu.timestamp_step):
            passes.append(PassTime(name=name, seconds=seconds))
        else:
            too_short.append(name)
    return passes, too_short


def _estimate(times: list[float], step: float) -> float | None:
    if not any(times):
        return None
    if statistics.median(times) >= _FINE_STEPS * step:
        return min(time for time in times if time)
    return statistics.fmean(times) if sum(times) >= _LEAST_STEPS * step else None


async def _time_one_iteration(loaded: LoadedProgram) -> list[float]:
    """The span of each dispatch. Timestamps are fetched whenever the slots run out."""
    gpu, spans, pending = loaded.gpu, [], 0
    await loaded.prepare()
    for step, command in zip(loaded.program.steps, loaded.commands, strict=True):
        timed = isinstance(step, Dispatch)
        gpu.backend.submit(record(gpu.backend, [command], 2 * pending if timed else None))
        pending += timed
        if pending == TIMESTAMP_SLOTS // 2:
            await gpu.backend.wait()
            spans += await gpu.timestamps(pending)
            pending = 0
    await gpu.backend.wait()
    return spans + (await gpu.timestamps(pending) if pending else [])
