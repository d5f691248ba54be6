"""`uwgpu history`."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from uwgpu import Results, Run, UsageError
from uwgpu.analysis import history as over_commits
from uwgpu.quantities import parse_percent
from uwgpu_api_types import Context

from ..arguments import option, read_labels
from ..reports import history as reports
from ..saving import check_output, write_output
from ..terminal import console, printable

_FORMATS = (".html", ".svg", ".png", ".csv", ".md")
_THRESHOLD = f"The least change that is a step. Default: {over_commits.THRESHOLD}."


def history(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="RUN.json|FOLDER...", help="Saved runs, or folders of them."),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=f"Also write it as {', '.join(_FORMATS)}.",
            readable=False,
        ),
    ] = None,
    branch: Annotated[
        str | None, option("--branch", "Only the runs of this branch.", "NAME")
    ] = None,
    labels: Annotated[
        list[str] | None, option("--label", "Only the runs with this label.", "KEY=VALUE")
    ] = None,
    threshold: Annotated[str | None, option("--threshold", _THRESHOLD, "PERCENT")] = None,
) -> None:
    """Show each result over commits, and mark its steps. Each device has its own series."""
    suffix = check_output(output, _FORMATS, paths) if output else None
    least = over_commits.THRESHOLD if threshold is None else parse_percent(threshold)
    wanted = read_labels(labels)
    runs = [run for run in _load(paths) if _matches(run, branch, wanted)]
    if not (series := over_commits.history(runs, least)):
        filtered = " with this branch and these labels" if branch or wanted else ""
        raise UsageError(f"there is no run{filtered} that has a result")
    reports.print_history(console(), series)
    if output and suffix:
        write_output(output, reports.render(series, suffix))


def _load(paths: Sequence[Path]) -> Iterator[Run]:
    """Each file once. A folder may hold other JSON, and one damaged run hides no history."""
    files: dict[Path, bool] = {}
    for path in paths:
        if path.is_dir():
            inside = (file for file in path.rglob("*") if file.suffix.lower() == ".json")
            files = {file.resolve(): False for file in sorted(inside) if file.is_file()} | files
        else:
            files[path.resolve()] = True
    for file, was_named in files.items():
        try:
            run = Results.load(file)
        except UsageError as error:
            if was_named:
                raise
            warnings.warn(printable(f"{error}; it is left out"), stacklevel=1)
        else:
            run.shaders, run.tuning = {}, []  # They are large, and a history shows neither.
            yield run


def _matches(run: Run, branch: str | None, labels: Mapping[str, str]) -> bool:
    context = run.context or Context()
    return branch in (None, context.branch) and labels.items() <= context.labels.items()
