"""`uwgpu gate`."""

import tempfile
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from uwgpu import UsageError
from uwgpu.analysis import Comparison
from uwgpu.analysis.text import explanation
from uwgpu.hosts.places import Place, RemoteSeat
from uwgpu.quantities import parse_percent, parse_seconds

from ..arguments import (
    Browser,
    Dawn,
    Headed,
    Only,
    Params,
    Sweep,
    Timeout,
    Workgroups,
    read_options,
    read_params,
    with_option_flags,
)
from ..gating import git
from ..gating.checkouts import Checkout
from ..gating.rounds import measure_in_turns
from ..gating.sides import Request, open_sides
from ..interrupts import interruptible
from ..remote import with_remote_flags
from ..reports.comparison import print_comparison
from ..terminal import console


@with_remote_flags
@with_option_flags
def gate(
    revision: Annotated[
        str, typer.Argument(metavar="REF", help="The baseline, such as origin/main.")
    ],
    targets: Annotated[
        list[str],
        typer.Argument(metavar="FILE.py|NAME", help="Benchmarks that this repository defines."),
    ],
    fail_over: Annotated[
        str,
        typer.Option(
            metavar="PERCENT",
            help="Exit 1 if a result is clearly more than this below the baseline's rate. "
            "Default: 2.",
            show_default=False,
        ),
    ] = "2",
    budget: Annotated[
        str,
        typer.Option(
            metavar="TIME",
            help="Time for further rounds, for each result that needs them. Default: 5s.",
            show_default=False,
        ),
    ] = "5s",
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, for a pull request.")
    ] = False,
    only: Only = None,
    workgroups: Workgroups = None,
    params: Params = None,
    sweep: Sweep = False,
    browser: Browser = None,
    headed: Headed = False,
    dawn: Dawn = False,
    remote: RemoteSeat | None = None,
    timeout: Timeout = None,
    **flags: object,
) -> None:
    """Fail if a kernel in the working tree is wrong, or slower than at a git revision.

    Both are measured now and in turns, at the same problem sizes, each with its own defaults.
    """
    percent, seconds = parse_percent(fail_over), parse_seconds("--budget", budget)
    place = Place(browser, headed, dawn, isolated=True, timeout=timeout, remote=remote)
    given = read_params(params, workgroups)
    request = Request(targets, only or (), given, sweep, read_options(flags), place)
    place.check(request.options)
    root = git.find_root()
    commit = git.find_commit(root, revision)
    progress = console(stderr=True)

    def say(line: str) -> None:
        progress.print(Text.from_ansi(line), soft_wrap=True)

    with interruptible(), ExitStack() as cleanup:
        folder = tempfile.TemporaryDirectory(prefix="uwgpu-gate-", ignore_cleanup_errors=True)
        copy = Path(cleanup.enter_context(folder)).resolve() / root.name
        git.check_out(root, commit, copy)
        earlier = Checkout(copy, root, git.former_names(root, commit))
        base, new = open_sides(request, earlier, Checkout(root, root), say, cleanup)
        say(f"Measuring {revision} and the working tree in turns.")
        comparison = measure_in_turns(base, new, request.params, percent, seconds, say)
    if not (base.points or comparison.failures):
        raise UsageError(
            f"{revision} has none of these benchmarks, so there is no pair to compare. "
            "Commit a new file first, or `git add` a renamed one"
        )
    _warn_of_what_was_not_judged(comparison)
    print_comparison(comparison, f"{revision} at {commit[:10]}", "the working tree", markdown)
    if comparison.failures:
        raise typer.Exit(1)


def _warn_of_what_was_not_judged(comparison: Comparison) -> None:
    for result in comparison.base.results:
        if result.status in ("wrong", "error"):
            cause = explanation(result).partition("\n")[0]
            message = f"{result.benchmark} has no rate at the revision to compare with: {cause}"
            warnings.warn(message, stacklevel=1)
    if undecided := comparison.undecided:
        message = (
            f"the noise hides whether {len(undecided)} of the results are too slow, so they pass; "
            "raise --budget, or use a quieter machine"
        )
        warnings.warn(message, stacklevel=1)
