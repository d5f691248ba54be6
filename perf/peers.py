"""tfjs, onnxruntime-web and jax-js through `uwgpu capture`: how much replays, and how fast it is.

    python perf/peers.py fetch peers.tar.xz     # needs npm; the file is about 4 MB
    python perf/peers.py replay peers.tar.xz    # how many kernels of a small page replay `ok`
    python perf/peers.py time peers.tar.xz [--small] [--on chromium dawn wgpu] [--browser PATH]

`time` captures each library's matmul, softmax and convolution on this machine, and measures those
kernels beside ours. The pages' operands are constants, which keeps a capture small. Random data
takes their place, and NumPy is the check.
"""

import argparse
import json
import runpy
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import uwgpu
from uwgpu.analysis.text import explanation
from uwgpu.capture.snapshots import Snapshots
from uwgpu.hosts.cache import INSTALL_NODE, fetch_node_modules
from uwgpu.wgsl.module import parse
from uwgpu.workload.resources import BufferRange

PAGES = Path(__file__).with_name("peers")
LIBRARIES = ("tfjs", "onnxruntime", "jax-js")
FILES = {
    ".": (
        "@tensorflow/tfjs-core/dist/tf-core.min.js",
        "@tensorflow/tfjs-backend-webgpu/dist/tf-backend-webgpu.es2017.min.js",
        "onnxruntime-web/dist/ort.jspi.min.mjs",
        "onnxruntime-web/dist/*.jspi.wasm",
        "onnxruntime-web/dist/*threaded.jspi.mjs",
    ),
    "jax": ("@jax-js/jax/dist/*.js",),
}
"""What the pages need of npm's packages, by the folder in which they look for it."""
SIZES = {
    "matmul": {"n": 4096},
    "softmax": {"rows": 8192, "columns": 4096},
    "convolution": {"n": 4096},
}
SMALL_SIZES = {
    "matmul": {"n": 128},
    "softmax": {"rows": 64, "columns": 512},
    "convolution": {"n": 128},
}
NOTE = """\
Each figure is the GPU time of a library's kernels alone, by our harness, in f32, on random data
that NumPy checked. It has none of the library's JavaScript, uploads or readbacks. A library chose
its kernels for the adapter that Chromium gave it on this machine, and might choose others on
another. The convolution is 3x3 on one channel, which suits our kernel: theirs are made for many."""


def fetch(archive):
    with tempfile.TemporaryDirectory() as work, tarfile.open(archive, "w:xz", preset=1) as packed:
        modules = fetch_node_modules(PAGES, Path(work), INSTALL_NODE)
        for folder, patterns in FILES.items():
            for file in (file for pattern in patterns for file in modules.glob(pattern)):
                packed.add(file, f"{folder}/{file.name}")


