"""What follows `run`'s table: sweeps, the device's portrait, the floor and the tally."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console

from uwgpu import Result, Run
from uwgpu.analysis.bounds import describe_bound
from uwgpu.analysis.portrait import portrait
from uwgpu.results import describe_point, format_outcome

from ..terminal import printable
from .floor import Floor
from .sweep_summary import print_sweeps

MEASURING_CEILINGS = "Measuring this device's ceilings, which are then kept for a week."


def print_bounds(output: Console, run: Run, results: Sequence[Result]) -> None:
    """The bounds of results whose rows were printed before the device's ceilings were known."""
    for result in results:
        if result.bound:
            point = f"{result.benchmark} {describe_point(run, result)}".strip()
            output.print(printable(f"{point}: {describe_bound(result)}"))


def conclude(output: Console, run: Run, floor: Floor | None) -> bool:
    """Prints the end of a run. Returns True if something has a rate and nothing failed."""
    print_sweeps(output, run)
    if findings := portrait(run):
        output.print("\nPortrait", style="bold")
        width = max(len(finding.name) for finding in findings)
        for finding in findings:
            output.print(f"  {finding.name:{width}}  {printable(finding.text)}")
    output.print()
    below = [result for result in run.results if floor and not floor.admits(result)]
    for result in below:
        point = f"{result.benchmark} {describe_point(run, result)}".strip()
        output.print(printable(f"{point} misses {floor}: {format_outcome(result)}"), style="red")
    counts = Counter(result.status for result in run.results)
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    if floor:
        tally += f"; {len(run.results) - len(below)} of {len(run.results)} met {floor}"
    output.print(tally)
    rated = counts["ok"] + counts["unverified"]
    return bool(rated) and not (counts["wrong"] or counts["error"] or below)
