"""A report as CSV or as Markdown."""

import csv
import io

from uwgpu import Result
from uwgpu.analysis import headlines, portrait, text
from uwgpu_api_types.spreadsheet import defuse

from . import markdown
from .content import NUMBERS, Report, Row


def as_csv(report: Report) -> str:
    """A row for each result, with its value unrounded and unprefixed."""
    rows = []
    for label, run in report.runs.items():
        axes = {axis for result in run.results for axis in result.settings}
        for result, record in zip(run.results, run.records(), strict=True):
            first = {"run": label} | result.model_dump(include={"version", "quick", "unchecked"})
            last = _further_columns(result)
            # An axis gives way to a column of the same name, as it does in the records.
            for name in axes & (first.keys() | last.keys()):
                if f"param_{name}" not in record:
                    record[f"param_{name}"] = record.pop(name)
            rows.append(first | record | last)
    output = io.StringIO()
    writer = csv.DictWriter(output, dict.fromkeys(name for row in rows for name in row))
    writer.writeheader()
    for row in rows:
        writer.writerow({k: defuse(v) if isinstance(v, str) else v for k, v in row.items()})
    return output.getvalue()


def _further_columns(result: Result) -> dict[str, object]:
    """What a table of results shows beyond `Results.records`."""
    checked = result.checked
    return {
        "message": text.explanation(result),
        "cache": result.cache,
        "warm_value": result.warm_value,
        "checked_iterations": checked.iterations if checked else None,
        "failed_iterations": checked.failed if checked else None,
        **{f"observed_{name}": value for name, value in result.observed.items()},
    }


def as_markdown(report: Report) -> str:
    several = len(report.runs) > 1
    facts = [[name, *values] for name, values in report.facts.items()]
    parts = [
        f"# µwgpu: {markdown.text(report.title)}",
        markdown.table(["run", *report.runs], facts),
    ]
    for label, run in report.runs.items():
        suffix = f": {markdown.text(label)}" if several else ""
        if figures := [(h.name, h.text, h.source) for h in headlines(run)]:
            table = markdown.table(("figure", "result", "from"), figures, NUMBERS)
            parts += [f"## Headline figures{suffix}", table]
        if findings := [(finding.name, finding.text) for finding in portrait(run)]:
            parts += [f"## Portrait{suffix}", markdown.table(("trait", "finding"), findings)]
    for title, summary in (search for section in report.sections for search in section.searches):
        parts += [f"## Search: {markdown.text(title)}", markdown.table(("what", "found"), summary)]
    if rows := [(section.name, *row) for section in report.sections for row, _ in section.rows]:
        parts += ["## Results", markdown.table(("benchmark", *Row._fields), rows, NUMBERS)]
    return "\n\n".join(parts) + "\n"
