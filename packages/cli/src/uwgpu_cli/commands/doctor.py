"""`uwgpu doctor`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from uwgpu.analysis.text import one_line, platform_details
from uwgpu.hosts.definitions import Definitions
from uwgpu.hosts.places import Place, open_host

from ..app import VERSION
from ..arguments import Browser, Dawn, Headed, Timeout, option
from ..doctor.examination import PROBES, Examination
from ..doctor.report import VERDICTS, describe, failed_results, tally, write_report
from ..interrupts import interruptible
from ..saving import check_output, write_output
from ..terminal import console


def doctor(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.md", help="The report to write.")
    ] = Path("uwgpu-doctor.md"),
    adapter: Annotated[
        str | None,
        option("--adapter", "Adapter: its index, or text in its name or backend.", "TEXT|INDEX"),
    ] = None,
    browser: Browser = None,
    headed: Headed = False,
    dawn: Dawn = False,
    timeout: Timeout = None,
) -> None:
    """Check an adapter's timer, clock and limits, and every built-in benchmark at awkward sizes.

    It takes about a minute, and writes a report with no private data, to attach to a bug. It
    exits 1 if anything failed.
    """
    check_output(output, [".md"], [])
    progress = console(stderr=True)
    place = Place(browser, headed, dawn, isolated=True, timeout=timeout)
    host = open_host(place, Definitions([PROBES]), progress.print)
    examination, complete = Examination(host, adapter), False
    try:
        with interruptible(), closing(host):
            for part in examination.run():
                progress.print(f"Checking {part}...")
        complete = True
    finally:
        if examination.platform:
            _print_summary(examination)
            write_output(output, write_report(examination, VERSION, complete).encode())
    failed = any(finding.passed is False for finding in examination.findings)
    raise typer.Exit(int(failed or bool(failed_results(examination))))


def _print_summary(examination: Examination) -> None:
    output, platform = console(), examination.platform
    assert platform
    output.print(f"{one_line(platform.name)} ({platform_details(platform)})", style="bold")
    for finding in examination.findings:
        output.print(f"{VERDICTS[finding.passed]:11}{finding.name}: {one_line(finding.detail)}")
    # Here the whole message may show. The report has only what cannot be private.
    for result in failed_results(examination):
        output.print(f"{result.status:11}{describe(result)}: {one_line(result.message or '')}")
    output.print(f"Built-in benchmarks: {tally(examination)}")
