"""A cold visit's time and bytes, and three ceilings in a browser beside the native figures.

    python perf/browser.py [BROWSER ...] [--full]

BROWSER is a name or a path, as for `uwgpu run --browser`; the default is chromium. The targets
are a first result within 8 s and 15 MB, and ceilings within 3% on a real GPU.
"""

import argparse
import statistics
import time
from contextlib import closing
from unittest.mock import patch

import uwgpu
from uwgpu.analysis import describe_platform
from uwgpu.hosts.definitions import Definitions
from uwgpu.hosts.places import Place, open_host
from uwgpu.hosts.web_build import build
from uwgpu.hosts.web_build.assets import Assets
from uwgpu.results import describe_point

CEILINGS = ("buffer-to-buffer", "read-bandwidth", "flops-f32-scalar")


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("browsers", nargs="*", default=["chromium"])
    parser.add_argument("--full", action="store_true", help="five visits, and 30 samples")
    arguments = parser.parse_args()
    visits, samples = (5, 30) if arguments.full else (1, 10)

    print(f"web build: {build.libraries(print)}")
    print(
        f"{'cold visit, median':<28}{'device':>9}{'first rate':>12}{'first result':>14}{'sent':>10}"
    )
    for browser in arguments.browsers:
        columns = zip(*(cold_visit(browser) for _ in range(visits)), strict=True)
        opened, rate, result, megabytes = map(statistics.median, columns)
        times = f"{opened:>7.1f} s{rate:>10.1f} s{result:>12.1f} s"
        print(f"{browser[-27:]:<28}{times}{megabytes:>7.1f} MB")

    native = uwgpu.run(*CEILINGS, samples=samples)
    others = (uwgpu.run(*CEILINGS, samples=samples, browser=name) for name in arguments.browsers)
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


if __name__ == "__main__":
    main()
