"""`uwgpu run`."""

import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from uwgpu import Results, UsageError, selection
from uwgpu.results import Collector, describe_point, format_outcome

from . import saving
from .arguments import Params, Workgroups, read_options, read_params, with_option_flags
from .gate import Gate
from .streams import STDERR, STDOUT, redirected
from .supervisor import Supervisor
from .terminal import console, printable
from .view import View


def _option(name: str, help: str, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(name, help=help, metavar=metavar, **more)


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
    sweep: Annotated[
        bool, _option("--sweep", "Run the declared grid of each axis that is not given.")
    ] = False,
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
    timeout: Annotated[
        float,
        _option("--timeout", "Seconds without progress that count as a hang.", "N", min=1),
    ] = 60,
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
        flags["quick"] = flags["quick"] or any(result.quick for result in baseline.results)
    options = read_options(flags)
    if json is not None:
        saving.check_writable(json)
    # A user's file may change the current folder as it loads.
    files = [Path(target).resolve() for target in targets if target.lower().endswith(".py")]
    if json not in (None, saving.STANDARD_OUTPUT):
        json = str(Path(json).absolute())
    with redirected(STDOUT, STDERR):
        if baseline:
            points = selection.pin(baseline, targets)
        else:
            points = selection.select(targets, given, sweep=sweep, quick=options.quick)
    gate = None if fail_under is None else Gate.parse(fail_under, (p.benchmark for p in points))

    progress = console(stderr=True)
    output = progress if json == saving.STANDARD_OUTPUT else console()
    view, collector = View(points, output, progress), Collector(points)
    events = Supervisor(points, options, files, timeout, view.say).events(context.obj)
    try:
        with _interruptible(), view, closing(events):
            for event in events:
                collector.add(event)
                view.add(event)
    except KeyboardInterrupt:
        kept = f"; {len(collector.finished)} of {len(points)} results had finished"
        progress.print(f"Interrupted{kept}.")
        raise
    finally:
        if json and collector.finished:
            saving.save(collector.run(), json)
    if not _conclude(output, collector.run(), gate):
        raise typer.Exit(1)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Ctrl-C or a request to end stops the block. After it, neither can disturb the saving."""
    numbers = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]
    # What was ignored on purpose, as under nohup, stays so.
    before = {n: handler for n in numbers if (handler := signal.getsignal(n)) != signal.SIG_IGN}

    def interrupt(*_: object) -> None:
        for number in before:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in before:
        signal.signal(number, interrupt)
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


def _conclude(output: Console, run: Results, gate: Gate | None) -> bool:
    """Prints what follows the table, and tells whether nothing failed."""
    counts = Counter(result.status for result in run.results)
    below = [result for result in run.results if gate and not gate.admits(result)]
    output.print()
    for result in below:
        point = f"{result.benchmark} {describe_point(run, result)}".strip()
        output.print(printable(f"{point} misses {gate}: {format_outcome(result)}"), style="red")
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    if gate:
        tally += f"; {len(run.results) - len(below)} of {len(run.results)} met {gate}"
    output.print(tally)
    rated = counts["ok"] + counts["unverified"]
    return bool(rated) and not (counts["wrong"] or counts["error"] or below)
