"""µwgpu beside CUDA and clpeak on one NVIDIA card, with each goal: `python perf/ceilings.py`.

Needs PyTorch and CuPy; uses clpeak if it is on the PATH. Name sections to run only those.
"""

import argparse
import contextlib
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path

import architecture
import compute
import uwgpu
from uwgpu import MiB
from uwgpu.quantities import format_settings

UNTUNED = [
    *[("buffer-to-buffer", {"size": size}) for size in (10**7, 10**8)],
    *[(name, {"n": n}) for name in ("reduction", "scan") for n in (1_000_003, 99_999_989)],
    *[("matmul", {"n": n}) for n in (200, 600, 1500, 6000)],
    *[("convolution", {"n": n, "kernel": k}) for n, k in ((1001, 3), (10_001, 3), (5000, 7))],
    *[
        (name, {"rows": rows, "columns": columns})
        for name in ("softmax", "argmax")
        for rows, columns in ((8, 128_256), (2000, 50_257), (500_000, 200))
    ],
    *[("matvec-f16", {"rows": r, "columns": c}) for r, c in ((4096, 14_336), (150_000, 896))],
]


def row(name: str, ours: float, peer: str, theirs: float, goal: float | None, unit: str) -> None:
    figures = f"{uwgpu.format_value(ours, unit)} | {peer} {uwgpu.format_value(theirs, unit)}"
    verdict = f"{goal:g} {'met' if ours >= goal * theirs else 'MISSED'}" if goal else ""
    print(f"| {name} | {figures} | {ours / theirs:.3f} | {verdict} |", flush=True)


def bound(name: str, value: float, low: float, high: float, unit: str = "") -> None:
    verdict = "met" if low <= value <= high else "MISSED"
    print(f"| {name} | {value:.4g} {unit} | | | {low:g} to {high:g} {verdict} |", flush=True)


