"""`uwgpu tune`."""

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
from uwgpu.quantities import parse_integer
from uwgpu.tuning.effort import DEFAULT_CHECK_SECONDS, DEFAULT_TRIALS, Effort
from uwgpu.tuning.problems import select_problems
from uwgpu.tuning.study import open_study
from uwgpu.tuning.tuner import Tuner

from ..arguments import (
    Browser,
    Dawn,
    Headed,
    Json,
    Labels,
    Only,
    Params,
    Timeout,
    Workgroups,
    option,
    read_labels,
    read_options,
    read_params,
    with_option_flags,
)
from ..interrupts import interruptible
from ..live.conclusion import MEASURING_CEILINGS
from ..live.search_view import SearchView, print_searches
from ..remote import with_remote_flags
from ..saving import Destination
from ..streams import prints_aside
from ..terminal import console

_TRIALS = f"Trials for each problem. Default: {DEFAULT_TRIALS}, or with --budget no limit."
_CHECK = f"Time for comparing a problem's finalists whole. Default: {DEFAULT_CHECK_SECONDS}s."
_STUDY = "Keep every trial in a file or in PostgreSQL, and go on from those that are there."
_INCLUDE = "Try this tuning run's finalists first, as from another device. Repeat it for several."


@with_remote_flags
@with_option_flags
def tune(
    context: typer.Context,
    targets: Annotated[list[str], typer.Argument(metavar="NAME|FILE.py...", help="What to tune.")],
    only: Only = None,
    workgroups: Workgroups = None,
    params: Params = None,
    axes: Annotated[
        str | None, option("--axes", "The axes to search, in place of those in tune=.", "A,B")
    ] = None,
    sweep: Annotated[
        bool, option("--sweep", "Tune each problem in the declared grid of the other axes.")
    ] = False,
    trials: Annotated[str | None, option("--trials", _TRIALS, "N")] = None,
    budget: Annotated[
        str | None, option("--budget", "Time for all trials, such as 60s or 5min.", "TIME")
    ] = None,
    check_budget: Annotated[str | None, option("--check-budget", _CHECK, "TIME")] = None,
    study: Annotated[str | None, option("--study", _STUDY, "FILE|URL")] = None,
    include: Annotated[list[Path] | None, option("--include", _INCLUDE, "RUN.json")] = None,
    json: Json = None,
    labels: Labels = None,
    browser: Browser = None,
    headed: Headed = False,
    dawn: Dawn = False,
    remote: RemoteSeat | None = None,
    timeout: Timeout = None,
    **flags: object,
) -> None:
    """Search for the fastest configuration that is right, for each problem.

    The benchmark's tune=[...] names the axes to search. Each combination of the other axes is a
    problem with its own winner.
    """
    options = read_options(flags)
    place = Place(browser, headed, dawn, isolated=True, timeout=timeout, remote=remote)
    place.check(options)
    effort = _read_effort(trials, budget, check_budget)
    earlier = [Results.load(path) for path in include or ()]
    # Paths are fixed first, as a user's file may change the current folder when it loads.
    destination = Destination(json)
    where = study if study is None or "://" in study else Path(study).absolute()
    if isinstance(where, Path) and where == destination.file:
        raise UsageError("--study and --json need a file each")
    origin = context_of(targets, read_labels(labels))
    given, searched = read_params(params, workgroups), axes.split(",") if axes else None
    with prints_aside():
        definitions = Definitions.of(targets)
        chosen = selection.named(only, selection.choose(targets, None)[0]) if only else targets
        problems = select_problems(chosen, given, axes=searched, sweep=sweep, quick=options.quick)
        tuner = Tuner(problems, effort, earlier, origin)

    progress = console(stderr=True)
    output = progress if destination.is_standard_output else console()
    view, ceilings = SearchView(len(problems), tuner.run, output, progress), Ceilings(options)
    tuned = None
    with closing(open_study(where)) as kept:
        host = open_host(place, definitions, view.say, context.obj)
        try:
            with interruptible(), view, closing(host):
                with closing(tuner.tune(host, options, kept)) as events:
                    for event in events:
                        view.add(event)
                tuned = tuner.run()
                if ceilings.lacks_any(tuned):
                    view.say(MEASURING_CEILINGS)
                ceilings.complete(tuned, host)
        except KeyboardInterrupt:
            hint = "The same command goes on." if study else "With --study, a search can go on."
            progress.print(f"Interrupted. {hint}")
            raise
        finally:
            if tuner.tunings:
                tuned = tuned or tuner.run()
                print_searches(output, tuned)
                destination.save(tuned)
    if not all(tuning.winner for tuning in tuner.tunings):
        raise typer.Exit(1)


def _read_effort(trials: str | None, budget: str | None, check_budget: str | None) -> Effort:
    try:
        count = None if trials is None else parse_integer(trials)
    except UsageError as error:
        raise UsageError(f"--trials: {error}") from None
    try:
        return Effort.of(count, budget, check_budget)
    except UsageError as error:
        raise UsageError(f"--{error}") from None
