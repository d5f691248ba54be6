"""`uwgpu report`."""

import importlib.util
import warnings
from pathlib import Path
from typing import Annotated

import typer

from uwgpu import Results, UsageError, UwgpuError
from uwgpu.analysis import described
from uwgpu.files import write_atomically

from ..reports.content import Report
from ..saving import check_writable
from ..terminal import console, printable

FORMATS = (".html", ".svg", ".png", ".csv", ".md")
_INSTALL = "need the `report` extra: pip install vl-convert-python"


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
    kind = output.suffix.lower()
    if kind not in FORMATS:
        raise UsageError(f"cannot write {output}: its name must end in {', '.join(FORMATS)}")
    check_writable(str(output))
    can_draw = importlib.util.find_spec("vl_convert") is not None
    if kind in (".svg", ".png") and not can_draw:
        raise UsageError(f"images {_INSTALL}")
    if output.exists() and any(path.exists() and path.samefile(output) for path in runs):
        raise UsageError(f"cannot write {output}: it is one of the runs")
    content = Report([described(Results.load(path)) for path in runs], _names(runs), plot)
    try:
        write_atomically(output, _render(content, kind, can_draw))
    except OSError as error:
        raise UwgpuError(f"cannot write {output}: {error.strerror}") from None
    if kind == ".html" and not can_draw and content.charts:
        warnings.warn(f"the page has no plots, which {_INSTALL}", stacklevel=1)
    console(stderr=True).print(printable(f"Wrote {output}"))


def _names(paths: list[Path]) -> list[str]:
    """What the files are called, with their folders if only those differ."""
    stems = [path.stem for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    return [f"{path.resolve().parent.name}/{path.stem}" for path in paths]


def _render(content: Report, kind: str, can_draw: bool) -> bytes:
    if kind == ".html":
        from ..reports.page import page

        return page(content, can_draw).encode()
    if kind in (".svg", ".png"):
        from ..reports.image import image

        return image(content, png=kind == ".png")
    from ..reports.tables import as_csv, as_markdown

    return (as_csv if kind == ".csv" else as_markdown)(content).encode()
