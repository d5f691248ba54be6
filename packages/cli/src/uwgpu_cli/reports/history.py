"""A history in the terminal, as a table, as a page or as an image."""

import csv
import io
import itertools
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from uwgpu.analysis import Chart
from uwgpu.analysis.charts.sketches import history_sketch
from uwgpu.analysis.history import Observation, Series
from uwgpu.results import format_outcome
from uwgpu_api_types import Context
from uwgpu_api_types.spreadsheet import defuse

from . import markdown
from .drawing import can_draw, require_drawing

_HEAD = ("commit", "date", "result", "branch and labels", "change")
_MOST_ROWS = 100
"""A longer history shows only each series' ends and changes."""
_LINE_LENGTH = 60
"""The newest commits that a series' small chart shows."""


def _row(each: Observation) -> tuple[str, ...]:
    change = f"step: {each.change}" if each.is_step else each.change
    return each.commit, f"{each.date:%Y-%m-%d}", format_outcome(each.result), each.about, change


def _abridged(history: Sequence[Series]) -> Iterator[tuple[Series, list[Observation]]]:
    """Each series with the commits that are worth a row."""
    is_short = sum(len(series.observations) for series in history) <= _MOST_ROWS
    for series in history:
        ends = 0, len(series.observations) - 1
        numbered = enumerate(series.observations)
        yield series, [each for at, each in numbered if is_short or each.change or at in ends]


def print_history(console: Console, history: Sequence[Series]) -> None:
    levels = ".:-=+*%#" if console.options.ascii_only else "▁▂▃▄▅▆▇█"
    device = None
    for series, shown in _abridged(history):
        if series.device != device:
            console.print(device := series.device, style="bold underline")
        count = len(series.observations)
        commits = "1 commit" if count == 1 else f"{count:,} commits"
        chart = _small_chart(series.observations[-_LINE_LENGTH:], levels)
        console.print(Text.assemble((series.name, "bold"), f"  {commits}  ", chart), soft_wrap=True)
        rows = list(map(_row, shown))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for each, row in zip(shown, rows, strict=True):
            line = "  ".join(map(str.ljust, row, widths)).rstrip()
            console.print(f"  {line}", style="yellow" if each.is_step else "", soft_wrap=True)
        console.print()
    steps = sum(each.is_step for series in history for each in series.observations)
    console.print(f"{steps} {'step' if steps == 1 else 'steps'} in {len(history)} series")


def _small_chart(observations: Sequence[Observation], levels: str) -> Text:
    """A column for each commit, from zero up."""
    top, chart = max(each.result.value or 0 for each in observations), Text()
    for each in observations:
        value = each.result.value
        column = levels[round((len(levels) - 1) * value / top)] if value else "x"
        chart.append(column, "yellow" if each.is_step else "cyan")
    return chart


def render(history: Sequence[Series], suffix: str) -> bytes:
    if suffix == ".csv":
        return _as_csv(history).encode()
    if suffix == ".md":
        return _as_markdown(history).encode()
    sketches = list(map(history_sketch, history))
    charts = [Chart(None, sketch) if sketch else None for sketch in sketches]
    if suffix == ".html":
        from .page import fill_in, layouts

        drawn = [layouts(chart) if chart and can_draw() else None for chart in charts]
        sections = [
            (series, chart, list(map(_row, shown)))
            for (series, shown), chart in zip(_abridged(history), drawn, strict=True)
        ]
        return fill_in(
            "history.html", any(charts), title="History", sections=sections, head=_HEAD
        ).encode()
    require_drawing()
    from .image import image

    return image(list(filter(None, charts)), ["History"], png=suffix == ".png")


def _as_csv(history: Sequence[Series]) -> str:
    output = io.StringIO()
    writer = csv.writer(output)
    head = "device series commit dirty date branch labels status value unit step change"
    writer.writerow(head.split())
    for series in history:
        for each in series.observations:
            context, result = each.run.context or Context(), each.result
            labels = " ".join(f"{key}={value}" for key, value in context.labels.items())
            row = [series.device, series.name, context.commit, context.dirty, each.date.isoformat()]
            row += [context.branch, labels, result.status]
            cells = [*row, result.value, result.unit, each.is_step, each.change]
            writer.writerow(defuse(cell) if isinstance(cell, str) else cell for cell in cells)
    return output.getvalue()


def _as_markdown(history: Sequence[Series]) -> str:
    parts = ["# µwgpu history"]
    for device, of_device in itertools.groupby(_abridged(history), lambda pair: pair[0].device):
        parts.append(f"## {markdown.text(device)}")
        for series, shown in of_device:
            parts += [
                f"### {markdown.text(series.name)}",
                markdown.table(_HEAD, map(_row, shown), ["result"]),
            ]
    return "\n\n".join(parts) + "\n"
