"""How often `uwgpu gate` catches a small slowdown, how often it cries wolf, and how long it takes.

    python perf/gate.py [--trials 20] [--seconds 170] [--slower 3] [OPTIONS OF uwgpu gate]

Each trial runs the command twice in a new repository: on the committed kernel, and on one that
takes a few percent more steps for the same counted work. It needs git.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

KERNEL = '''
import numpy as np

import uwgpu

TRIPS, UNROLL, ODD = 100, 20, 0x2C1B3C6D
WGSL = """
@group(0) @binding(0) var<storage, read_write> hashes: array<u32>;
@group(0) @binding(1) var<uniform> trips: u32;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var x = id.x + 1u;
    for (var trip = 0u; trip < trips; trip++) {
        STEPS
    }
    hashes[id.x] = x;
}
""".replace("STEPS", f"x = (x ^ (x >> 15u)) * {ODD}u;" * UNROLL)


def expected(_, index):
    x = (index + 1).astype(np.uint32)
    for _ in range((TRIPS + EXTRA_TRIPS) * UNROLL):
        x = (x ^ (x >> 15)) * np.uint32(ODD)
    return x


@uwgpu.benchmark(unit="OP/s", axes={"threads": uwgpu.Auto(1024, 2**23)})
def chain(device, threads):
    hashes = uwgpu.Output("u32", threads)
    return uwgpu.Workload(
        uwgpu.Dispatch(WGSL, [hashes, TRIPS + EXTRA_TRIPS], threads // 256),
        amount=3 * threads * TRIPS * UNROLL,
        check=uwgpu.Expect(hashes, expected, at=uwgpu.spread(threads, 16, 2)),
    )
'''


class Outcome(NamedTuple):
    failed: bool
    ratio: float
    seconds: float
    output: str


def write_kernel(folder: Path, percent_slower: int) -> None:
    (folder / "chain.py").write_text(KERNEL.replace("EXTRA_TRIPS", str(percent_slower)))


def make_repository(folder: Path) -> None:
    write_kernel(folder, 0)
    author = "-c", "user.name=perf", "-c", "user.email=perf@example.invalid"
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Base"]):
        subprocess.run(["git", *author, *command], cwd=folder, check=True, capture_output=True)


def gate(folder: Path, percent_slower: int, options: list[str]) -> Outcome:
    write_kernel(folder, percent_slower)
    command = [sys.executable, "-m", "uwgpu_cli", "gate", "HEAD", "chain.py", *options]
    paths = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(str(Path(p).resolve()) for p in paths)}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # An installation has its bytecode.
    began = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")
    seconds = time.perf_counter() - began
    ratio = re.search(r"([\d.]+)x \(", done.stdout)
    if done.returncode not in (0, 1) or not ratio:
        sys.exit(f"the gate gave no ratio:\n{done.stdout}{done.stderr}")
    return Outcome(done.returncode == 1, float(ratio[1]), seconds, done.stdout)


def summary(values: list[float], digits: int) -> str:
    return ", ".join(f"{pick(values):.{digits}f}" for pick in (min, statistics.median, max))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=170, help="start no trial after this")
    parser.add_argument("--slower", type=int, default=3, help="the planted slowdown, in percent")
    given, options = parser.parse_known_args()

    started = time.perf_counter()
    unchanged: list[Outcome] = []
    slower: list[Outcome] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_repository(folder)
        for trial in range(given.trials):
            unchanged.append(gate(folder, 0, options))
            slower.append(gate(folder, given.slower, options))
            if trial == 0:
                print(slower[0].output, flush=True)
            if time.perf_counter() - started > given.seconds:
                break

    print("| kernel | gate failed | ratio: min, median, max | seconds: min, median, max |")
    print("|---|---|---|---|")
    for label, outcomes in (("unchanged", unchanged), (f"{given.slower}% slower", slower)):
        failed = sum(outcome.failed for outcome in outcomes)
        ratios = summary([outcome.ratio for outcome in outcomes], 3)
        seconds = summary([outcome.seconds for outcome in outcomes], 1)
        print(f"| {label} | {failed} of {len(outcomes)} | {ratios} | {seconds} |")
    print(f"{time.perf_counter() - started:.0f} s in all")


if __name__ == "__main__":
    main()
