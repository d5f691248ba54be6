"""The host over a worker. When the worker dies or hangs, a new one takes the rest."""

import dataclasses
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass

from uwgpu_api_types import Platform, Value

from ..catalog.definition import Benchmark
from ..catalog.parcel import Parcel
from ..catalog.plan import Plan
from ..catalog.selection import Point
from ..errors import NoAdapter, UwgpuError, explain
from ..measurement.calibration import auto_axes
from ..measurement.events import Compiling, Event, Finished, GaveUp, Opened, Started, Working
from ..options import Options
from .answers import read_answer
from .protocol import OnPrint, Worker, WorkerFailed, WorkerLost


@dataclass(frozen=True)
class Luggage:
    """What each new worker needs in order to know the users' benchmarks."""

    files: Sequence[str] = ()
    parcel: Parcel | None = None
    packed: Sequence[Benchmark] = ()
    """The benchmarks in the parcel, in its order."""


class Supervisor:
    """A host that keeps one worker, starts it when it is first needed, and replaces it.

    `fallback` starts a worker on a software adapter. It takes the place of `start` if that
    reaches no device at all.
    """

    def __init__(
        self,
        start: Callable[[], Worker],
        luggage: Luggage,
        timeout: float,
        on_print: OnPrint,
        fallback: Callable[[], Worker] | None = None,
    ) -> None:
        self._start, self._fallback = start, fallback
        self._luggage, self._timeout, self._on_print = luggage, timeout, on_print
        self._worker: Worker | None = None
        self._platforms: dict[str | None, Platform] = {}
        """The device that each value of the option `adapter` opened first."""

    def measure(self, points: Sequence[Point], options: Options) -> Generator[Event, None, None]:
        batch = _Batch(points, options)
        while batch.unfinished:
            was_idle = self._worker is not None
            try:
                yield from self._follow(batch)
            except UwgpuError as error:
                self.close()
                if isinstance(error, WorkerLost) and batch.forgives():
                    continue
                if batch.opened:
                    yield from batch.blame(error)
                elif was_idle and isinstance(error, WorkerFailed):
                    continue  # It died between two batches, which is no point's fault.
                elif self._fallback and isinstance(error, NoAdapter | WorkerFailed):
                    self._on_print(f"No GPU was reached, so software is next: {error}")
                    self._start, self._fallback = self._fallback, None
                else:
                    raise
            except BaseException:
                self.close()  # The caller has stopped early, and the worker is still at work.
                raise

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None

    def _follow(self, batch: "_Batch") -> Iterator[Event]:
        """Has the worker measure what is left of a batch."""
        plan = Plan.of(batch.begin_attempt(), batch.options, packed=self._luggage.packed)
        if self._worker is None:
            self._worker = self._start()
            plan.files, plan.parcel = list(self._luggage.files), self._luggage.parcel
        self._worker.send(plan.model_dump_json())
        for event in read_answer(self._worker, batch.options, self._timeout):
            if isinstance(event, Opened):
                self._fallback = None
                self._keep_to_one_device(event.platform, batch.options)
            batch.note(event)
            yield event
        if batch.unfinished:
            raise WorkerFailed("the measurement ended early")

    def _keep_to_one_device(self, opened: Platform, options: Options) -> None:
        """After a crash a system may offer another GPU, or software. One run never mixes two."""
        first = self._platforms.setdefault(options.adapter, opened)
        if (first.name, first.backend) != (opened.name, opened.backend):
            raise NoAdapter(f"{first.name} is no longer offered, but {opened.name}")


class _Batch:
    """The progress of one list of points, over however many workers it takes."""

    def __init__(self, points: Sequence[Point], options: Options) -> None:
        self.unfinished = dict(enumerate(points))
        self.options = options
        self.opened = False
        self._sent: list[int] = []
        """The indices of the points that the present worker was given."""
        self._sizes: dict[object, dict[str, Value]] = {}
        self._activity: Working | Compiling | None = None
        self._forgiven: set[int] = set()

    def forgives(self) -> bool:
        """Whether a lost worker costs nothing. A second loss at one point is that point's fault."""
        if not isinstance(self._activity, Working):
            return True
        is_first = self._activity.index not in self._forgiven
        self._forgiven.add(self._activity.index)
        return is_first

    def begin_attempt(self) -> list[Point]:
        """The points for the next worker. A sweep that has begun keeps the sizes that it had."""
        self._sent, self._activity = list(self.unfinished), None
        return [
            dataclasses.replace(point, pinned={**point.pinned, **self._sizes[_sweep(point)]})
            if _sweep(point) in self._sizes
            else point
            for point in self.unfinished.values()
        ]

    def note(self, event: Event) -> None:
        """Records an event, and renumbers it: a worker counts only the points that it got."""
        if isinstance(event, GaveUp):
            event.indices = [self._sent[index] for index in event.indices]
        elif hasattr(event, "index"):
            event.index = self._sent[event.index]

        if isinstance(event, Opened):
            self.opened = True
        elif isinstance(event, Working | Compiling):
            self._activity = event
        elif isinstance(event, Started):
            point = self.unfinished[event.index]
            self._sizes[_sweep(point)] = {name: event.resolved[name] for name in auto_axes(point)}
        elif isinstance(event, Finished):
            del self.unfinished[event.index]

    def blame(self, error: UwgpuError) -> Iterator[Finished]:
        """Fails the point that was being worked on; or all, if a restart could not begin."""
        activity = self._activity
        if isinstance(activity, Compiling):
            # One at a time, the shader that the driver dies on will show.
            self.options = self.options.model_copy(update={"compile_ahead": 0})
            return
        if activity is None:
            failed, when = list(self.unfinished), "the restart failed:"
        else:
            failed = [activity.index] if activity.index in self.unfinished else []
            when = f"while {activity.phase},"
        message = f"{when} {explain(error)}"
        quick, unchecked = self.options.quick, self.options.unchecked
        for index in failed:
            point = self.unfinished.pop(index)
            result = point.without_rate("error", error.reason, message, quick, unchecked)
            yield Finished(index=index, result=result)


def _sweep(point: Point) -> object:
    """Equal for the points that share their `auto` sizes."""
    return point.benchmark, point.sweep, tuple(auto_axes(point))
