"""`uwgpu.run`: measures benchmarks in one plain function call."""

from collections.abc import Callable, Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

from uwgpu_api_types import Run

from .blocking import complete
from .catalog import selection
from .catalog.selection import Point, Target
from .errors import UsageError
from .measurement.clock import BlockingClock
from .measurement.events import Event
from .measurement.session import measure
from .options import Options
from .results import Collector, Results


def events(points: Sequence[Point], options: Options) -> Generator[Event, None, None]:
    """The events of `measure`, as a plain iterator."""
    from .backends.native.backend import open_native  # wgpu takes 0.3 s to import.

    stream = measure(points, open_native, options, BlockingClock())
    try:
        while event := complete(anext(stream, None)):
            yield event
    finally:
        complete(stream.aclose())


def run(
    *targets: Target,
    params: Mapping[str, object] | None = None,
    sweep: bool = False,
    pin: Run | str | Path | None = None,
    on_event: Callable[[Event], object] | None = None,
    **options: Any,
) -> Results:
    """Measures benchmarks, given as objects, names, groups, globs or files; or the default suite.

    `params` gives an axis one value or a list, and `sweep` gives the others their declared grid.
    `pin` repeats the points of a run, or of a run file. Other keywords are the fields of `Options`.
    """
    if isinstance(pin, str | Path):
        pin = Results.load(pin)
    if pin:
        if params or sweep:
            raise UsageError("a pinned run takes its parameters from the baseline")
        options = selection.pinned_options(pin) | options
    settings = Options.of(**options)
    if pin:
        points = selection.pin(pin, targets)
    else:
        points = selection.select(targets, params, sweep=sweep, quick=settings.quick)
    collector = Collector(points)
    try:
        for event in events(points, settings):
            collector.add(event)
            if on_event:
                on_event(event)
    except KeyboardInterrupt as interrupt:
        if collector.finished:
            vars(interrupt)["results"] = collector.run()
            interrupt.add_note("What had finished is in this exception's `results`.")
        raise
    return collector.run()
