"""The rows of `run`'s table. Each is laid out alone, to be printed as soon as it is known."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rich.text import Text

from uwgpu import Platform, Result, format_value
from uwgpu.analysis import text
from uwgpu.analysis.bounds import describe_bound
from uwgpu.catalog.selection import Point
from uwgpu.quantities import format_settings
from uwgpu.results import format_outcome
from uwgpu_api_types import Value
from uwgpu_api_types.result import settings_of

from ..terminal import printable

_STYLES = {"ok": "bold green", "unverified": "yellow", "skipped": "dim"}
_UNASKED_CAVEATS = ("wall clock", "throttled")
"""The other caveats repeat an option that was just typed, or have a note of their own."""
_NARROWEST_PARAMETERS = 24
"""With less room than this beside the figures, parameters that do not fit go below them."""
_INDENT = "  "


class _Figures(NamedTuple):
    """The columns between the result and the parameters."""

    time: str = ""
    noise: str = ""
    samples: str = ""
    checked: str = ""

    def __str__(self) -> str:
        return f"  {self.time:>7}  {self.noise:>5}  {self.samples:>7}  {self.checked:>10}  "


def _wrap(line: str, width: int | None, first: str = "", rest: str = _INDENT * 2) -> list[str]:
    """Breaks a line at spaces only, so that a setting or a path can be copied whole."""
    if width is None:
        return [first + line]
    return textwrap.wrap(
        line,
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def adapter_heading(
    platform: Platform, other_adapters: Sequence[str], width: int | None
) -> Iterator[Text]:
    """The lines on the device that stand above a table."""
    name = text.one_line(platform.name)
    adapter = f"Adapter: {name} ({text.platform_details(platform)})"
    for line in map(Text, _wrap(adapter, width)):
        line.highlight_words([name], "bold")
        yield line
    if other_adapters:
        others = printable(f"Others (--adapter): {'; '.join(other_adapters)}")
        yield from (Text(line, "dim") for line in _wrap(others, width))
    yield from (Text(caveat, "yellow") for caveat in text.platform_caveats(platform))
    yield Text()


class Table:
    """Lays out rows for a terminal of `width` columns, or each on one line if that is None."""

    def __init__(self, points: Sequence[Point], width: int | None) -> None:
        benchmarks = dict.fromkeys(point.benchmark for point in points)
        self._width = width
        self._byte_axes = {benchmark: benchmark.info.byte_axes for benchmark in benchmarks}
        self._name_width = max(len("benchmark"), *(len(b.name) for b in benchmarks))
        # Three digits, a point and a prefix: as wide as a value gets.
        self._outcome_width = max(len(format_value(1.11e6, b.unit)) for b in benchmarks)
        self._last_message = ""

    def header(self) -> Text:
        row = self._start("benchmark", Text("result"), _Figures(*_Figures._fields))
        if self._width is None or len(row) + len("parameters") <= self._width:
            row.append("parameters")
        row.rstrip()
        row.stylize("bold")
        return row

    def running(
        self, point: Point, resolved: Mapping[str, Value], outcome: str, samples: int
    ) -> Text:
        figures = _Figures(samples=str(samples or ""))
        row = self._start(point.benchmark.name, Text(outcome, "cyan"), figures)
        return row.append(self._settings(point, resolved))

    def finished(self, point: Point, result: Result) -> list[Text]:
        """A result's row, and the further lines that its parameters take."""
        outcome = Text(format_outcome(result), _STYLES.get(result.status, "bold red"))
        row = self._start(result.benchmark, outcome, _figures(result))
        settings = self._settings(point, result.resolved)
        if caveats := [caveat for caveat in text.caveats(result) if caveat in _UNASKED_CAVEATS]:
            settings = f"{settings} ({', '.join(caveats)})".strip()
        start = len(row)
        if self._width is None or not settings or start + len(settings) <= self._width:
            lines = [row.append(settings)]
        elif self._width - start >= _NARROWEST_PARAMETERS:
            first, *rest = _wrap(settings, self._width - start, rest="")
            lines = [row.append(first), *(Text(" " * start + line) for line in rest)]
        else:
            lines = [row, *map(Text, _wrap(settings, self._width, _INDENT, _INDENT))]
        row.rstrip()
        return lines

    def notes(self, result: Result) -> Iterator[Text]:
        """The lines below a finished row."""
        failed = result.status in ("wrong", "error")
        for line in self._message_lines(text.explanation(result)):
            yield Text(line, "red" if failed else "dim")
        notes = [
            (text.describe_failed_iterations(result), "red"),
            (text.describe_cache(result), "yellow"),
            (describe_bound(result), "cyan"),
            (text.describe_observed(result), "dim"),
        ]
        for note, style in notes:
            if note:
                yield from (Text(line, style) for line in _wrap(note, self._width, _INDENT))
        total = sum(step.seconds for step in result.passes)
        width = max((len(step.name) for step in result.passes), default=0)
        for step in result.passes:
            time, share = format_value(step.seconds, "s"), step.seconds / total
            yield Text(f"{_INDENT}pass {printable(step.name):{width}}  {time:>8}  {share:4.0%}")

    def make_room_for(self, outcome: str) -> None:
        self._outcome_width = max(self._outcome_width, len(outcome))

    def _message_lines(self, message: str) -> list[str]:
        is_repeat, self._last_message = message == self._last_message, message
        lines = printable(message).splitlines()
        if len(lines) == 1:
            return _wrap(lines[0], self._width, _INDENT)
        # Several lines quote a shader or a traceback, whose layout must stay as it is.
        return [_INDENT + line for line in (["(as above)"] if lines and is_repeat else lines)]

    def _settings(self, point: Point, resolved: Mapping[str, Value]) -> str:
        settings = settings_of(point.params, resolved)
        return printable(format_settings(settings, self._byte_axes[point.benchmark]))

    def _start(self, name: str, outcome: Text, figures: _Figures) -> Text:
        """A row up to where its parameters begin."""
        outcome.pad_left(max(self._outcome_width - len(outcome), 0))
        return Text.assemble(f"{name:{self._name_width}}  ", outcome, str(figures))


def _figures(result: Result) -> _Figures:
    checked, stats = text.checked_briefly(result), result.stats
    if stats is None:
        return _Figures(checked=checked)
    count, spread = len(result.all_samples), stats.stddev / stats.mean
    noise = f"{spread:.1%}" if spread < 0.999 else f"{spread:.0%}"
    return _Figures(format_value(stats.min, "s"), noise if count > 1 else "", str(count), checked)
