"""The rows of `run`'s table. Each is laid out alone, to be printed as soon as it is known."""

import statistics
from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text

from uwgpu import Platform, Result, format_value
from uwgpu.analysis.text import one_line, platform_caveats, platform_details
from uwgpu.catalog.selection import Point
from uwgpu.quantities import format_settings
from uwgpu.results import format_outcome
from uwgpu_api_types import Value
from uwgpu_api_types.result import settings_of

from ..terminal import printable

_STYLES = {"ok": "bold green", "unverified": "yellow", "skipped": "dim"}


def describe_platform(platform: Platform) -> str:
    return f"{one_line(platform.name)} ({platform_details(platform)})"


def heading(platform: Platform, other_adapters: Sequence[str]) -> Iterator[Text]:
    details = platform_details(platform)
    yield Text.assemble("Adapter: ", (one_line(platform.name), "bold"), f" ({details})")
    if other_adapters:
        yield Text(printable(f"Others (--adapter): {'; '.join(other_adapters)}"), "dim")
    for caveat in platform_caveats(platform):
        yield Text(caveat, "yellow")
    yield Text()


class Table:
    def __init__(self, points: Sequence[Point]) -> None:
        benchmarks = dict.fromkeys(point.benchmark for point in points)
        self._byte_axes = {benchmark: benchmark.info.byte_axes for benchmark in benchmarks}
        self._name_width = max(len("benchmark"), *(len(b.name) for b in benchmarks))
        self._outcome_width = max(len(format_value(1.11e6, b.unit)) for b in benchmarks)
        self._last_message: str | None = None

    def header(self) -> Text:
        row = self._row("benchmark", Text("result"), "time", "noise", "samples", "parameters")
        row.stylize("bold")
        return row

    def running(
        self, point: Point, resolved: Mapping[str, Value], outcome: str, samples: int
    ) -> Text:
        settings = self._settings(point, resolved)
        return self._row(point.benchmark.name, Text(outcome, "cyan"), "", "", samples, settings)

    def finished(self, point: Point, result: Result) -> Text:
        outcome = Text(format_outcome(result), _STYLES.get(result.status, "bold red"))
        taken = result.samples + result.throttled_samples if result.stats else []
        time = format_value(min(taken), "s") if taken else ""
        noise = f"{statistics.stdev(taken) / statistics.fmean(taken):.1%}" if taken[1:] else ""
        settings = self._settings(point, result.resolved)
        if result.timer == "cpu":
            settings += " (wall clock)"
        return self._row(result.benchmark, outcome, time, noise, len(taken), settings.strip())

    def notes(self, result: Result) -> Iterator[Text]:
        """The lines below a finished row."""
        message, repeated = result.message, result.message == self._last_message
        self._last_message = message
        if message:
            lines = ["(as above)"] if repeated and "\n" in message else message.splitlines()
            style = "red" if result.status in ("wrong", "error") else "dim"
            yield from (Text(f"  {printable(line)}", style) for line in lines)
        total = sum(step.seconds for step in result.passes)
        width = max((len(step.name) for step in result.passes), default=0)
        for step in result.passes:
            time, share = format_value(step.seconds, "s"), step.seconds / total
            yield Text(f"  pass {printable(step.name):{width}}  {time:>8}  {share:4.0%}")

    def make_room_for(self, outcome: str) -> None:
        self._outcome_width = max(self._outcome_width, len(outcome))

    def _settings(self, point: Point, resolved: Mapping[str, Value]) -> str:
        settings = settings_of(point.params, resolved)
        return format_settings(settings, self._byte_axes[point.benchmark])

    def _row(
        self, name: str, outcome: Text, time: str, noise: str, samples: int | str, settings: str
    ) -> Text:
        outcome.pad_left(max(self._outcome_width - len(outcome), 0))
        rest = f"  {time:>7}  {noise:>6}  {samples or '':>7}  {printable(settings)}"
        return Text.assemble(f"{name:{self._name_width}}  ", outcome, rest.rstrip())