def capture(site, library, task, sizes, browser, seconds):
    """The path of a task's `captured.py`, or None."""
    page, folder = site / f"{library}-{task}.html", site.parent / f"{library}-{task}"
    script = f'import {{ {task} }} from "./{library}.js"; await {task}({json.dumps(sizes)});'
    page.write_text(f'<!doctype html><script type="module">{script}</script>')
    command = [sys.executable, "-m", "uwgpu_cli", "capture", page, "-o", folder, "--no-profile"]
    command += ["--browser", browser, "--limit", "4GiB"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        print(f"{library} {task}: no capture in {seconds} s", flush=True)
        return None
    said = [line for line in (done.stderr + done.stdout).splitlines() if line[:5] not in "Next:"]
    print(f"{library} {task}:", *said, sep="\n  ", flush=True)
    return None if done.returncode else folder / "captured.py"


def host_flags(host, browser):
    return {"chromium": ["--browser", browser], "dawn": ["--dawn"], "wgpu": []}[host]


def replay(site, arguments):
    for library in arguments.libraries:
        script = capture(site, library, "tour", {}, arguments.browser, 300)
        for host in arguments.on or ("wgpu", "chromium") if script else ():
            command = [sys.executable, "-m", "uwgpu_cli", "run", script, "--quick", "--json", "-"]
            command += ["--watchdog", "60", *host_flags(host, arguments.browser)]
            run = subprocess.run(command, capture_output=True).stdout
            results = uwgpu.Run.model_validate_json(run).results
            print(f"{library} on {host}: {dict(Counter(result.status for result in results))}")
            for result in (result for result in results if result.status != "ok"):
                print(f"  {result.benchmark}: {result.status} {explanation(result)[:600]}")


class RandomOperands(Snapshots):
    """A capture's data, with random numbers in place of the operands that hold only 1 or only 2."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.operands = {}

    def input(self, name):
        values = self.array(name, "f32")
        if values[0] not in (1, 2) or values[1] != values[0]:
            return super().input(name)
        buffer = uwgpu.Input(uwgpu.Random("f32", len(values), -1, 1))
        buffer.raw = True
        return self.operands.setdefault(int(values[0]), buffer)

    def state(self, name, dtype="u32"):
        buffer = uwgpu.Scratch("f32", len(self.array(name, "f32")))
        buffer.raw = True
        return buffer


def reference(task, sizes, operands, initial, i):
    first, second = operands[1], operands.get(2)
    n = sizes.get("columns") or sizes["n"]
    row, column = np.divmod(i[:, None], n)
    if task == "matmul":
        k = np.arange(n)
        return (initial(first, row * n + k) * initial(second, k * n + column)).sum(axis=1)
    if task == "softmax":
        sums = np.exp(initial(first, row * n + np.arange(n))).sum(axis=1)
        return np.exp(initial(first, i)) / sums
    ys, xs = row + np.arange(9) // 3 - 1, column + np.arange(9) % 3 - 1
    inside = (ys >= 0) & (ys < n) & (xs >= 0) & (xs < n)
    patches = initial(first, (ys * n + xs) * inside) * inside
    return (patches * initial(second, np.arange(9))).sum(axis=1)


def peer_benchmark(script, library, task, sizes):
    """A library's captured steps, counted as our own benchmark of that task counts."""
    defined = [b for b in runpy.run_path(script).values() if isinstance(b, uwgpu.Benchmark)]
    whole = defined[-1]  # The sequence, if the task has more than one dispatch.
    data = RandomOperands(script, "data.zip")
    whole.function.__globals__["data"] = data
    steps = list(whole.build(uwgpu.Capabilities(), whole.defaults)[0].step_list)
    while not isinstance(steps[-1], uwgpu.Dispatch):
        steps.pop()  # A readback.
    last, operands = steps[-1], data.operands
    variables = parse(last.wgsl).entry_point(last.entry, last.constants).variables
    (result,) = (last.bindings[variable.name] for variable in variables if variable.writable)
    result = result.buffer if isinstance(result, BufferRange) else result
    result.role = "output"
    count = sizes["rows"] * sizes["columns"] if task == "softmax" else sizes["n"] ** 2
    amount = count * {"matmul": 2 * sizes.get("n", 0), "softmax": 8, "convolution": 18}[task]

    def workload(device):
        expected = partial(reference, task, sizes, operands)
        sample = partial(uwgpu.spread, count, 32, 4)
        check = uwgpu.Expect(result, expected, rtol=1e-3, at=range(count), sample=sample)
        return uwgpu.Workload(steps, amount, check, resolved={"steps": len(steps)}, cold=False)

    unit = "B/s" if task == "softmax" else "FLOP/s"
    return uwgpu.benchmark(f"{library}-{task}", unit=unit)(workload)


def time_peers(site, arguments):
    sizes = SMALL_SIZES if arguments.small else SIZES
    pairs = [(library, task) for task in sizes for library in arguments.libraries]

    def capture_pair(pair):
        return capture(site, *pair, sizes[pair[1]], arguments.browser, arguments.capture_seconds)

    with ThreadPoolExecutor(arguments.jobs) as pool:
        scripts = dict(zip(pairs, pool.map(capture_pair, pairs), strict=True))
    peers = []
    for (library, task), script in scripts.items():
        try:
            peers += [peer_benchmark(script, library, task, sizes[task])] if script else []
        except Exception as error:
            print(f"{library} {task}: its capture is not of the expected form: {error!r}")
    params = {name: value for task in sizes.values() for name, value in task.items()}
    for host in arguments.on or ("chromium",):
        place = {"chromium": {"browser": arguments.browser}, "dawn": {"dawn": True}}
        options = place.get(host, {"isolated": True})
        run = uwgpu.run(*sizes, *peers, params=params, quick=arguments.small, **options)
        print(f"\nOn {host}: {run.platform.name}; {sizes}")
        ours = {result.benchmark: result.value for result in run.results}
        for result in sorted(run.results, key=lambda result: result.benchmark.split("-")[-1]):
            if result.value is None:
                print(f"  {result.benchmark:24} {result.status}: {explanation(result)[:300]}")
                continue
            line = f"  {result.benchmark:24} {uwgpu.format_value(result.value, result.unit):>14}"
            if "steps" in result.resolved and (our := ours[result.benchmark.split("-")[-1]]):
                line += f"  {result.resolved['steps']} steps; ours is {our / result.value:.2f}x"
            print(line, result.status, flush=True)
    print(f"\n{NOTE}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("action", choices=["fetch", "replay", "time"])
    parser.add_argument("archive", type=Path)
    parser.add_argument("--on", nargs="+", choices=["chromium", "dawn", "wgpu"])
    parser.add_argument("--libraries", nargs="+", choices=LIBRARIES, default=LIBRARIES)
    parser.add_argument("--browser", default="chromium")
    parser.add_argument("--small", action="store_true", help="sizes for a software adapter")
    parser.add_argument("--jobs", type=int, default=9, help="captures at a time")
    parser.add_argument("--capture-seconds", type=int, default=50)
    arguments = parser.parse_args()
    if arguments.action == "fetch":
        fetch(arguments.archive)
        return
    with tempfile.TemporaryDirectory() as work, tarfile.open(arguments.archive) as packed:
        site = shutil.copytree(PAGES, Path(work, "site"))
        packed.extractall(site, filter="data")
        (replay if arguments.action == "replay" else time_peers)(site, arguments)


if __name__ == "__main__":
    main()
