"""What a report says, whatever its format."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from uwgpu import Result, Results, UsageError, format_value
from uwgpu.analysis import Chart, charts, describe_platform, label_runs, platform_facts, text
from uwgpu.analysis.bounds import describe_bound
from uwgpu.analysis.searches import describe_problem, search_summary
from uwgpu.analysis.text import one_line
from uwgpu.results import describe_point, format_outcome
from uwgpu_api_types import BenchmarkInfo


class Row(NamedTuple):
    """One result in a report's table. The fields name the columns."""

    run: str
    parameters: str
    result: str
    time: str
    median: str
    samples: str
    checked: str
    note: str


NUMBERS = ("result", "time", "median", "samples", "checked")


@dataclass
class Section:
    """One benchmark's results, with the same point of several runs together."""

    name: str
    info: BenchmarkInfo | None
    rows: list[tuple[Row, Result]] = field(default_factory=list)
    searches: list[tuple[str, list[tuple[str, str]]]] = field(default_factory=list)
    """For each problem that was tuned, its name and its summary."""


class Report:
    """One or more runs under their labels. `only` keeps the plots with that text in the title."""

    def __init__(self, runs: Sequence[Results], names: Sequence[str], only: str | None) -> None:
        self.runs = dict(zip(label_runs(runs, names), runs, strict=True))
        self._only = only

    @cached_property
    def devices(self) -> list[str]:
        return [describe_platform(run.platform) for run in self.runs.values()]

    @property
    def title(self) -> str:
        return "; ".join(dict.fromkeys(self.devices))

    @property
    def heading(self) -> list[str]:
        """The device, or else a line for each run."""
        if len(set(self.devices)) == 1:
            return [self.title]
        return [f"{label}: {device}" for label, device in zip(self.runs, self.devices, strict=True)]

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
                "results": _tally(run.results) + ("" if run.complete else "; interrupted"),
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
            shown_label = label if len(self.runs) > 1 else ""
            for result in run.results:
                name = result.benchmark
                section = sections.setdefault(name, Section(name, run.benchmarks.get(name)))
                section.rows.append((_row(shown_label, run, result), result))
                order.setdefault(result.key, len(order))
            for tuning in run.tuning:
                name = tuning.benchmark
                section = sections.setdefault(name, Section(name, run.benchmarks.get(name)))
                title = ": ".join(filter(None, [shown_label, describe_problem(run, tuning)]))
                section.searches.append((title, search_summary(run, tuning)))
        for section in sections.values():
            section.rows.sort(key=lambda row: order[row[1].key])
        return list(sections.values())


def _tally(results: Sequence[Result]) -> str:
    counts = Counter(result.status for result in results)
    return ", ".join(f"{count} {status}" for status, count in counts.items()) or "none"


def _row(label: str, run: Results, result: Result) -> Row:
    stats = result.stats
    # The note on the cache has both figures, and so says more than its caveat.
    notes = [caveat for caveat in text.caveats(result) if caveat not in ("cached", "cold")]
    if stats and result.throttled_samples:
        notes.append(f"{len(result.throttled_samples)} of the samples slow")
    notes += [text.describe_cache(result), text.describe_failed_iterations(result)]
    notes += [f"pass {step.name}: {format_value(step.seconds, 's')}" for step in result.passes]
    notes += [describe_bound(result), text.describe_observed(result), text.explanation(result)]
    return Row(
        label,
        one_line(describe_point(run, result)),
        format_outcome(result),
        format_value(stats.min, "s") if stats else "",
        format_value(stats.median, "s") if stats else "",
        str(len(result.all_samples)) if stats else "",
        text.checked_briefly(result),
        one_line("; ".join(filter(None, notes))),
    )
