"""Time and peak memory of `uwgpu report` and `uwgpu compare`, as whole processes (Unix).

The runs are sweeps of the two `membw` benchmarks with their seven plots, with made-up samples.
"""

import argparse
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import uwgpu


def sweep(count: int, seed: int) -> uwgpu.Results:
    noise, known = random.Random(seed), uwgpu.benchmarks()
    grids = [("membw-per-thread", {})]
    grids += [("membw-grid-stride", {"workgroups": g}) for g in uwgpu.powers_of_two(32, 1024)]
    points = itertools.product(range(1, count), uwgpu.powers_of_two(1, 128), grids)
    results = []
    for step, workgroup, (name, more) in itertools.islice(points, count):
        samples = [(step / workgroup + 2) * 1e-6 * noise.uniform(1, 1.02) for _ in range(10)]
        result = uwgpu.Result(
            benchmark=name,
            params={"n": 4096 * step, "workgroup": workgroup, **more},
            status="ok",
            unit="B/s",
            amount=8 * 4096 * step,
            samples=samples,
            cpu_samples=[sample + 2e-6 for sample in samples],
            timer="gpu",
            shaders=[f"{workgroup:016x}"],
        )
        results.append(result)
    wgsl = known["membw-grid-stride"].wgsl()[0]
    return uwgpu.Results(
        platform=uwgpu.Platform(host="native", device="Made-up GPU"),
        results=results,
        benchmarks={name: known[name].info for name, _ in grids},
        shaders={result.shaders[0]: wgsl for result in results},
    )


def measure(arguments: str, folder: str) -> str:
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "uwgpu_cli", *arguments.split()],
        cwd=folder,
        env={**os.environ, "XDG_CACHE_HOME": folder},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"uwgpu {arguments} failed")
    wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    memory = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{wall:.2f} s ({cpu:.2f} s CPU), {memory:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="10,000 results too")
    sizes = [1_000, 10_000] if parser.parse_args().full else [1_000]
    commands = {
        "`compare`": "compare a.json b.json --fail-over 5",
        "`report`, HTML, the first ever": "report a.json -o out.html",
        "`report`, HTML": "report a.json -o out.html",
        **{f"`report`, .{k}": f"report a.json -o out.{k}" for k in ("md", "csv", "svg", "png")},
    }
    columns = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            for seed, name in enumerate("ab"):
                sweep(size, seed).save(Path(folder, f"{name}.json"))
            columns.append([measure(arguments, folder) for arguments in commands.values()])
    print(f"| command | {' | '.join(f'{size:,} results' for size in sizes)} |")
    print("|---" * (len(sizes) + 1) + "|")
    for row in zip(commands, *columns, strict=True):
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
