"""Sees a run through. When its worker or browser dies or hangs, a new one takes the rest."""

import dataclasses
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from uwgpu import Options, UwgpuError
from uwgpu.catalog.plan import Plan
from uwgpu.catalog.selection import Point
from uwgpu.errors import explain
from uwgpu.measurement.calibration import auto_axes
from uwgpu.measurement.events import Compiling, Event, Finished, GaveUp, Opened, Started, Working
from uwgpu_api_types import Value

from .hosts import Host


class Supervisor:
    def __init__(self, points: Sequence[Point], options: Options, files: Sequence[Path]) -> None:
        self._open = dict(enumerate(points))
        self._options, self._files = options, files
        self._sizes: dict[object, dict[str, Value]] = {}
        self._opened = False
        self._working: Working | Compiling | None = None

    def events(self, host: Host) -> Generator[Event, None, None]:
        """Like `uwgpu.blocking.events`: one `Finished` for each point, once a device has opened."""
        while self._open:
            try:
                yield from self._follow(host)
            except UwgpuError as error:
                if not self._opened:
                    raise
                yield from self._blame(error)

    def _follow(self, host: Host) -> Iterator[Event]:
        indices, self._working = list(self._open), None
        points = [self._at_its_sweeps_sizes(point) for point in self._open.values()]
        with closing(host(Plan.of(points, self._options, self._files))) as events:
            for event in events:
                # The host counts only the points that it was given.
                if isinstance(event, GaveUp):
                    event.indices = [indices[index] for index in event.indices]
                elif hasattr(event, "index"):
                    event.index = indices[event.index]
                self._note(event)
                yield event
                if not self._open:
                    return
        raise UwgpuError("the measurement ended early")

    def _note(self, event: Event) -> None:
        if isinstance(event, Opened):
            self._opened = True
        elif isinstance(event, Working | Compiling):
            self._working = event
        elif isinstance(event, Started):
            point = self._open[event.index]
            self._sizes[_sweep(point)] = {name: event.resolved[name] for name in auto_axes(point)}
        elif isinstance(event, Finished):
            del self._open[event.index]

    def _at_its_sweeps_sizes(self, point: Point) -> Point:
        """A sweep that was begun before a restart keeps the sizes that it had then."""
        sizes = self._sizes.get(_sweep(point), {})
        return dataclasses.replace(point, pinned={**point.pinned, **sizes})

    def _blame(self, error: UwgpuError) -> Iterator[Finished]:
        """Fails the point that was being worked on; or all, if a restart could not begin."""
        if isinstance(self._working, Compiling):
            # One at a time, the shader that the driver dies on will show.
            self._options = self._options.model_copy(update={"compile_ahead": 0})
            return
        if self._working is None:
            failed, message = list(self._open), f"the restart failed: {explain(error)}"
        else:
            failed = [self._working.index] if self._working.index in self._open else []
            message = f"while {self._working.phase}, {explain(error)}"
        for index in failed:
            point, options = self._open.pop(index), self._options
            result = point.without_rate("error", "crash", message, options.quick, options.unchecked)
            yield Finished(index=index, result=result)


def _sweep(point: Point) -> object:
    """Equal for the points that share their `auto` sizes."""
    return point.benchmark, point.sweep, tuple(auto_axes(point))
