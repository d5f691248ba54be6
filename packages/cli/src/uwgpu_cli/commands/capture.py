"""`uwgpu capture`."""

import warnings
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

import uwgpu
from uwgpu import Result, UsageError, UwgpuError
from uwgpu.analysis.text import explanation
from uwgpu.capture.benchmarks import Capture
from uwgpu.capture.folder import SCRIPT
from uwgpu.capture.profile import replay_kernels
from uwgpu.capture.session import DEFAULT_LIMIT, capture_page
from uwgpu.quantities import format_bytes, format_value, parse_integer

from ..arguments import option
from ..interrupts import interruptible
from ..shell import command_line
from ..terminal import console, printable

_SECONDS = (
    "Record for this long. Default: until the page has finished; with --headed, until Ctrl-C."
)
_LIMIT = f"The most distinct data to keep. Default: {format_bytes(DEFAULT_LIMIT)}."


def capture(
    page: Annotated[str, typer.Argument(metavar="URL|FILE.html", help="The page to record.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where captured.py goes.")
    ],
    seconds: Annotated[float | None, option("--seconds", _SECONDS, "N")] = None,
    limit: Annotated[str | None, option("--limit", _LIMIT, "SIZE")] = None,
    browser: Annotated[
        str | None, option("--browser", "chromium (the default), chrome, edge or a path.", "NAME")
    ] = None,
    headed: Annotated[bool, option("--headed", "Show the page, so that you can use it.")] = False,
    no_profile: Annotated[bool, option("--no-profile", "Only write the benchmarks.")] = False,
) -> None:
    """Record a web page's WebGPU compute work, and write it as benchmarks.

    What the page computed becomes each benchmark's check. The command ends with a profile, from a
    replay of each kernel in the same browser.
    """
    try:
        most_bytes = DEFAULT_LIMIT if limit is None else parse_integer(limit)
    except UsageError as error:
        raise UsageError(f"--limit: {error}") from None
    browser = browser or "chromium"
    progress, out = console(stderr=True), console()
    if headed and seconds is None:
        progress.print("Recording until you press Ctrl-C here.")
    with interruptible():
        captured, problems = capture_page(page, output, most_bytes, seconds, browser, headed)
    for problem in problems:
        warnings.warn(f"in the page: {problem}", stacklevel=1)
    script = output / SCRIPT
    calls = sum(kernel.calls for kernel in captured.kernels)
    out.print(f"Wrote {len(captured.replays):,} benchmarks of {calls:,} dispatches to {script}.")
    if captured.omissions:
        out.print("\nNot replayed:")
        for omission in captured.omissions:
            out.print(f"  {printable(omission)}")
    if not no_profile:
        with interruptible():
            _print_profile(out, captured, _replay_kernels(captured, script, browser, progress))
    out.print(f"\nNext: {command_line('uwgpu', 'run', script)}")


def _replay_kernels(
    captured: Capture, script: Path, browser: str, progress: Console
) -> uwgpu.Results:
    progress.print("Replaying each kernel for the profile.")
    try:
        return replay_kernels(captured, script, browser)
    except UwgpuError as error:
        warnings.warn(f"the profile is from wgpu, and not the browser: {error}", stacklevel=1)
        return replay_kernels(captured, script, None)


def _print_profile(out: Console, captured: Capture, run: uwgpu.Results) -> None:
    results: dict[str | None, Result] = {result.benchmark: result for result in run.results}
    times = {name: result.value for name, result in results.items() if result.value}
    totals = [kernel.calls * times.get(kernel.benchmark, 0) for kernel in captured.kernels]
    table = Table("kernel", "benchmark", box=None, pad_edge=False)
    for heading in ("calls", "a call", "time", "share"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("replay", no_wrap=True)
    failures = []
    for total, kernel in sorted(zip(totals, captured.kernels, strict=True), key=lambda p: -p[0]):
        result = results.get(kernel.benchmark)
        figures = ["", "", ""]
        if total:
            each, whole = format_value(total / kernel.calls, "s"), format_value(total, "s")
            figures = [each, whole, f"{total / sum(totals):.1%}"]
        elif result:
            failures.append(f"{result.benchmark}: {explanation(result)}".partition("\n")[0])
        status = result.status if result else "none"
        table.add_row(kernel.label, kernel.benchmark, f"{kernel.calls:,}", *figures, status)
    out.print(f"\nOn {printable(run.platform.name)}; each call counts as the captured one.")
    if not out.is_terminal:
        out.width = 240
    out.print(table)
    for failure in failures:
        out.print(printable(failure))
    out.print("`ok` means that a replay agrees with the page, not that the page was right.")
