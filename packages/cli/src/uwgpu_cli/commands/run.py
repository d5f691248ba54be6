"""`uwgpu run`."""

import warnings
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from uwgpu import Results, UsageError
from uwgpu.catalog import selection
from uwgpu.ceilings import Ceilings
from uwgpu.hosts.context import context_of
from uwgpu.hosts.definitions import Definitions
from uwgpu.hosts.places import Place, RemoteSeat, open_host
from uwgpu.results import Collector

from ..arguments import (
    Browser,
    Dawn,
    Headed,
    Json,
    Labels,
    Only,
    Params,
    Sweep,
    Timeout,
    Workgroups,
    option,
    read_labels,
    read_options,
    read_params,
    with_option_flags,
)
from ..interrupts import interruptible
from ..live.conclusion import MEASURING_CEILINGS, conclude, print_bounds
from ..live.floor import Floor
from ..live.view import View
from ..remote import with_remote_flags
from ..saving import Destination
from ..streams import prints_aside
from ..terminal import console
from .submit import check_server_url, upload


@with_remote_flags
@with_option_flags
def run(
    context: typer.Context,
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME|GROUP|GLOB|FILE.py",
            help="What to run. With none, the default suite; 'all' is everything.",
        ),
    ] = None,
    only: Only = None,
    workgroups: Workgroups = None,
    params: Params = None,
    sweep: Sweep = False,
    pin: Annotated[
        Path | None,
        option("--pin", "Repeat a run's points, sizes and sample counts.", "BASE.json"),
    ] = None,
    json: Json = None,
    labels: Labels = None,
    fail_under: Annotated[
        str | None,
        option(
            "--fail-under",
            "Exit 1 unless every result reaches this, such as 2.5TB/s. For a latency, a ceiling.",
            "RATE",
        ),
    ] = None,
    submit: Annotated[
        str | None, option("--submit", "Upload the run to a server, which makes it public.", "URL")
    ] = None,
    browser: Browser = None,
    headed: Headed = False,
    dawn: Dawn = False,
    remote: RemoteSeat | None = None,
    timeout: Timeout = None,
    **flags: object,
) -> None:
    """Measure benchmarks, and check their output.

    Results go to standard output, and progress to standard error.
    """
    targets = targets or []
    given = read_params(params, workgroups)
    place = Place(browser, headed, dawn, isolated=True, timeout=timeout, remote=remote)
    baseline = Results.load(pin) if pin else None
    if baseline:
        if given or sweep:
            raise UsageError("--pin takes the baseline's parameters: drop -p, -w and --sweep")
        for name, value in selection.pinned_options(baseline, place.is_in_browser).items():
            flags[name] = flags[name] or value
    options = read_options(flags)
    place.check(options)
    if submit is not None:
        check_server_url(submit)
    # Paths are fixed first, as a user's file may change the current folder when it loads.
    destination = Destination(json)
    origin = context_of(targets, read_labels(labels)) if json or labels else None
    with prints_aside():
        definitions = Definitions.of(targets)
        if baseline:
            points = selection.pin(baseline, targets)
        else:
            points = selection.select(targets, given, sweep=sweep, quick=options.quick)
    points = selection.narrow(points, only or ())
    floor = None if fail_under is None else Floor.parse(fail_under, (p.benchmark for p in points))

    progress = console(stderr=True)
    output = progress if destination.is_standard_output else console()
    view, collector = View(points, output, progress), Collector(points, origin)
    host, ceilings = open_host(place, definitions, view.say, context.obj), Ceilings(options)
    measured = None
    try:
        with interruptible(), closing(host):
            with view, closing(host.measure(points, options)) as events:
                for event in events:
                    ceilings.note(event)
                    collector.add(event)
                    view.add(event)
            measured = collector.run()
            without_bound = [result for result in measured.results if not result.bound]
            if ceilings.lacks_any(measured):
                progress.print(MEASURING_CEILINGS)
            ceilings.complete(measured, host)
    except KeyboardInterrupt:
        progress.print(f"Interrupted; {len(collector.finished)} of {len(points)} had finished.")
        raise
    finally:
        if collector.finished:
            destination.save(measured or collector.run())
    print_bounds(output, measured, without_bound)
    if options.passes and any(result.timer == "cpu" for result in measured.results):
        warnings.warn("results timed by the wall clock have no time for each pass", stacklevel=1)
    passed = conclude(output, measured, floor)
    kept_at = destination.file if destination.file and destination.file.is_file() else None
    shared = submit is None or upload(measured, submit, kept_at, stderr=output is progress)
    if not (passed and shared):
        raise typer.Exit(1)
