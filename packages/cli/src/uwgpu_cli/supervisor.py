"""Measures through worker processes. When one dies or hangs, a new one takes the rest."""

import dataclasses
import json
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path

from uwgpu import NoAdapter, Options, UsageError, UwgpuError
from uwgpu.measurement.calibration import auto_axes
from uwgpu.measurement.events import (
    Cooldown,
    Event,
    Finished,
    GaveUp,
    Opened,
    Started,
    Working,
    parse_event,
)
from uwgpu.plan import Plan
from uwgpu.selection import Point
from uwgpu_api_types import Value

from .process import WorkerFailed, WorkerProcess

_REFUSALS = {b"UsageError": UsageError, b"NoAdapter": NoAdapter}
_START_SECONDS = 60
_ITERATIONS_A_STEP = 20
"""More iterations than any one step of measurement runs, when each is a long one."""


class Supervisor:
    def __init__(
        self,
        points: Sequence[Point],
        options: Options,
        files: Sequence[Path],
        timeout: float,
        on_print: Callable[[str], None],
    ) -> None:
        self._open = dict(enumerate(points))
        self._options, self._files, self._timeout = options, files, timeout
        self._on_print = on_print
        self._sizes: dict[object, dict[str, Value]] = {}
        self._opened = False
        self._working: Working | None = None

    def events(self, worker: WorkerProcess | None = None) -> Generator[Event, None, None]:
        """Like `uwgpu.blocking.events`. `worker` is one that has been started ahead."""
        while self._open:
            with worker or WorkerProcess() as worker:
                try:
                    yield from self._follow(worker)
                except (WorkerFailed, UsageError, NoAdapter) as error:
                    if not self._opened:
                        raise _before_any_device(error) from None
                    yield from self._blame(error)
            worker = None

    def _follow(self, worker: WorkerProcess) -> Iterator[Event]:
        indices, options = list(self._open), self._options
        points = [self._at_its_sweeps_sizes(point) for point in self._open.values()]
        worker.ask(Plan.of(points, options, self._files).model_dump_json(), self._on_print)
        self._working, pause = None, 0.0
        while self._open:
            line = worker.answer(self._patience() + pause)
            word, _, message = line.partition(b" ")
            if word in _REFUSALS:
                raise _REFUSALS[word](json.loads(message))
            if not line.startswith(b'{"kind":'):  # Printed while Python was still starting.
                self._on_print(line.decode(errors="replace").rstrip())
                continue
            event = _renumbered(parse_event(line), indices)
            pause = event.seconds if isinstance(event, Cooldown) else 0
            self._note(event)
            yield event

    def _patience(self) -> float:
        """The timeout, on top of what the work in hand is known to take."""
        if self._working is None:
            return max(self._timeout, _START_SECONDS)
        iteration = max(self._working.iteration_seconds, self._options.watchdog or 0)
        return self._timeout + _ITERATIONS_A_STEP * iteration + (self._options.idle_ms or 0) / 1000

    def _note(self, event: Event) -> None:
        if isinstance(event, Opened):
            self._opened = True
        elif isinstance(event, Working):
            self._working = event
        elif isinstance(event, Started):
            point = self._open[event.index]
            self._sizes[_sweep(point)] = {name: event.resolved[name] for name in auto_axes(point)}
        elif isinstance(event, Finished):
            del self._open[event.index]

    def _at_its_sweeps_sizes(self, point: Point) -> Point:
        """A sweep that an earlier worker began keeps the sizes that it had there."""
        sizes = self._sizes.get(_sweep(point), {})
        return dataclasses.replace(point, pinned={**point.pinned, **sizes})

    def _blame(self, error: Exception) -> Iterator[Finished]:
        """Fails the point that was being worked on; or all, if the worker could not begin."""
        if self._working is None:
            failed, message = list(self._open), f"no new worker could take over: {error}"
        else:
            failed = [self._working.index] if self._working.index in self._open else []
            message = f"{error}, while {self._working.phase}"
        for index in failed:
            point, options = self._open.pop(index), self._options
            result = point.without_rate("error", message, options.quick, options.unchecked)
            yield Finished(index=index, result=result)


def _before_any_device(error: Exception) -> UwgpuError:
    if isinstance(error, UwgpuError):
        return error
    return NoAdapter(f"no adapter opened: {error}; update the driver, or try another --adapter")


def _sweep(point: Point) -> object:
    """Equal for the points that share their `auto` sizes."""
    return point.benchmark, point.sweep, tuple(auto_axes(point))


def _renumbered(event: Event, indices: Sequence[int]) -> Event:
    """A worker counts only the points that it was given."""
    if isinstance(event, GaveUp):
        event.indices = [indices[index] for index in event.indices]
    elif hasattr(event, "index"):
        event.index = indices[event.index]
    return event
