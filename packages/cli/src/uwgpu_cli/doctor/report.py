"""The doctor's report, as Markdown for a bug tracker. It holds nothing that names a person."""

from collections import Counter

from uwgpu import Result
from uwgpu.analysis.text import one_line
from uwgpu.quantities import format_settings

from .examination import Examination, cause

VERDICTS = {True: "ok", False: "FAILED", None: "not judged"}


def failed_results(examination: Examination) -> list[Result]:
    return [result for result in examination.results if result.status in ("wrong", "error")]


def tally(examination: Examination) -> str:
    """Such as `90 ok, 12 skipped`."""
    counts = Counter(result.status for result in examination.results)
    return ", ".join(f"{count} {status}" for status, count in counts.most_common()) or "not reached"


def describe(result: Result) -> str:
    return f"{result.benchmark} {format_settings(result.params, ())}".strip()


def write_report(examination: Examination, version: str, complete: bool) -> str:
    platform = examination.platform
    assert platform
    facts = platform.model_dump(exclude={"features", "limits"}, exclude_defaults=True)
    skipped = Counter(cause(r) for r in examination.results if r.status == "skipped")
    sections = {
        "Device": [f"{name}: {value}" for name, value in facts.items()],
        "Timer, limits and clock": [
            f"{VERDICTS[finding.passed]}: {finding.name}: {finding.detail}"
            for finding in examination.findings
        ],
        f"Built-in benchmarks at awkward sizes: {tally(examination)}": [
            *(f"{r.status}: {describe(r)}: {cause(r)}" for r in failed_results(examination)),
            *(f"skipped ({count}): {why}" for why, count in skipped.items()),
        ],
        "Features": platform.features,
        "Limits": [f"{name}: {limit}" for name, limit in platform.limits.items()],
    }
    lines = [f"# uwgpu doctor {version}{'' if complete else ', interrupted'}"]
    for title, entries in sections.items():
        # Indented, a driver's words stay text whatever signs they hold.
        lines += ["", f"## {title}", "", *(f"    {one_line(entry)}" for entry in entries)]
    return "\n".join(lines) + "\n"