def cli(*arguments: str, **environment: str) -> tuple[uwgpu.Results, float, float]:
    """A run through the command line, its seconds from start to exit, and its peak MB."""
    import psutil

    with tempfile.TemporaryDirectory() as folder:
        file, start, peak = Path(folder, "run.json"), time.perf_counter(), 0
        command = [sys.executable, "-m", "uwgpu_cli", "run", *arguments, "--json", str(file)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = psutil.Popen(command, env=os.environ | environment, **quiet)
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
            time.sleep(0.02)
        return uwgpu.Results.load(file), time.perf_counter() - start, peak / 1e6


def clpeak() -> dict[str, float]:
    """The best vector width of each test, in operations or bytes a second."""
    if not shutil.which("clpeak"):
        return {}
    tests = [
        "--global-bandwidth",
        "--compute-sp",
        "--compute-dp",
        "--compute-integer",
    ]
    text = subprocess.run(["clpeak", *tests], capture_output=True, text=True, check=False).stdout
    headings = {
        "Global": "read",
        "Single": "f32",
        "Double": "f64",
        "Integer": "i32",
    }
    return {
        headings[heading]: max(map(float, re.findall(r": ([\d.]+)", lines))) * 1e9
        for heading, lines in re.findall(
            rf"({'|'.join(headings)}).*\(G.*\n((?:.+: [\d.]+\n)+)", text
        )
    }


def rate(name: str, unchecked: bool = False, **params: object) -> float:
    return uwgpu.run(name, params=params, unchecked=unchecked).best().value


class Sections:
    def __init__(self, suites: int, out: Path | None) -> None:
        self._count, self._out = suites, out

    @cached_property
    def _suites(self) -> list[tuple[uwgpu.Results, float, float]]:
        """Default suites back to back. The driver's shader cache is empty for the first."""
        with tempfile.TemporaryDirectory() as cache:
            suites = [cli(__GL_SHADER_DISK_CACHE_PATH=cache) for _ in range(self._count)]
        for number, (run, _, _) in enumerate(suites):
            self._save(f"suite{number}", run)
        return suites

    def _save(self, name: str, run: uwgpu.Results) -> None:
        if self._out:
            run.save(self._out / f"{name}.json")

    def _default(self, name: str) -> float:
        if not uwgpu.benchmarks()[name].in_default_suite:
            return rate(name)
        return statistics.median(run.best(name).value for run, _, _ in self._suites)

    def kernels(self) -> None:
        default = self._default
        default("matmul")  # The suites run before CUDA has a context on the card.
        import references

        cuda = references.references()
        cuda["our copy"], cuda["our read"] = default("buffer-to-buffer"), default("read-bandwidth")
        cuda["our f32"] = default("matmul")
        # 3x3 makes 18 FLOP for the 8 bytes of a pixel.
        cuda["our copy, as FLOP"] = cuda["our copy"] * 18 / 8
        for name, peer, goal in [
            ("read-bandwidth", "torch.sum", 1),
            ("buffer-to-buffer", "copy_", 0.99),
            ("write-bandwidth", "fill_", 0.99),
            ("buffer-to-texture", "our copy", 0.9),
            ("texture-to-texture", "our copy", 0.9),
            ("reduction", "torch.sum", 1),
            ("scan", "torch.cumsum 2^28", 1.3),
            ("convolution", "cuDNN", 2.5),
            ("convolution", "our copy, as FLOP", 0.9),
            ("matmul", "cuBLAS 4096", 0.85),
            ("matmul-f16", "our f32", 1.4),
            ("matvec-f16", "our read", 0.9),
            ("matvec-q4", "our read", 0.75),
            ("softmax", "torch.softmax", 1),
            ("argmax", "torch.argmax", 1),
            ("histogram", "torch.histc", None),
        ]:
            row(name, default(name), peer, cuda[peer], goal, uwgpu.benchmarks()[name].unit)
        peer = "torch.cumsum 2^25"
        row("scan 2^25", rate("scan", n=2**25), peer, cuda[peer], 1.2, "element/s")
        narrow, peer = rate("softmax", rows=500_000, columns=200), "torch.softmax 200"
        row("softmax, 200 columns", narrow, "PyTorch", cuda[peer], 1, "B/s")
        keys, pairs = (rate("sort", n=2**24, variant=each) for each in ("keys", "pairs"))
        bound("sort 2^24", keys / 1e9, 20, 1e3, "G key/s")
        row("sort 2^24", keys, "Thrust", cuda["Thrust"], None, "element/s")
        row("sort 2^24, pairs", pairs, "torch.sort", cuda["torch.sort"], None, "element/s")
        copy = rate("download-copy", size=64 * MiB)
        row("download-copy", copy, "pinned copy", cuda["pinned copy"], 0.8, "B/s")
        for n, goal in {4096: 0.92, 1024: 0.95, 1000: 0.75, 2049: 0.75, 3001: 0.75}.items():
            name, peer = f"matmul {n}{' --unchecked' * (n == 4096)}", f"cuBLAS {n}"
            row(name, rate("matmul", unchecked=n == 4096, n=n), peer, cuda[peer], goal, "FLOP/s")

    def untuned(self) -> None:
        """Sizes with no goal of their own, small and large, beside PyTorch."""
        import references

        for name, sizes in UNTUNED:
            result = uwgpu.run(name, params=sizes).best()
            theirs = result.amount / references.seconds(references.counterpart(name, **sizes))
            label = f"{name} {format_settings(sizes)}"
            row(label, result.value, "PyTorch", theirs, None, result.unit)

    def instructions(self) -> None:
        default = self._default
        default("flops-f64")
        loops, opencl = compute.cuda_loops(), clpeak()
        peaks = {
            "flops-f32-scalar": "f32",
            "flops-f16-vec4": "f16x2",
            "flops-f64": "f64",
            "flops-i8-scalar": "i32",
            "flops-i8-dp4a": "dp4a",
        }
        for name, loop in peaks.items():
            unit = uwgpu.benchmarks()[name].unit
            row(name, default(name), "CUDA", loops[loop], 0.99 if loop == "f32" else 0.98, unit)
            if loop in opencl:
                row(name, default(name), "clpeak", opencl[loop], 0.98, unit)
        for shape in ("vec4", "mat4", "matvec"):
            name = f"flops-f32-{shape}"
            row(name, default(name), "CUDA", loops["f32"], 0.95, "FLOP/s")
        if "read" in opencl:
            row("read-bandwidth", default("read-bandwidth"), "clpeak", opencl["read"], 1, "B/s")
        shares = {n: default(n) / compute.instruction_limit(n, loops) for n in compute.ROWS}
        top = max(shares, key=shares.get)
        bound(f"highest share of an instruction's limit ({top})", shares[top], 0, 1.07)
        growth = {name: compute.unroll_growth(name) for name in compute.ROWS}
        least = min(growth, key=growth.get)
        bound(f"least growth with twice the steps ({least})", growth[least], 1.6, 2.4)

    def harness(self) -> None:
        runs = [run for run, _, _ in self._suites]
        results = list(zip(*(run.results for run in runs), strict=True))
        failed = [r.benchmark for each in results for r in each if r.status != "ok"]
        bound(f"suite results that are not ok {failed or ''}", len(failed), 0, 0)
        for cache, (_, seconds, _) in (("cold", self._suites[0]), ("warm", self._suites[-1])):
            name = f"suite of {len(results)}, {cache} driver cache"
            bound(name, seconds / len(results), 0, 0.2, "s a result")
        spreads = {
            each[0].benchmark: max(r.value for r in each) / min(r.value for r in each) - 1
            for each in results
            if all(r.timer == "gpu" for r in each)
        }
        loose = ", ".join(f"{name} {gap:.1%}" for name, gap in spreads.items() if gap > 0.01)
        share = 100 * statistics.mean(gap <= 0.01 for gap in spreads.values())
        bound(
            f"GPU-timed results within 1% over {len(runs)} suites; not: {loose}",
            share,
            95,
            100,
            "%",
        )

        copies = [cli("buffer-to-buffer") for _ in range(5)]
        values = [run.best().value for run, _, _ in copies]
        bound("`run buffer-to-buffer`, slowest of 5", max(c[1] for c in copies), 0, 2, "s")
        bound("its host memory, both processes", max(c[2] for c in copies), 0, 600, "MB")
        bound("its spread", 100 * (max(values) / min(values) - 1), 0, 1, "%")
        sweep, seconds, _ = cli("buffer-to-buffer", "texture-to-texture", "--sweep")
        bound(f"sweep of {len(sweep.results)}", seconds / len(sweep.results), 0, 0.15, "s a point")
        bound("dispatch-sequences", self._default("dispatch-sequences") / 1e3, 100, 1e4, "k/s")

    def million(self) -> None:
        run = uwgpu.run("dispatch-sequences", params={"iterations": 10_000}, samples=1)
        value = run.best().value
        bound("dispatch-sequences, a million with the exact value", value / 1e3, 100, 1e4, "k/s")

    def probes(self) -> None:
        run, seconds, _ = cli("architecture")
        self._save("architecture", run)
        found = architecture.figures(run)
        bound(f"`run architecture`, {len(run.results)} points", seconds, 0, 30, "s")
        for curve in ("bandwidth", "latency"):
            # From a little under one partition of the L2, to all of it.
            step = found[f"l2_step_{curve}_bytes"] / MiB
            bound(f"largest set in L2 by {curve}", step, 20, 60, "MiB")
        latency, chase = found["latency_beyond_l2_seconds"], architecture.cuda_chase()
        name = f"memory latency of {latency * 1e9:.0f} ns over CUDA's {chase * 1e9:.0f} ns"
        bound(name, latency / chase, 0.85, 1.15)
        bound("subgroup size", found["subgroup_size"], 32, 32)
        bound("cost of a 32-way bank conflict", found["bank_conflict_cost"], 16, 40, "x")


def main() -> None:
    names = [name for name in vars(Sections) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(names))
    parser.add_argument("--suites", type=int, default=5, help="default suites to run")
    parser.add_argument("--out", type=Path, help="a folder that gets the runs")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(names):
        parser.error(f"no section {', '.join(unknown)}")
    subprocess.run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"])
    print("\n| row | µwgpu | beside | ratio | goal |\n|---|---|---|---|---|", flush=True)
    sections = Sections(given.suites, given.out)
    for name in given.sections or names:
        getattr(sections, name)()


if __name__ == "__main__":
    main()
