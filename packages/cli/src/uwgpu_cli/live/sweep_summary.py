"""What ends a sweep in the terminal: its best point, and a small chart."""

from collections.abc import Iterator, Mapping, Sequence

from rich.console import Console
from rich.text import Text

from uwgpu import Result, Run, format_value
from uwgpu.analysis.text import by_benchmark, is_number, one_line, value_order, varying
from uwgpu.quantities import ceil_div, format_setting
from uwgpu.results import describe_point, format_outcome
from uwgpu_api_types import BenchmarkInfo, Value

MAX_BARS = 14
MAX_ROWS = 10
_BAR = 32
_STRIP = 40
"""The most characters in a row of a chart with two axes."""


def print_sweeps(console: Console, run: Run) -> None:
    """For each benchmark with a rate at several points, the best one and the shape of the rest."""
    levels = ".:-=+*%#" if console.options.ascii_only else "▁▂▃▄▅▆▇█"
    for name, results in by_benchmark(r for r in run.results if r.value).items():
        if not (axes := varying(results)):
            continue
        best, info = _best(results), run.benchmarks.get(name) or BenchmarkInfo(group="custom")
        point = one_line(describe_point(run, best))
        console.print()
        console.print(
            Text.assemble(
                (f"Best {name}", "bold"), ": ", (format_outcome(best), "bold green"), f" at {point}"
            )
        )
        # Numbers make a curve, but shapes and names need a label each.
        named = not all(map(is_number, next(iter(axes.values()))))
        chart = _bars if len(results) <= MAX_BARS * (2 if named else 1) else _strips
        for line in chart(results, axes, info, levels):
            console.print(line, soft_wrap=True)


def _best(results: Sequence[Result]) -> Result:
    return max(results, key=lambda result: (result.status == "ok", result.speed))


def _setting(result: Result, axis: str, info: BenchmarkInfo) -> str:
    return one_line(format_setting(result.settings.get(axis, ""), axis in info.byte_axes))


def _bars(
    results: Sequence[Result], axes: Mapping[str, list[Value]], info: BenchmarkInfo, levels: str
) -> Iterator[Text]:
    """A bar for each result."""
    names = list(axes)[::-1]
    ordered = sorted(results, key=lambda r: [_place(r, name, axes) for name in names])
    labels = [" ".join(f"{n}={_setting(r, n, info)}" for n in names) for r in ordered]
    top, best, width = max(r.value or 0 for r in results), _best(results), max(map(len, labels))
    for label, result in zip(labels, ordered, strict=True):
        bar = levels[-1] * max(round(_BAR * (result.value or 0) / top), 1)
        style = "green" if result is best else "cyan"
        yield Text.assemble(f"  {label:{width}}  ", (bar, style), f" {format_outcome(result)}")


def _place(result: Result, axis: str, axes: Mapping[str, list[Value]]) -> tuple[float, ...]:
    value = result.params.get(axis, axes[axis][0])
    return (*value_order(result.settings.get(axis, value)), axes[axis].index(value))


def _strips(
    results: Sequence[Result], axes: Mapping[str, list[Value]], info: BenchmarkInfo, levels: str
) -> Iterator[Text]:
    """The first axis runs along a row, and the second has a row for each value."""
    declared = [name for plot in info.plots[:1] for name in (plot.x, plot.series) if name in axes]
    x, *others = dict.fromkeys([*filter(None, declared), *axes])
    down = others[0] if others else ""
    share = ceil_div(len(axes[x]), _STRIP)
    column = {value: index // share for index, value in enumerate(axes[x])}
    columns = max(column.values()) + 1
    rows: dict[Value | None, dict[int, list[Result]]] = {v: {} for v in axes.get(down, [None])}
    placed = [r for r in results if x in r.params and r.params.get(down) in rows]
    for result in placed:
        rows[result.params.get(down)].setdefault(column[result.params[x]], []).append(result)
    cells = [{c: _best(cell) for c, cell in row.items()} for row in rows.values() if row]
    if not cells:
        return
    peaks = [_best(list(row.values())) for row in cells]
    kept = sorted(sorted(range(len(cells)), key=lambda i: -(peaks[i].speed or 0))[:MAX_ROWS])
    labels = {i: f"{down}={_setting(peaks[i], down, info)}  " if down else "" for i in kept}
    top = max(result.value or 0 for i in kept for result in cells[i].values())
    best, width, wide = _best(results), max(map(len, labels.values())), min(_STRIP // columns, 3)
    for index in kept:
        line = Text(f"  {labels[index]:{width}}")
        for position in range(columns):
            cell = cells[index].get(position)
            level = levels[round((len(levels) - 1) * (cell.value or 0) / top)] if cell else " "
            line.append(level * wide, "green" if cell is best else "cyan")
        yield line.append(f"  best {format_outcome(peaks[index])}")
    first, last = (format_setting(axes[x][end], x in info.byte_axes) for end in (0, -1))
    notes = [f"{x} from {first} to {last}", f"full height {format_value(top, best.unit)}"]
    if hidden := [x] * (share > 1) + others[1:]:
        notes.append(f"each the best over {', '.join(hidden)}")
    if len(kept) < len(cells):
        notes.append(f"best {len(kept)} of {len(cells)} rows")
    yield Text(one_line(f"  {'; '.join(notes)}"), "dim")
