"""What ends a sweep in the terminal: its best point, and a small chart."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from rich.console import Console
from rich.text import Text

from uwgpu import Result, Run, format_value
from uwgpu.analysis.text import (
    by_benchmark,
    is_number,
    one_line,
    other_cache_figure,
    value_order,
    varying,
)
from uwgpu.quantities import ceil_div, format_setting
from uwgpu.results import describe_point, format_outcome
from uwgpu_api_types import BenchmarkInfo, Value

MAX_BARS = 14
"""More results than this are drawn as strips; twice as many, if each needs its label."""
MAX_STRIPS = 10
_BAR_WIDTH = 32
_STRIP_WIDTH = 40
_WIDEST_CELL = 3

_Axes: TypeAlias = Mapping[str, list[Value]]
_Strip: TypeAlias = dict[int, Result]
"""The best result in each column of one row."""


def print_sweeps(console: Console, run: Run) -> None:
    """For each benchmark with a rate at several points, the best one and the shape of the rest."""
    levels = ".:-=+*%#" if console.options.ascii_only else "▁▂▃▄▅▆▇█"
    for name, results in by_benchmark(r for r in run.results if r.value).items():
        if not (axes := varying(results)):
            continue
        best, info = _best(results), run.benchmarks.get(name) or BenchmarkInfo(group="custom")
        point = one_line(describe_point(run, best))
        if other := other_cache_figure(best):
            point += f" ({other})"
        console.print()
        console.print(
            Text.assemble(
                (f"Best {name}", "bold"), ": ", (format_outcome(best), "bold green"), f" at {point}"
            )
        )
        # Numbers make a curve, but shapes and names need a label each.
        longest_axis = next(iter(axes.values()))
        most_bars = MAX_BARS if all(map(is_number, longest_axis)) else 2 * MAX_BARS
        chart = _bars if len(results) <= most_bars else _strips
        for line in chart(results, axes, info, levels):
            console.print(line, soft_wrap=True)


def _best(results: Sequence[Result]) -> Result:
    return max(results, key=lambda result: (result.status == "ok", result.speed))


def _setting(result: Result, axis: str, info: BenchmarkInfo) -> str:
    return one_line(format_setting(result.settings.get(axis, ""), axis in info.byte_axes))


def _bars(
    results: Sequence[Result], axes: _Axes, info: BenchmarkInfo, levels: str
) -> Iterator[Text]:
    """A bar for each result."""
    names = list(axes)[::-1]
    ordered = sorted(results, key=lambda r: [_place(r, name, axes) for name in names])
    labels = [" ".join(f"{n}={_setting(r, n, info)}" for n in names) for r in ordered]
    top = max(result.value or 0 for result in results)
    best, width = _best(results), max(map(len, labels))
    for label, result in zip(labels, ordered, strict=True):
        bar = levels[-1] * max(round(_BAR_WIDTH * (result.value or 0) / top), 1)
        style = "green" if result is best else "cyan"
        yield Text.assemble(f"  {label:{width}}  ", (bar, style), f" {format_outcome(result)}")


def _place(result: Result, axis: str, axes: _Axes) -> tuple[float, ...]:
    """Sorts by the value of an axis, and words by their place in the sweep."""
    value = result.params.get(axis, axes[axis][0])
    return (*value_order(result.settings.get(axis, value)), axes[axis].index(value))


def _strips(
    results: Sequence[Result], axes: _Axes, info: BenchmarkInfo, levels: str
) -> Iterator[Text]:
    """A strip of columns along one axis, for each value of a second one."""
    declared = (info.plots[0].x, info.plots[0].series) if info.plots else ()
    along, *others = dict.fromkeys([*(name for name in declared if name and name in axes), *axes])
    down = others[0] if others else ""
    values_per_column = ceil_div(len(axes[along]), _STRIP_WIDTH)
    columns = ceil_div(len(axes[along]), values_per_column)
    strips = _fill_strips(results, axes, along, down, values_per_column)
    if not strips:
        return
    shown = _best_strips(strips)
    labels = [f"{down}={_setting(_peak(strip), down, info)}  " if down else "" for strip in shown]
    label_width, cell_width = max(map(len, labels)), min(_STRIP_WIDTH // columns, _WIDEST_CELL)
    best, top = _best(results), max(r.value or 0 for strip in shown for r in strip.values())
    for label, strip in zip(labels, shown, strict=True):
        line = Text(f"  {label:{label_width}}")
        for column in range(columns):
            cell = strip.get(column)
            level = levels[round((len(levels) - 1) * (cell.value or 0) / top)] if cell else " "
            line.append(level * cell_width, "green" if cell is best else "cyan")
        yield line.append(f"  best {format_outcome(_peak(strip))}")

    first, last = (format_setting(axes[along][end], along in info.byte_axes) for end in (0, -1))
    notes = [f"{along} from {first} to {last}", f"full height {format_value(top, best.unit)}"]
    merged = others[1:] if values_per_column == 1 else [along, *others[1:]]
    if merged:
        notes.append(f"each the best over {', '.join(merged)}")
    if len(shown) < len(strips):
        notes.append(f"best {len(shown)} of {len(strips)} rows")
    yield Text(one_line(f"  {'; '.join(notes)}"), "dim")


def _fill_strips(
    results: Sequence[Result], axes: _Axes, along: str, down: str, values_per_column: int
) -> list[_Strip]:
    """The strips that have any result, in the order of the axis `down`."""
    column_of = {value: index // values_per_column for index, value in enumerate(axes[along])}
    strips: dict[Value | None, _Strip] = {value: {} for value in axes.get(down, [None])}
    for result in results:
        strip = strips.get(result.params.get(down))
        if strip is not None and along in result.params:
            column = column_of[result.params[along]]
            strip[column] = _best([strip.get(column, result), result])
    return [strip for strip in strips.values() if strip]


def _peak(strip: _Strip) -> Result:
    return _best(list(strip.values()))


def _best_strips(strips: Sequence[_Strip]) -> list[_Strip]:
    """As many strips as fit, by their fastest result, in their own order."""
    by_speed = sorted(range(len(strips)), key=lambda index: -(_peak(strips[index]).speed or 0))
    return [strips[index] for index in sorted(by_speed[:MAX_STRIPS])]
