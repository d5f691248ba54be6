"""A browser's cold visit, ceilings, transfers and default suite, each beside its target.

    python perf/browser.py [BROWSER ...] [--full] [--only SECTION ...]

BROWSER is a name or a path, as for `uwgpu run --browser`; the default is chromium. The targets
are a first result within 8 s and 15 MB, ceilings within 3% of the native ones, transfers and a
round trip within 1.25x of plain JavaScript's, and a default suite of 0.25 s a result from start to
exit. They hold on a real GPU.
"""

import argparse
import json
import queue
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import uwgpu
from uwgpu.analysis import describe_platform
from uwgpu.hosts.browser import launcher
from uwgpu.hosts.browser.server import on_loopback
from uwgpu.hosts.definitions import Definitions
from uwgpu.hosts.places import Place, open_host
from uwgpu.hosts.web_build import build
from uwgpu.hosts.web_build.assets import HEADERS, Assets
from uwgpu.results import describe_point

CEILINGS = ("buffer-to-buffer", "read-bandwidth", "flops-f32-scalar")
TRANSFER_BYTES = 64 * uwgpu.MiB


def cold_visit(browser: str) -> tuple[float, float, float, float]:
    """Seconds from the page's first request to the device, a first rate and a first finished
    result of the default suite; and the megabytes sent. The profile is new, so nothing is cached.
    """
    sent: list[tuple[float, int]] = []
    serve = Assets._serve

    def counting(*arguments):
        asked = time.perf_counter()
        body = serve(*arguments)
        sent.append((asked, sum(map(len, body))))
        return body

    firsts: dict[str, float] = {}
    host = open_host(Place(browser), Definitions())
    with patch.object(Assets, "_serve", counting), closing(host):
        for event in host.measure(uwgpu.select(), uwgpu.Options()):
            firsts.setdefault(event.kind, time.perf_counter() - sent[0][0])
            if {"sampled", "finished"} <= firsts.keys():
                break
    megabytes = sum(size for _, size in sent) / 1e6
    return firsts["opened"], firsts["sampled"], firsts["finished"], megabytes


def visit(browsers: list[str], full: bool) -> None:
    visits = 5 if full else 1
    print(
        f"{'cold visit, median':<28}{'device':>9}{'first rate':>12}{'first result':>14}{'sent':>10}"
    )
    for browser in browsers:
        columns = zip(*(cold_visit(browser) for _ in range(visits)), strict=True)
        opened, rate, result, megabytes = map(statistics.median, columns)
        times = f"{opened:>7.1f} s{rate:>10.1f} s{result:>12.1f} s"
        print(f"{browser[-27:]:<28}{times}{megabytes:>7.1f} MB")


def ceilings(browsers: list[str], full: bool) -> None:
    samples = 30 if full else 10
    native = uwgpu.run(*CEILINGS, samples=samples)
    others = (uwgpu.run(*CEILINGS, samples=samples, browser=name) for name in browsers)
    for run in [native, *others]:
        print(f"\n{describe_platform(run.platform)}")
        for result, base in zip(run.results, native.results, strict=True):
            if result.value and base.value:
                rate = uwgpu.format_value(result.value, result.unit)
                share = f"{result.value / base.value:.1%} of native"
                print(
                    f"  {result.benchmark:<18}{rate:>14}{share:>19}  {describe_point(run, result)}"
                )
            else:
                print(f"  {result.benchmark:<18}{result.status}: {result.message}")


def plain_javascript(browser: str) -> dict[str, float]:
    """The seconds of each transfer in plain_transfers.js, in a browser started as ours is."""
    answers: queue.Queue[dict] = queue.Queue()
    script = Path(__file__).with_name("plain_transfers.js").read_bytes()

    def site(environ, start_response):
        kind, body = "text/html", b'<!doctype html><script type="module" src="/plain.js"></script>'
        if environ["REQUEST_METHOD"] == "POST":
            answers.put(json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))))
        elif environ["PATH_INFO"] == "/plain.js":
            kind, body = "text/javascript", script
        start_response("200 OK", [("Content-Type", kind), *HEADERS.items()])
        return [body]

    program = launcher.find_browser(browser)
    on_gpu = launcher.worth_forcing_gpu(program)
    with (
        on_loopback(site) as origin,
        launcher.launched(program, f"{origin}/?{TRANSFER_BYTES}", True, on_gpu),
    ):
        answer = answers.get(timeout=120)
    if "error" in answer:
        raise SystemExit(f"plain JavaScript failed: {answer['error']}")
    return answer


def transfers(browsers: list[str], full: bool) -> None:
    names = ("upload", "upload-mapped", "download", "submit-latency")
    params = {"size": [TRANSFER_BYTES, "auto"]}
    for browser in browsers:
        plain = plain_javascript(browser)
        run = uwgpu.run(*names, params=params, samples=30 if full else 10, browser=browser)
        print(f"\n{describe_platform(run.platform)}")
        for result in run.results:
            if not result.value:
                print(f"  {result.benchmark:<18}{result.status}: {result.message}")
                continue
            theirs = plain[result.benchmark]
            slowness = result.value / theirs
            if result.unit != "s":
                theirs = TRANSFER_BYTES / theirs
                slowness = theirs / result.value
            figures = (uwgpu.format_value(value, result.unit) for value in (result.value, theirs))
            print(
                f"  {result.benchmark:<18}{' beside '.join(figures):>30}{slowness:>7.2f}x the time"
                f"  {'met' if slowness <= 1.25 else 'MISSED':<8}{describe_point(run, result)}"
            )


def suite(browsers: list[str], full: bool) -> None:
    """The default suite through the command line; with `--full`, also where its time goes."""
    for browser in browsers:
        with tempfile.TemporaryDirectory() as folder:
            file, start = Path(folder, "run.json"), time.perf_counter()
            command = ["-m", "uwgpu_cli", "run", "--browser", browser, "--json", str(file)]
            subprocess.run([sys.executable, *command], capture_output=True, check=False)
            seconds, results = time.perf_counter() - start, uwgpu.Results.load(file).results
        each = seconds / len(results)
        print(f"\ndefault suite in {browser}: {dict(Counter(r.status for r in results))}")
        print(f"  {seconds:.1f} s, {each:.3f} s a result  {'met' if each <= 0.25 else 'MISSED'}")
        if full:
            print("  " + ", ".join(f"{name} {s:.1f} s" for name, s in phases(browser).items()))


def phases(browser: str) -> Counter[str]:
    """The seconds of a default suite, by what its events say that it is doing."""
    spent: Counter[str] = Counter()
    phase, since = "starting", time.perf_counter()
    with closing(open_host(Place(browser), Definitions())) as host:
        for event in host.measure(uwgpu.select(), uwgpu.Options()):
            now = time.perf_counter()
            spent[phase] += now - since
            since = now
            if event.kind in ("working", "compiling"):
                phase = getattr(event, "phase", "compiling")
    return spent


def main() -> None:
    sections = {each.__name__: each for each in (visit, ceilings, transfers, suite)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("browsers", nargs="*", default=["chromium"])
    parser.add_argument("--full", action="store_true", help="more visits and samples, and phases")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    arguments = parser.parse_args()
    print(f"web build: {build.libraries(print)}")
    for name in arguments.only:
        sections[name](arguments.browsers, arguments.full)


if __name__ == "__main__":
    main()
