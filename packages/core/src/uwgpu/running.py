"""`uwgpu.run`: measures benchmarks in one plain function call."""

from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from uwgpu_api_types import Run

from .catalog import selection
from .catalog.selection import Target
from .errors import UsageError
from .measurement.events import Event
from .options import Options
from .results import Collector, Results


def run(
    *targets: Target,
    params: Mapping[str, object] | None = None,
    sweep: bool = False,
    pin: Run | str | Path | None = None,
    labels: Mapping[str, object] | None = None,
    on_event: Callable[[Event], object] | None = None,
    browser: str | None = None,
    headed: bool = False,
    dawn: bool = False,
    isolated: bool = False,
    timeout: float | None = None,
    **options: Any,
) -> Results:
    """Measures benchmarks, given as objects, names, groups, globs or files; or the default suite.

    `params` gives an axis one value or a list, and `sweep` gives the others their declared grid.
    `pin` repeats the points of a run, or of a run file. `labels` go into the `context`.

    The work is done on wgpu in this process. `isolated` moves it to a worker process, `browser`
    to an installed browser and `dawn` to Dawn in Node. There an abort, or a hang of `timeout`
    seconds, costs only one result. Other keywords are the fields of `Options`.
    """
    # A page imports this module too, and has no hosts.
    from .ceilings import Ceilings
    from .hosts.context import context_of
    from .hosts.definitions import Definitions
    from .hosts.places import Place, open_host

    place = Place(browser, headed, dawn, isolated, timeout)
    baseline = Results.load(pin) if isinstance(pin, str | Path) else pin
    if baseline:
        if params or sweep:
            raise UsageError("a pinned run takes its parameters from the baseline")
        options = selection.pinned_options(baseline, in_browser=browser is not None) | options
    settings = Options.of(**options)
    place.check(settings)
    context = context_of(targets, labels)
    definitions = Definitions() if place.is_in_process else Definitions.of(targets)
    if baseline:
        points = selection.pin(baseline, targets)
    else:
        points = selection.select(targets, params, sweep=sweep, quick=settings.quick)

    collector, ceilings = Collector(points, context), Ceilings(settings)
    host = open_host(place, definitions.narrowed_to(point.benchmark for point in points))
    try:
        with closing(host):
            with closing(host.measure(points, settings)) as events:
                for event in events:
                    ceilings.note(event)
                    collector.add(event)
                    if on_event:
                        on_event(event)
            measured = collector.run()
            ceilings.complete(measured, host)
    except KeyboardInterrupt as interrupt:
        if collector.finished:
            vars(interrupt)["results"] = collector.run()
            interrupt.add_note("What had finished is in this exception's `results`.")
        raise
    return measured
