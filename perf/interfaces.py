"""Wall time and peak host memory of the command line and the Python API, from start to exit.

python perf/interfaces.py [--full] [--adapter TEXT] [--browser NAME]

Memory is the sum of the peaks of the program and its worker. Linux and macOS.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BENCHMARKS = ["read-bandwidth", "write-bandwidth", "buffer-to-buffer", "flops-f32-scalar", "matmul"]

# Only a process itself can tell its own peak from that of its children.
REPORT_PEAK = """
import atexit, pathlib, resource, sys

@atexit.register
def report():
    both = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    peaks = (resource.getrusage(who).ru_maxrss for who in both)
    scale = 1 if sys.platform == "darwin" else 1024
    pathlib.Path(__file__).with_name("peak").write_text(str(sum(peaks) * scale))
"""


def measure(arguments, repeats, folder):
    """The median seconds and the largest peak of `python ARGUMENTS`."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), env.get("PYTHONPATH")]))
    times, peaks = [], []
    for _ in range(repeats):
        began = time.perf_counter()
        done = subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True)
        times.append(time.perf_counter() - began)
        if done.returncode:
            sys.exit(f"{' '.join(arguments)} failed:\n{done.stdout[-2000:]}{done.stderr}")
        peaks.append(int((folder / "peak").read_text()))
    return statistics.median(times), max(peaks)


def both_ways(file, adapter, targets=(), params=None, sweep=False, quick=False):
    """The same run as arguments for the command line and as a program. Each saves to `file`."""
    flags = [f"--param={name}={values}" for name, values in (params or {}).items()]
    flags += ["--sweep"] * sweep + ["--quick"] * quick + [f"--adapter={adapter}"] * bool(adapter)
    keywords = {"params": params, "sweep": sweep, "quick": quick, "adapter": adapter}
    program = f"import uwgpu; uwgpu.run(*{targets!r}, **{keywords!r}).save({str(file)!r})"
    return ["-m", "uwgpu_cli", "run", *targets, *flags, "--json", str(file)], ["-c", program]


def sweep_of(sizes):
    """Six workgroup sizes for each of this many buffer sizes."""
    listed = ",".join(str(2**22 + 4096 * step) for step in range(sizes))
    return {"targets": ["buffer-to-buffer"], "params": {"size": listed}, "sweep": True}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--full", action="store_true", help="five repeats, and larger sweeps")
    parser.add_argument("--adapter")
    parser.add_argument("--browser", help="also time the suite and the sweeps in this browser")
    options = parser.parse_args()
    repeats, sizes = (5, 8) if options.full else (1, 1)
    runs = [(f"run {name}", repeats, {"targets": [name]}) for name in BENCHMARKS]
    runs += [("run --quick", 1, {"quick": True})]
    runs += [(f"sweep, {6 * count} points", 1, sweep_of(count)) for count in (sizes, 10 * sizes)]

    with tempfile.TemporaryDirectory() as name:
        folder, file = Path(name), Path(name, "run.json")
        (folder / "sitecustomize.py").write_text(REPORT_PEAK)

        def cell(arguments, repeats):
            seconds, peak = measure(arguments, repeats, folder)
            return f"{seconds:8.2f} s {peak / 1e6:5.0f} MB"

        # A first run compiles the bytecode, which an installation already has.
        for arguments in both_ways(file, options.adapter, BENCHMARKS[:1], quick=True):
            measure(arguments, 1, folder)
        platform = json.loads(file.read_bytes())["platform"]
        print(f"{platform['device']} ({platform['backend']}), {os.cpu_count()} cores\n")
        print(f"{'':24}{'command line':>19}{'Python API':>21}")
        for words in (["--help"], ["run", "--help"]):
            print(f"{' '.join(words):24}{cell(['-m', 'uwgpu_cli', *words], 5)}")
        listing = ["-m", "uwgpu_cli", "list"], ["-c", "import uwgpu; uwgpu.benchmarks()"]
        print(f"{'list':24}{'  '.join(cell(way, 5) for way in listing)}")
        for label, count, what in runs:
            cells = [cell(way, count) for way in both_ways(file, options.adapter, **what)]
            print(f"{label:24}{'  '.join(cells)}", flush=True)
        if options.browser:
            print(f"\nin {options.browser}, whose own memory is not seen")
            for label, _, what in runs[-3:]:
                arguments = [*both_ways(file, None, **what)[0], f"--browser={options.browser}"]
                print(f"{label:24}{measure(arguments, 1, folder)[0]:8.2f} s", flush=True)


if __name__ == "__main__":
    main()
