"""The results server under load on loopback: uploads, uncached statistics and export.

    python perf/server.py [--full] [--keep FOLDER] [uploads] [queries]

Short: 10 s of uploads and 1M results. Full: 30 s, then 1M and 10M results, which takes 2 GB of
disk. `--keep` reuses the filled databases. Memory and CPU time are read from /proc.
"""

import argparse
import contextlib
import http.client
import itertools
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from uuid import UUID, uuid4

import duckdb

import uwgpu
from uwgpu import Platform, Result, Run
from uwgpu_api_types.http import new_secret, ranks_request, upload_request
from uwgpu_web_server.service import Service
from uwgpu_web_server.settings import Settings

CLIENTS, RESULTS, DEVICES = 16, 100, 200
SWEPT = "buffer-to-buffer"
TYPICAL = {"B/s": 3e11, "s": 1e-5, "dispatch/s": 1e5}


def made_up_run(rng: random.Random) -> Run:
    """One sweep, the default suite and some probes: 100 results of 3 to 10 samples."""
    points = uwgpu.select([SWEPT], sweep=True)
    points += [point for point in uwgpu.select() if point.benchmark.name != SWEPT]
    points += uwgpu.select(["architecture"])
    device, results = rng.randrange(DEVICES), []
    for point in itertools.islice(points, RESULTS):
        benchmark, count = point.benchmark, rng.randint(3, 10)
        value = TYPICAL.get(benchmark.unit, 1e12) * (1 + device / 20)
        samples = [0.01 * rng.uniform(1, 1.1) for _ in range(count)]
        sizes = {name: axis.auto.limit for name, axis in benchmark.axes.items() if axis.auto}
        result = Result(
            benchmark=benchmark.name,
            version=benchmark.version,
            params=point.params,
            resolved=sizes,
            status="ok",
            unit=benchmark.unit,
            amount=0.01 / value if benchmark.unit == "s" else value * 0.01,
            samples=samples,
            cpu_samples=[sample * rng.uniform(1, 1.1) for sample in samples],
            timer="gpu",
            stop_reason="converged",
        )
        results.append(result)
    platform = Platform(
        host="native",
        device=f"Card {device}",
        vendor=("nvidia", "amd", "intel", "apple")[device % 4],
        backend=rng.choice(["Vulkan", "D3D12"]),
        adapter_type="discrete",
        os=rng.choice(["Linux", "Windows"]) if device % 3 else "Android",
        features=["shader-f16", "subgroups", "timestamp-query"],
        limits=dict(uwgpu.capabilities.DEFAULT_LIMITS),
    )
    return Run(id=UUID(int=0), platform=platform, results=results)


@contextlib.contextmanager
def server(db: Path):
    """With rate limits that count every request but refuse none, and with no cache."""
    options = ["--port", "0", "--db", str(db), "--cache-seconds", "0", "--no-download"]
    options += ["--rate-limit", "1000000/minute", "--read-rate-limit", "1000000/minute"]
    program = [sys.executable, "-c", "from uwgpu_web_server.command import main; main()"]
    with subprocess.Popen([*program, "serve", *options], stdout=subprocess.PIPE, text=True) as p:
        try:
            yield p.pid, int(re.search(r":(\d+) ", p.stdout.readline())[1])
        finally:
            p.terminate()


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_memory(pid: int) -> str:
    kib = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    return f"{int(kib) * 1024 / 1e6:.0f} MB peak"


def row(what: str, figure: str, goal: str = "") -> None:
    print(f"{what:44} {figure:52} {goal}", flush=True)


def uploads(db: Path, seconds: float) -> None:
    rng = random.Random(0)
    requests = [upload_request(made_up_run(rng), new_secret()) for _ in range(DEVICES)]
    halves = [request.body.encode().split(str(UUID(int=0)).encode()) for request in requests]
    taken, refused = [], []

    def client(port: int, until: float) -> None:
        connection = http.client.HTTPConnection("127.0.0.1", port)
        while (start := time.perf_counter()) < until:
            body = str(uuid4()).encode().join(rng.choice(halves))
            connection.request("POST", requests[0].path, body, requests[0].headers)
            reply = connection.getresponse()
            reply.read()
            (taken if reply.status == 201 else refused).append(time.perf_counter() - start)

    with server(db) as (pid, port):
        cpu, start = cpu_seconds(pid), time.perf_counter()
        arguments = (port, start + seconds)
        clients = [threading.Thread(target=client, args=arguments) for _ in range(CLIENTS)]
        for thread in clients:
            thread.start()
        for thread in clients:
            thread.join()
        rate = len(taken) / (time.perf_counter() - start)
        cpu, memory = (cpu_seconds(pid) - cpu) / len(taken), peak_memory(pid)
    p50, p99 = (statistics.quantiles(taken, n=100)[i] * 1e3 for i in (49, 98))
    row(f"uploads, {CLIENTS} clients", f"{rate:.0f} runs/s, {len(refused)} refused", "300 runs/s")
    row(
        "  latency",
        f"p50 {p50:.0f} ms, p99 {p99:.0f} ms, max {max(taken) * 1e3:.0f} ms",
        "p99 250 ms",
    )
    row("  server", f"{cpu * 1e3:.1f} ms of CPU a run, {memory}")


