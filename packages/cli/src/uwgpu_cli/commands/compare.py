"""`uwgpu compare`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from uwgpu import Results, analysis
from uwgpu.quantities import parse_percent

from ..reports.comparison import print_comparison


def compare(
    base: Annotated[Path, typer.Argument(metavar="BASE.json", help="The baseline.")],
    new: Annotated[Path, typer.Argument(metavar="NEW.json", help="The run to judge.")],
    fail_over: Annotated[
        str | None,
        typer.Option(
            metavar="PERCENT",
            help="Exit 1 if a whole range is more than this below the baseline's rate, or if a "
            "result is wrong or an error, stops being ok, or loses its rate.",
        ),
    ] = None,
    form: Annotated[
        Literal["table", "markdown"],
        typer.Option("--format", case_sensitive=False, help="Markdown suits a pull request."),
    ] = "table",
    as_markdown: Annotated[
        bool, typer.Option("--markdown", help="Short for --format markdown.")
    ] = False,
) -> None:
    """Say of each result whether it is faster, slower, the same or unclear.

    The speed is NEW's over BASE's, with its range. Above 1 is better, for a latency too.
    """
    percent = None if fail_over is None else parse_percent(fail_over)
    before, after = analysis.described(Results.load(base)), analysis.described(Results.load(new))
    comparison = analysis.compare(before, after, fail_over=percent)
    print_comparison(comparison, str(base), str(new), as_markdown or form == "markdown")
    if comparison.failures:
        raise typer.Exit(1)
