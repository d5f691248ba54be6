"""A report as CSV or as Markdown."""

import csv
import io

from uwgpu.analysis import headlines, portrait
from uwgpu_api_types.spreadsheet import defuse

from . import markdown
from .content import NUMBERS, Report, Row


def as_csv(report: Report) -> str:
    """A row for each result, with its value unrounded and unprefixed."""
    rows = []
    for label, run in report.runs.items():
        for result, record in zip(run.results, run.records(), strict=True):
            own = {"run": label} | result.model_dump(include={"version", "quick", "unchecked"})
            rows.append(own | {f"param_{k}" if k in own else k: v for k, v in record.items()})
    output = io.StringIO()
    writer = csv.DictWriter(output, dict.fromkeys(name for row in rows for name in row))
    writer.writeheader()
    for row in rows:
        writer.writerow({k: defuse(v) if isinstance(v, str) else v for k, v in row.items()})
    return output.getvalue()


def as_markdown(report: Report) -> str:
    several = len(report.runs) > 1
    facts = [[name, *values] for name, values in report.facts.items()]
    parts = [
        f"# µwgpu: {markdown.text(report.title)}",
        markdown.table(["run", *report.runs], facts),
    ]
    for label, run in report.runs.items():
        suffix = f": {markdown.text(label)}" * several
        if figures := [(h.name, h.text, h.source) for h in headlines(run)]:
            table = markdown.table(("figure", "result", "from"), figures, NUMBERS)
            parts += [f"## Headline figures{suffix}", table]
        if findings := [(finding.name, finding.text) for finding in portrait(run)]:
            parts += [f"## Portrait{suffix}", markdown.table(("trait", "finding"), findings)]
    if rows := [(section.name, *row) for section in report.sections for row, _ in section.rows]:
        parts += ["## Results", markdown.table(("benchmark", *Row._fields), rows, NUMBERS)]
    return "\n\n".join(parts) + "\n"
