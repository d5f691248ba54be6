"""A first visit to the real site in Chromium: open `/`, press Run at once, and wait.

    python perf/cold_visit.py [--full] [--browser NAME|PATH]

The targets are a first result within 3 s on the release build (`uwgpu-server build --release`,
again after any change of the sources), 15 MB, and a page that never freezes. The longest
task on the page's thread is taken until the first result, or with --full until the whole suite
has run and its plots are drawn. Browsers report only tasks of 50 ms or more.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import BrowserType, sync_playwright

from uwgpu.hosts.browser.launcher import find_browser

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.server import UNLIMITED, Server

WATCH = """
window.seen = {task: 0};
new PerformanceObserver((list) => {
    for (const {duration} of list.getEntries()) seen.task = Math.max(seen.task, duration);
}).observe({type: "longtask", buffered: true});
new MutationObserver(() => {
    const marks = {rate: "#rows .outcome:not(:empty)", result: "#rows tr[data-state=ok]"};
    for (const [name, selector] of Object.entries(marks)) {
        if (!seen[name] && document.querySelector(selector)) seen[name] = performance.now();
    }
}).observe(document, {subtree: true, childList: true});
"""


def visit(chromium: BrowserType, program: Path, url: str, whole: bool) -> list[float]:
    """Seconds to the first paint, rate and finished result; megabytes by then; the longest task."""
    with chromium.launch(executable_path=program, args=["--enable-unsafe-webgpu"]) as browser:
        page, finished = browser.new_page(), []
        page.set_default_timeout(900_000)
        page.context.on("requestfinished", lambda request: finished.append(request))
        page.add_init_script(WATCH)
        page.goto(url, wait_until="commit")
        page.click("#run")
        page.wait_for_function("() => seen.result", polling=200)
        sizes = [request.sizes() for request in finished]
        sent = sum(size["responseBodySize"] + size["responseHeadersSize"] for size in sizes)
        if whole:
            page.wait_for_selector("#own-charts figure")
            page.locator("#own-charts").scroll_into_view_if_needed()
            page.wait_for_selector("#own-charts [aria-busy]", state="detached")
        paint = page.evaluate("performance.getEntriesByType('paint').at(-1).startTime")
        seen = page.evaluate("seen")
    return [paint / 1e3, seen["rate"] / 1e3, seen["result"] / 1e3, sent / 1e6, seen["task"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--browser", default="chromium", help="a Chromium, Chrome or Edge")
    parser.add_argument("--full", action="store_true", help="five visits, the last to the end")
    arguments = parser.parse_args()
    program, wholes = find_browser(arguments.browser), [False] * 4 * arguments.full
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder, "results.duckdb"), *UNLIMITED, "--download") as server,
        sync_playwright() as playwright,
    ):
        visits = [
            visit(playwright.chromium, program, server.url, whole)
            for whole in [*wholes, arguments.full]
        ]
    *columns, tasks = zip(*visits, strict=True)
    paint, rate, result, megabytes = map(statistics.median, columns)
    print(f"{'page readable':<16}{paint:>7.2f} s")
    print(f"{'first rate':<16}{rate:>7.1f} s")
    print(f"{'first result':<16}{result:>7.1f} s")
    print(f"{'transferred':<16}{megabytes:>7.1f} MB")
    print(f"{'longest task':<16}{f'{max(tasks):.0f}' if max(tasks) else '< 50':>7} ms")


if __name__ == "__main__":
    main()
