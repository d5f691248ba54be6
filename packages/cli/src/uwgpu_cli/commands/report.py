"""`uwgpu report`."""

from pathlib import Path
from typing import Annotated

import typer

from uwgpu import Results
from uwgpu.analysis import described

from ..reports.content import Report
from ..reports.drawing import require_drawing
from ..saving import check_output, write_output

FORMATS = (".html", ".svg", ".png", ".csv", ".md")


def report(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN.json...", help="Saved runs. Several overlay.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=f"The file to write: {', '.join(FORMATS)}.",
            readable=False,
        ),
    ],
    plot: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Only the plots with this in their title or benchmark."),
    ] = None,
) -> None:
    """Write saved runs as one HTML page that works offline, as an image, or as a table."""
    suffix = check_output(output, FORMATS, runs)
    if suffix in (".svg", ".png"):
        require_drawing()
    content = Report([described(Results.load(path)) for path in runs], _names(runs), plot)
    write_output(output, _render(content, suffix))


def _names(paths: list[Path]) -> list[str]:
    """What the files are called, with their folders if only those differ."""
    stems = [path.stem for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    return [f"{path.resolve().parent.name}/{path.stem}" for path in paths]


def _render(content: Report, kind: str) -> bytes:
    if kind == ".html":
        from ..reports.page import page

        return page(content).encode()
    if kind in (".svg", ".png"):
        from ..reports.image import image

        return image(content.charts, content.heading, png=kind == ".png")
    from ..reports.tables import as_csv, as_markdown

    return (as_csv if kind == ".csv" else as_markdown)(content).encode()
