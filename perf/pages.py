"""How long each page of the site takes at 1M results, with the server's cache off.

    python perf/pages.py [--keep FOLDER]

The goal is 150 ms a page. It fills a database as `server.py` does, which `--keep` reuses. CPU time
is the server's on all cores, read from /proc, and is the figure to go by on a busy machine.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

from server import SWEPT, cpu_seconds, fetch, fill, row, server

REPEATS = 7


def paths(port: int) -> list[str]:
    with urlopen(f"http://127.0.0.1:{port}/api/v1/runs?limit=2") as reply:
        one, other = (run["id"] for run in json.load(reply)["runs"])
    return [
        "/",
        "/benchmarks",
        f"/benchmarks/{SWEPT}",
        f"/benchmarks/{SWEPT}?device_class=phone",
        f"/benchmarks/{SWEPT}/charts",
        "/benchmarks/matmul",
        "/devices",
        "/device?name=Card+7",
        "/runs",
        "/runs?page=150",
        f"/runs/{one}",
        f"/runs/{one}/charts",
        "/search?q=card+1",
        f"/compare?a_run={one}&b_run={other}",
        "/compare?a_device=Card+7&b_device=Card+8",
        "/compare?a_device=Card+7",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        db = (given.keep or Path(scratch)) / "1M.duckdb"
        if not db.exists():
            fill(db, 10**6)
        with server(db) as (pid, port):
            for path in paths(port):
                size = fetch(port, path)  # The first request compiles the page's template.
                times, cpu = [], cpu_seconds(pid)
                for _ in range(REPEATS):
                    start = time.perf_counter()
                    fetch(port, path)
                    times.append((time.perf_counter() - start) * 1e3)
                cpu = (cpu_seconds(pid) - cpu) / REPEATS * 1e3
                figure = f"{statistics.median(times):.0f} ms (CPU {cpu:.0f}), {size / 1e3:.0f} kB"
                row(path[:44], figure, "150 ms")


if __name__ == "__main__":
    main()
