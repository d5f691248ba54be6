"""`uwgpu list` and `uwgpu show`."""

import itertools
import json
import textwrap
from collections.abc import Iterator
from typing import Annotated

import typer

from uwgpu import Axis, Benchmark, Choice, UsageError
from uwgpu.catalog import selection
from uwgpu.errors import explain
from uwgpu.quantities import format_settings
from uwgpu_api_types import lower_is_better

from ..arguments import Params, Workgroups, read_params
from ..streams import prints_aside
from ..terminal import console, printable


def list_benchmarks(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME|GROUP|GLOB|FILE.py", help="List only these."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
) -> None:
    """List the benchmarks. A * marks those that run only when they are asked for."""
    with prints_aside():
        found = dict.fromkeys(b for name in targets or ["all"] for b in selection.resolve(name))
    if as_json:
        print(json.dumps([_as_object(benchmark) for benchmark in found], indent=1))
        return
    name_width = max(len(benchmark.name) + 1 for benchmark in found)
    unit_width = max(len(benchmark.unit) for benchmark in found)
    for group, members in itertools.groupby(found, lambda benchmark: benchmark.group):
        typer.secho(group, bold=True)
        for benchmark in members:
            name = benchmark.name + ("" if benchmark.in_default_suite else "*")
            start = f"  {name:{name_width}} {benchmark.unit:{unit_width}}  "
            typer.echo(_beside(start, printable(benchmark.summary)))
    if not all(benchmark.in_default_suite for benchmark in found):
        typer.echo("\n* Not in the default suite.")


def _beside(start: str, text: str) -> str:
    """Text that keeps to its column in a terminal, and to its line in a pipe."""
    if not (text and typer.get_text_stream("stdout").isatty()):
        return (start + text).rstrip()
    width = max(typer.get_terminal_size().columns, len(start) + 24)
    return textwrap.fill(text, width, initial_indent=start, subsequent_indent=" " * len(start))


def _as_object(benchmark: Benchmark) -> dict[str, object]:
    return {
        "name": benchmark.name,
        "group": benchmark.group,
        "description": benchmark.description,
        "unit": benchmark.unit,
        "params": benchmark.defaults,
        "sweep": {name: axis.sweep for name, axis in benchmark.axes.items()},
        "version": benchmark.version,
        "features": list(benchmark.features),
        "in_default_suite": benchmark.in_default_suite,
    }


def show(
    target: Annotated[str, typer.Argument(metavar="NAME|FILE.py", help="What to show.")],
    workgroups: Workgroups = None,
    params: Params = None,
) -> None:
    """Show a benchmark's description, axes, counting rule and WGSL.

    The WGSL is that of the given point, with the smallest sizes, on a device with every feature.
    """
    from rich.syntax import Syntax

    with prints_aside():
        points = selection.select([target], read_params(params, workgroups))
    output = console()
    for benchmark, (point, *_) in itertools.groupby(points, lambda point: point.benchmark):
        output.print(benchmark.name, style="bold")
        for line in _facts(benchmark):
            output.print(printable(line))
        try:
            with prints_aside():
                shaders = benchmark.wgsl(point.params)
        except Exception as error:
            raise UsageError(f"{benchmark.name} has no WGSL here: {explain(error)}") from None
        settings = format_settings(benchmark.smallest(point.params), benchmark.info.byte_axes)
        for number, shader in enumerate(shaders, 1):
            which = f" {number} of {len(shaders)}" if len(shaders) > 1 else ""
            output.print(printable(f"\n// WGSL{which}{settings and ' at '}{settings}"), style="dim")
            coloured = Syntax("", "wgsl", theme="ansi_dark").highlight(printable(shader))
            output.print(coloured, soft_wrap=True)


def _facts(benchmark: Benchmark) -> Iterator[str]:
    if benchmark.description:
        yield benchmark.description
    yield ""
    yield f"Group:    {benchmark.group}"
    yield f"Version:  {benchmark.version}"
    direction = " (lower is better)" if lower_is_better(benchmark.unit) else ""
    yield f"Unit:     {benchmark.unit}{direction}"
    if benchmark.counts:
        yield f"Counts:   {benchmark.counts}"
    if benchmark.features:
        yield f"Needs:    {', '.join(benchmark.features)}"
    if benchmark.axes:
        yield "\nAxes, with their defaults:"
    for name, axis in benchmark.axes.items():
        yield f"  {name}={axis.format(axis.default)}{axis.help and '  '}{axis.help}"
        yield from (f"      {line}" for line in _values(axis))


def _values(axis: Axis) -> Iterator[str]:
    if axis.auto:
        yield f"auto: from {axis.format(axis.auto.start)} to {axis.format(axis.auto.limit)}"
    if isinstance(axis, Choice):
        yield f"one of: {' '.join(map(axis.format, axis.choices))}"
    if axis.sweep != [axis.default]:
        yield f"sweep: {' '.join(map(axis.format, axis.sweep))}"
