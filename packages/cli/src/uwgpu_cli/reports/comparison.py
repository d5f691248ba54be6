"""A comparison as `compare` and `gate` print it: a table for a terminal, or Markdown."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.text import Text

from uwgpu import Result, Run, UsageError
from uwgpu.analysis import Comparison, Failure, Pair, describe_platform
from uwgpu.analysis.comparison.differences import NO_PAIR
from uwgpu.analysis.comparison.gate import is_broken
from uwgpu.analysis.text import explanation, one_line
from uwgpu.results import describe_point, format_outcome

from ..terminal import console
from . import markdown as md

_STYLES = {"faster": "bold green", "slower": "bold red", "same": "dim", "unclear": "yellow"}
_NUMBERS = ("base", "new")
_UNFOLDED = 20
"""Rows beyond which Markdown folds away those that did not change."""


class _Row(NamedTuple):
    benchmark: str
    base: str
    new: str
    speed: str
    verdict: str
    parameters: str
    differs: str

    @property
    def unchanged(self) -> bool:
        if self.verdict:
            return self.verdict in ("same", "unclear")
        return self.base == self.new


_HEAD = _Row("benchmark", "base", "new", "speed (range)", "verdict", "parameters", "also differs")


def print_comparison(
    comparison: Comparison, base_name: str, new_name: str, markdown: bool = False
) -> None:
    """Prints to standard output. It is a usage error if the runs hold nothing to judge."""
    if reason := _why_nothing_to_judge(comparison):
        raise UsageError(f"{base_name} and {new_name} have no pair to compare: {reason}")
    base, new = comparison.base, comparison.new
    runs = [
        f"BASE: {base_name} ({describe_platform(base.platform)})",
        f"NEW: {new_name} ({describe_platform(new.platform)})",
    ]
    shared = _shared_differences(comparison)
    lists = {
        "Differences": [*comparison.differences, *shared],
        "Only in BASE": [_describe_unpaired(base, result) for result in comparison.only_base],
        "Only in NEW": [_describe_unpaired(new, result) for result in comparison.only_new],
        "Failed": [_describe_failure(base, failure) for failure in comparison.failures],
    }
    lists = {title: lines for title, lines in lists.items() if lines}
    rows = [_row(base, pair, shared) for pair in comparison.pairs]
    if markdown:
        md.print_as_utf8("\n\n".join(_markdown(runs, rows, lists, _tally(comparison))))
    else:
        console().print(_table(runs, rows, lists, _tally(comparison)), soft_wrap=True)


def _why_nothing_to_judge(comparison: Comparison) -> str | None:
    pairs, new = comparison.pairs, comparison.new
    if any(pair.base.value or pair.new.value for pair in pairs):
        return None
    if comparison.failures and (pairs or not new.complete or any(map(is_broken, new.results))):
        return None
    if pairs:
        return "none of the results that they share has a rate"
    if redefined := [line for line in comparison.differences if line.endswith(NO_PAIR)]:
        return redefined[0]
    return (
        "no result has the same benchmark, version and parameters in both. "
        "`uwgpu run --pin` repeats a run"
    )


def _name(run: Run, result: Result) -> str:
    return f"{result.benchmark} {describe_point(run, result)}".strip()


def _first_line(result: Result) -> str:
    return explanation(result).strip().partition("\n")[0][:200]


def _describe_unpaired(run: Run, result: Result) -> str:
    why = f" ({_first_line(result)})" if is_broken(result) and explanation(result) else ""
    return f"{_name(run, result)}: {format_outcome(result)}{why}"


def _describe_failure(run: Run, failure: Failure) -> str:
    return f"{_name(run, failure.result)}: {failure.reason}" if failure.result else failure.reason


def _shared_differences(comparison: Comparison) -> list[str]:
    """What differs in every pair of several, and so is said once."""
    rated = [pair.differences for pair in comparison.pairs if pair.ratio]
    if len(rated) < 2:
        return []
    return [difference for difference in rated[0] if all(difference in each for each in rated)]


def _row(base: Run, pair: Pair, shared: Sequence[str]) -> _Row:
    notes = [difference for difference in pair.differences if difference not in shared]
    lost_rate = pair.base.value and not pair.new.value
    if (lost_rate or is_broken(pair.new)) and explanation(pair.new):
        notes.append(_first_line(pair.new))
    return _Row(
        pair.base.benchmark,
        format_outcome(pair.base),
        format_outcome(pair.new),
        str(pair.ratio or ""),
        pair.verdict or "",
        one_line(describe_point(base, pair.base)),
        one_line("; ".join(notes)),
    )


def _tally(comparison: Comparison) -> str:
    others = {
        "without two rates": sum(pair.verdict is None for pair in comparison.pairs),
        "only in BASE": len(comparison.only_base),
        "only in NEW": len(comparison.only_new),
    }
    counts = [f"{count} {verdict}" for verdict, count in comparison.counts.items()]
    counts += [f"{count} {what}" for what, count in others.items() if count]
    tally = ", ".join(counts)
    if comparison.fail_over is None:
        return tally
    outcome = f"{len(comparison.failures)} failed" if comparison.failures else "passed"
    return f"{tally}; {outcome} at --fail-over {comparison.fail_over:g}"


def _table(
    runs: Sequence[str], rows: Sequence[_Row], lists: dict[str, list[str]], tally: str
) -> Text:
    page = Text("".join(f"{one_line(line)}\n" for line in runs))
    if rows:
        head = _HEAD._replace(differs="")
        widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
        page.append(f"\n{_line(head, widths)}\n", "bold")
        for row in rows:
            page.append(f"{_line(row, widths)}\n", _STYLES.get(row.verdict))
    for title, lines in lists.items():
        page.append(f"\n{title}:\n", "bold red" if title == "Failed" else "bold")
        page.append("".join(f"  {one_line(line)}\n" for line in lines))
    return page.append(f"\n{tally}")


def _line(row: _Row, widths: Sequence[int]) -> str:
    """The columns up to the verdict are aligned. The last two run on."""
    cells = [
        cell.rjust(width) if name in _NUMBERS else cell.ljust(width)
        for name, cell, width in zip(_Row._fields, row, widths, strict=True)
    ]
    rest = f"{row.parameters}  [{row.differs}]".lstrip() if row.differs else row.parameters
    return "  ".join([*cells[:-2], rest]).rstrip()


def _markdown(
    runs: Sequence[str], rows: Sequence[_Row], lists: dict[str, list[str]], tally: str
) -> Iterator[str]:
    yield "### µwgpu comparison"
    yield md.bullets(runs)
    folds = len(rows) > _UNFOLDED
    if shown := [row for row in rows if not (folds and row.unchanged)]:
        yield md.table(_HEAD, shown, right=_NUMBERS)
    if hidden := [row for row in rows if folds and row.unchanged]:
        table = md.table(_HEAD, hidden, right=_NUMBERS)
        yield md.folded(f"{len(hidden)} with no clear change", table)
    for title, lines in lists.items():
        if len(lines) > _UNFOLDED and title != "Failed":
            yield md.folded(f"{title} ({len(lines)})", md.bullets(lines))
        else:
            yield f"**{title}**\n\n{md.bullets(lines)}"
    yield f"**{tally}**"