def fill(db: Path, results: int) -> None:
    """1,000 runs through the service, then copies of them, each at a slightly different speed."""
    rng, service, seeds = random.Random(0), Service(Settings(db=db), uwgpu.benchmarks()), 1000
    for _ in range(seeds):
        service.add(lambda: made_up_run(rng).model_copy(update={"id": uuid4()}), new_secret())
    service.close()
    with duckdb.connect(db) as connection:
        for copy in range(1, results // (seeds * RESULTS)):
            speed = rng.uniform(0.9, 1.1)
            connection.execute(f"""
                INSERT INTO runs SELECT * EXCLUDE (new) REPLACE (
                    run + {copy * seeds} AS run, new AS id,
                    replace(header, id::TEXT, new::TEXT) AS header
                ) FROM (SELECT *, uuid() AS new FROM runs WHERE run <= {seeds})""")
            connection.execute(f"""
                INSERT INTO results SELECT * REPLACE (
                    run + {copy * seeds} AS run,
                    if(unit = 's', value / {speed}, value * {speed}) AS value,
                    [s / {speed} FOR s IN samples] AS samples,
                    [s / {speed} FOR s IN cpu_samples] AS cpu_samples
                ) FROM results WHERE run <= {seeds}""")


def fetch(port: int, path: str, body: str | None = None) -> int:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
    reply, size = connection.getresponse(), 0
    assert reply.status == 200, reply.read()
    while chunk := reply.read(2**20):
        size += len(chunk)
    return size


def queries(db: Path, results: int, goal: str) -> None:
    if not db.exists():
        fill(db, results)
    row(f"{results:,} results", f"{db.stat().st_size / 1e6:,.0f} MB on disk")
    one = f"/api/v1/benchmarks/{SWEPT}"
    ranks = ranks_request(made_up_run(random.Random(1)))
    with server(db) as (pid, port):
        for what, path, body, target in [
            ("statistics, one point", "/api/v1/benchmarks/read-bandwidth/stats", None, goal),
            ("statistics, a sweep in every run", f"{one}/stats", None, goal),
            ("statistics, filtered", f"{one}/stats?vendor=amd&param=workgroup=64", None, goal),
            ("filter choices", f"{one}/choices", None, ""),
            ("rank of a value", f"{one}/rank?value=1e12", None, ""),
            ("recommendation", f"{one}/recommendation", None, ""),
            ("curves", f"{one}/curves", None, ""),
            ("devices", "/api/v1/devices", None, ""),
            ("one device's profile", "/api/v1/profile?device=Card+7", None, ""),
            (f"ranks of {RESULTS} values", ranks.path, ranks.body, ""),
        ]:
            times, cpu = [], cpu_seconds(pid)
            for _ in range(9):
                start = time.perf_counter()
                fetch(port, path, body)
                times.append((time.perf_counter() - start) * 1e3)
            cpu = (cpu_seconds(pid) - cpu) / len(times) * 1e3
            figure = f"{statistics.median(times):.0f} ms (first {times[0]:.0f}; CPU {cpu:.0f})"
            row(f"  {what}", figure, target)
        for kind in ("parquet", "csv"):
            start = time.perf_counter()
            size = fetch(port, f"/api/v1/export.{kind}")
            figure = f"{size / 1e6:,.0f} MB in {time.perf_counter() - start:.1f} s"
            row(f"  export.{kind}", f"{figure}, {peak_memory(pid)}", "under 1 GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["uploads", "queries"])
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    row("", "measured", "goal")
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        if "uploads" in given.parts:
            uploads(Path(scratch, "uploads.duckdb"), 30 if given.full else 10)
        if "queries" in given.parts:
            queries(folder / "1M.duckdb", 10**6, "50 ms")
            if given.full:
                queries(folder / "10M.duckdb", 10**7, "150 ms")


if __name__ == "__main__":
    main()
