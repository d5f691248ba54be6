"""What a report says, whatever its format."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from uwgpu import Result, Results, UsageError, format_value
from uwgpu.analysis import Chart, charts, describe_platform, label_runs, platform_facts
from uwgpu.analysis.text import one_line
from uwgpu.results import describe_point, format_outcome
from uwgpu_api_types import BenchmarkInfo


class Row(NamedTuple):
    run: str
    parameters: str
    result: str
    time: str
    median: str
    samples: str
    note: str


NUMBERS = ("result", "time", "median", "samples")


@dataclass
class Section:
    """One benchmark's results, with the same point of several runs together."""

    name: str
    info: BenchmarkInfo | None
    rows: list[tuple[Row, Result]] = field(default_factory=list)


class Report:
    def __init__(self, runs: Sequence[Results], names: Sequence[str], only: str | None) -> None:
        self.runs = dict(zip(label_runs(runs, names), runs, strict=True))
        self._only = only

    @cached_property
    def devices(self) -> list[str]:
        return [describe_platform(run.platform) for run in self.runs.values()]

    @property
    def title(self) -> str:
        return "; ".join(dict.fromkeys(self.devices))

    @cached_property
    def charts(self) -> list[Chart]:
        drawn = charts(list(self.runs.values()), names=list(self.runs))
        if self._only is None:
            return drawn
        wanted = self._only.casefold()
        if kept := [c for c in drawn if wanted in f"{c.benchmark or ''}: {c.title}".casefold()]:
            return kept
        titles = "; ".join(chart.title for chart in drawn[:20]) or "none"
        raise UsageError(f"no plot matches {self._only!r}. These runs have: {titles}")

    @property
    def facts(self) -> dict[str, list[str]]:
        """Each known fact about the runs, with an entry for every run."""
        columns = [
            {
                **platform_facts(run.platform),
                "features": one_line(", ".join(run.platform.features)),
                "measured": f"{run.created_at:%Y-%m-%d %H:%M %Z}",
                "results": _tally(run.results),
            }
            for run in self.runs.values()
        ]
        facts = {name: [column[name] for column in columns] for name in columns[0]}
        return {name: values for name, values in facts.items() if any(values)}

    @cached_property
    def sections(self) -> list[Section]:
        sections: dict[str, Section] = {}
        order: dict[object, int] = {}
        for label, run in self.runs.items():
            for result in run.results:
                name = result.benchmark
                section = sections.setdefault(name, Section(name, run.benchmarks.get(name)))
                section.rows.append((_row(label * (len(self.runs) > 1), run, result), result))
                order.setdefault(result.key, len(order))
        for section in sections.values():
            section.rows.sort(key=lambda row: order[row[1].key])
        return list(sections.values())


def _tally(results: Sequence[Result]) -> str:
    counts = Counter(result.status for result in results)
    return ", ".join(f"{count} {status}" for status, count in counts.items()) or "none"


def _row(label: str, run: Results, result: Result) -> Row:
    stats = result.stats
    flags = {
        "--quick": result.quick,
        "--unchecked": result.unchecked,
        "wall clock": result.timer == "cpu",
        f"{len(result.throttled_samples)} throttled": bool(result.throttled_samples),
    }
    passes = [f"pass {step.name}: {format_value(step.seconds, 's')}" for step in result.passes]
    notes = [*(flag for flag, on in flags.items() if on and stats), *passes, result.message]
    return Row(
        label,
        one_line(describe_point(run, result)),
        format_outcome(result),
        format_value(stats.min, "s") if stats else "",
        format_value(stats.median, "s") if stats else "",
        str(len(result.samples) + len(result.throttled_samples)) if stats else "",
        one_line("; ".join(filter(None, notes))),
    )
