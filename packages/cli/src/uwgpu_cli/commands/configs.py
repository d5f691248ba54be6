"""`uwgpu configs`."""

from pathlib import Path
from typing import Annotated

import typer

from uwgpu import Results, UsageError
from uwgpu.tuning import configs as shipping
from uwgpu.tuning.tables import FORMATS, write_table

from ..saving import check_output, write_output
from ..terminal import console, printable

_SUFFIXES = [f".{format}" for format in FORMATS]


def configs(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN.json...", help="Runs that `uwgpu tune` saved.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=f"The file to write: {', '.join(_SUFFIXES)}.",
            readable=False,
        ),
    ],
) -> None:
    """Write the winners of tuning runs as a table that an application ships.

    With runs of several devices, it also has a fallback for all others.
    """
    suffix = check_output(output, _SUFFIXES, runs)
    loaded = {path.resolve(): Results.load(path) for path in runs}
    for path in runs:
        if not loaded[path.resolve()].tuning:
            raise UsageError(f"{path} holds no search: save one with `uwgpu tune --json`")
    table = shipping.configs(list(loaded.values()))
    for note in table.notes:
        console().print(printable(note))
    write_output(output, write_table(table.entries, suffix[1:]).encode())
