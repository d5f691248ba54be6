"""`uwgpu compare`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import typer
from rich.text import Text

from uwgpu import Result, Results, UsageError
from uwgpu.analysis import Comparison, Pair, describe_platform, described
from uwgpu.analysis import compare as compare_runs
from uwgpu.analysis.text import one_line
from uwgpu.results import describe_point, format_outcome

from ..reports import markdown
from ..terminal import console

_STYLES = {"faster": "bold green", "slower": "bold red", "same": "dim", "unclear": "yellow"}
_NUMBERS = ("base", "new")
_SHOWN = 20
"""Rows beyond which Markdown folds away those that did not change."""


class _Row(NamedTuple):
    benchmark: str
    base: str
    new: str
    speed: str
    verdict: str
    parameters: str
    differs: str


def compare(
    base: Annotated[Path, typer.Argument(metavar="BASE.json", help="The baseline.")],
    new: Annotated[Path, typer.Argument(metavar="NEW.json", help="The run to judge.")],
    fail_over: Annotated[
        str | None,
        typer.Option(
            metavar="PERCENT",
            help="Exit 1 if a whole range is more than this below the baseline's rate, or if a "
            "result stops being ok, loses its rate, or is newly wrong or an error.",
        ),
    ] = None,
    form: Annotated[
        Literal["table", "markdown"],
        typer.Option("--format", case_sensitive=False, help="Markdown suits a pull request."),
    ] = "table",
    as_markdown: Annotated[
        bool, typer.Option("--markdown", help="Short for --format markdown.")
    ] = False,
) -> None:
    """Say of each result whether it is faster, slower, the same or unclear.

    The speed is NEW's over BASE's, with its range. Above 1 is better, for a latency too.
    """
    percent = None if fail_over is None else _read_percent(fail_over)
    before, after = described(Results.load(base)), described(Results.load(new))
    comparison = compare_runs(before, after, fail_over=percent)
    rated = any(pair.base.value or pair.new.value for pair in comparison.pairs)
    if not (rated or (comparison.pairs and comparison.failures)):
        raise UsageError(_why_no_pair(comparison, base, new))
    lists = {
        "Runs": [
            f"BASE: {base} ({describe_platform(before.platform)})",
            f"NEW: {new} ({describe_platform(after.platform)})",
        ],
        "Differences": [*comparison.differences, *(shared := _shared_differences(comparison))],
        "Only in BASE": [f"{_name(before, r)}: {format_outcome(r)}" for r in comparison.only_base],
        "Only in NEW": [f"{_name(after, r)}: {format_outcome(r)}" for r in comparison.only_new],
        "Failed": [f"{_name(before, f.result)}: {f.reason}" for f in comparison.failures],
    }
    lists = {title: lines for title, lines in lists.items() if lines}
    rows = [_row(before, pair, shared) for pair in comparison.pairs]
    tally = _tally(comparison, percent)
    if as_markdown or form == "markdown":
        print("\n\n".join(_markdown(rows, lists, tally)))
    else:
        _print_table(rows, lists, tally)
    if comparison.failures:
        raise typer.Exit(1)


def _read_percent(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%"))
    except ValueError:
        raise UsageError(f"--fail-over takes a percentage such as 5, not {text[:80]!r}") from None


def _why_no_pair(comparison: Comparison, base: Path, new: Path) -> str:
    reason = "no result has the same benchmark, version and parameters in both"
    if comparison.pairs:
        reason = "none of the results that they share has a rate"
    elif changed := [line for line in comparison.differences if line.endswith("do not pair")]:
        reason = changed[0]
    return f"{base} and {new} have no pair to compare: {reason}. `uwgpu run --pin` repeats a run"


def _name(run: Results, result: Result) -> str:
    return f"{result.benchmark} {describe_point(run, result)}".strip()


def _shared_differences(comparison: Comparison) -> list[str]:
    """What differs in every pair of several, and so is said once."""
    rated = [pair.differences for pair in comparison.pairs if pair.ratio]
    return [d for d in rated[0] if all(d in other for other in rated)] if rated[1:] else []


def _row(base: Results, pair: Pair, shared: Sequence[str]) -> _Row:
    notes = [difference for difference in pair.differences if difference not in shared]
    if pair.base.value and not pair.new.value and pair.new.message:
        notes.append(pair.new.message.strip().partition("\n")[0][:200])
    return _Row(
        pair.base.benchmark,
        format_outcome(pair.base),
        format_outcome(pair.new),
        str(pair.ratio or ""),
        pair.verdict or "",
        one_line(describe_point(base, pair.base)),
        one_line("; ".join(notes)),
    )


def _tally(comparison: Comparison, percent: float | None) -> str:
    others = {
        "without two rates": sum(pair.verdict is None for pair in comparison.pairs),
        "only in BASE": len(comparison.only_base),
        "only in NEW": len(comparison.only_new),
    }
    counts = [*comparison.counts.items(), *(item for item in others.items() if item[1])]
    tally = ", ".join(f"{count} {what}" for what, count in counts)
    if percent is None:
        return tally
    outcome = f"{len(comparison.failures)} failed" if comparison.failures else "passed"
    return f"{tally}; {outcome} at --fail-over {percent:g}"


def _print_table(rows: Sequence[_Row], lists: dict[str, list[str]], tally: str) -> None:
    head = _Row(*_Row._fields)._replace(speed="speed (range)", differs="")
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    page = Text("".join(f"{one_line(line)}\n" for line in lists.pop("Runs")) + "\n")
    for row in (head, *rows):
        cells = [
            cell.rjust(width) if name in _NUMBERS else cell.ljust(width)
            for name, cell, width in zip(_Row._fields, row, widths, strict=True)
        ]
        last = f"{row.parameters}  [{row.differs}]".lstrip() if row.differs else row.parameters
        line = "  ".join([*cells[:-2], last]).rstrip()
        page.append(f"{line}\n", "bold" if row is head else _STYLES.get(row.verdict))
    for title, lines in lists.items():
        page.append(f"\n{title}:\n", "bold red" if title == "Failed" else "bold")
        page.append("".join(f"  {one_line(line)}\n" for line in lines))
    page.append(f"\n{tally}")
    console().print(page, soft_wrap=True)


def _markdown(rows: Sequence[_Row], lists: dict[str, list[str]], tally: str) -> Iterator[str]:
    def table(rows: Sequence[_Row]) -> str:
        head = _Row(*_Row._fields)._replace(speed="speed (range)", differs="also differs")
        return markdown.table(head, rows, right=_NUMBERS)

    yield "### µwgpu comparison"
    yield markdown.bullets(lists.pop("Runs"))
    quiet = [r.verdict in ("same", "unclear") or (not r.verdict and r.base == r.new) for r in rows]
    if len(rows) <= _SHOWN:
        quiet = [False] * len(rows)
    if not all(quiet):
        yield table([row for row, hidden in zip(rows, quiet, strict=True) if not hidden])
    if any(quiet):
        rest = table([row for row, hidden in zip(rows, quiet, strict=True) if hidden])
        yield markdown.folded(f"{sum(quiet)} with no clear change", rest)
    for title, lines in lists.items():
        if len(lines) > _SHOWN and title != "Failed":
            yield markdown.folded(f"{title} ({len(lines)})", markdown.bullets(lines))
        else:
            yield f"**{title}**\n\n{markdown.bullets(lines)}"
    yield f"**{tally}**"
