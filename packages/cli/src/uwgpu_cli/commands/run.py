"""`uwgpu run`."""

import warnings
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from uwgpu import Results, UsageError
from uwgpu.catalog import selection
from uwgpu.hosts.definitions import Definitions
from uwgpu.hosts.places import Place, open_host
from uwgpu.results import Collector

from .. import saving
from ..arguments import (
    Browser,
    Dawn,
    Headed,
    Params,
    Sweep,
    Timeout,
    Workgroups,
    read_options,
    read_params,
    with_option_flags,
)
from ..interrupts import interruptible
from ..live.conclusion import conclude
from ..live.floor import Floor
from ..live.view import View
from ..streams import prints_aside
from ..terminal import console
from .submit import check_server_url, upload


def _option(name: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(name, help=help, metavar=metavar)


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
    workgroups: Workgroups = None,
    params: Params = None,
    sweep: Sweep = False,
    pin: Annotated[
        Path | None,
        _option("--pin", "Repeat a run's points, sizes and sample counts.", "BASE.json"),
    ] = None,
    json: Annotated[
        str | None, _option("--json", "Save the run; '-' is standard output.", "FILE|-")
    ] = None,
    fail_under: Annotated[
        str | None,
        _option(
            "--fail-under",
            "Exit 1 unless every result reaches this, such as 2.5TB/s. For a latency, a ceiling.",
            "RATE",
        ),
    ] = None,
    submit: Annotated[
        str | None, _option("--submit", "Upload the run to a server, which makes it public.", "URL")
    ] = None,
    browser: Browser = None,
    headed: Headed = False,
    dawn: Dawn = False,
    timeout: Timeout = None,
    **flags: object,
) -> None:
    """Measure benchmarks, and check their output.

    Results go to standard output, and progress to standard error.
    """
    targets = targets or []
    given = read_params(params, workgroups)
    baseline = Results.load(pin) if pin else None
    if baseline:
        if given or sweep:
            raise UsageError("--pin takes the baseline's parameters: drop -p, -w and --sweep")
        for name, value in selection.pinned_options(baseline, browser is not None).items():
            flags[name] = flags[name] or value
    options = read_options(flags)
    place = Place(browser, headed, dawn, isolated=True, timeout=timeout)
    place.check(options)
    if submit is not None:
        check_server_url(submit)
    to_stdout = json == saving.STANDARD_OUTPUT
    if json is not None:
        saving.check_writable(json)
    # Paths are fixed first, as a user's file may change the current folder when it loads.
    destination = None if json is None or to_stdout else Path(json).absolute()
    with prints_aside():
        definitions = Definitions.of(targets)
        if baseline:
            points = selection.pin(baseline, targets)
        else:
            points = selection.select(targets, given, sweep=sweep, quick=options.quick)
    floor = None if fail_under is None else Floor.parse(fail_under, (p.benchmark for p in points))

    progress = console(stderr=True)
    output = progress if to_stdout else console()
    view, collector = View(points, output, progress), Collector(points)
    host = open_host(place, definitions, view.say, context.obj)
    try:
        with interruptible(), view, closing(host), closing(host.measure(points, options)) as events:
            for event in events:
                collector.add(event)
                view.add(event)
    except KeyboardInterrupt:
        progress.print(f"Interrupted; {len(collector.finished)} of {len(points)} had finished.")
        raise
    finally:
        if collector.finished and to_stdout:
            saving.print_json(collector.run())
        elif collector.finished and destination:
            saving.save(collector.run(), destination)
    measured = collector.run()
    if options.passes and any(result.timer == "cpu" for result in measured.results):
        warnings.warn("results timed by the wall clock have no time for each pass", stacklevel=1)
    passed = conclude(output, measured, floor)
    kept_at = destination if destination and destination.is_file() else None
    shared = submit is None or upload(measured, submit, kept_at, stderr=to_stdout)
    if not (passed and shared):
        raise typer.Exit(1)
