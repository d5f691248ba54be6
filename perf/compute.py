"""The compute rows beside CUDA, beside what their instructions can do, and against folding.

    python perf/compute.py [ROW ...]

Without CuPy the CUDA loops and the limits are left out.
"""

import dataclasses
import functools
import importlib.util
import statistics
import sys
from contextlib import AbstractAsyncContextManager

import uwgpu
from uwgpu.backends.native.backend import NativeBackend
from uwgpu.blocking import complete
from uwgpu.execution.linking import Program
from uwgpu.execution.loaded import LoadedProgram
from uwgpu.execution.verification import Verifier
from uwgpu.measurement.batching import Batcher
from uwgpu.measurement.clock import BlockingClock
from uwgpu.measurement.device import MeasuringDevice
from uwgpu_microbenchmarks.compute.chains import WORKGROUP, workload
from uwgpu_microbenchmarks.compute.row import Row
from uwgpu_microbenchmarks.compute.table import ROWS

# The type, one step of chain j, and what it counts.
CUDA_STEPS = {
    "f32": ("float", "x[j] = fmaf(x[j], x[j], x[j])", 2),
    "f16x2": ("int", 'asm("fma.rn.f16x2 %0, %0, %0, %0;" : "+r"(x[j]))', 4),
    "f64": ("double", "x[j] = fma(x[j], x[j], x[j])", 2),
    "i32": ("unsigned", "x[j] = x[j] * x[(j + 4) % 8] + k", 2),
    "dp4a": ("int", "x[j] = __dp4a(x[j], k, x[j])", 8),
}
CUDA_LOOP = """
extern "C" __global__ void {name}(const {type}* seeds, {type}* out, int trips, int k) {{
    {type} x[8];
    for (int j = 0; j < 8; j++) x[j] = seeds[threadIdx.x * 8 + j];
    #pragma unroll 1
    for (int trip = 0; trip < trips; trip++) {{
        #pragma unroll
        for (int u = 0; u < {unroll}; u++) {{ int j = u % 8; {step}; }}
    }}
    for (int j = 1; j < 8; j++) x[0] += x[j];
    out[blockIdx.x * blockDim.x + threadIdx.x] = x[0];
}}
"""

# Counted operations for each clock of one Hopper SM. It issues 128 instructions a clock, of which
# 64 may be f64, 64 integer multiply-adds or dp4a, 64 shifts or logic, and 16 special functions,
# conversions from float to integer, or bit counts.
LOOP_PEAKS = {"f32": 256, "f16x2": 512, "f64": 128, "i32": 128, "dp4a": 512}
SHAPES = ("scalar", "vec4", "mat4", "matvec")
PEAKS = {
    **{f"flops-f32-{shape}": LOOP_PEAKS["f32"] for shape in SHAPES},
    **{f"flops-f16-{shape}": LOOP_PEAKS["f16x2"] for shape in SHAPES},
    **{f"flops-i8-{shape}": LOOP_PEAKS["i32"] for shape in SHAPES},
    "flops-i8-dp4a": LOOP_PEAKS["dp4a"],
    "flops-u8-dp4a": LOOP_PEAKS["dp4a"],
    "flops-f32-mul-add": LOOP_PEAKS["f32"],
    "flops-f32-select": 3 * 64,  # One comparison; predicated additions can do the rest.
    "flops-f32-minmax": 2 * 64,
    "flops-f32-clamp": 2 * 64 / 2,  # A maximum and a minimum.
    "flops-i8-matvec-dp4a": LOOP_PEAKS["dp4a"],
    "flops-f64": LOOP_PEAKS["f64"],
    "flops-i64": 2 * 64 / 3,  # Three 32-bit products.
    **{
        f"flops-{scalar}-{function}": 2 * 16
        for scalar in ("f32", "f16")
        for function in ("div", "sqrt", "rsqrt", "log", "sincos")
    },
    "flops-f32-pow": 2 * 16 / 2,  # A logarithm and an exponential.
    "flops-f16-pow": 2 * 16 / 2,
    "flops-i32-div": 2 * 16 / 2,  # A reciprocal, and its conversion to an integer.
    "flops-u32-packunpack": 2 * 64 / 4,  # Four masks, even if all shifts go elsewhere.
    "flops-i32-f32-convert": 2 * 16,
    "flops-i32-f16-convert": 2 * 16,
    "flops-f32-f16-convert": 4 * 128 / 4,  # One packing, an integer addition, two unpackings.
    "bits-shift": 64 / 2,  # The xor needs the same unit.
    "bits-popcount": 16,
    "bits-leading-bit": 16,
    "bits-reverse": 16,
}


def cuda_loops() -> dict[str, float]:
    """Operations a second of each instruction in CUDA: the best of two unrollings, 4 runs each."""
    import cupy

    kernels = {f"{name}_{unroll}": (name, unroll) for name in CUDA_STEPS for unroll in (256, 1024)}
    source = "".join(
        CUDA_LOOP.format(
            name=kernel, type=CUDA_STEPS[name][0], step=CUDA_STEPS[name][1], unroll=unroll
        )
        for kernel, (name, unroll) in kernels.items()
    )
    module = cupy.RawModule(code=source)
    # Whole waves, so that no SM idles at the end.
    blocks, block, steps = cupy.cuda.Device().attributes["MultiProcessorCount"] * 32, 256, 2**18
    out = cupy.empty(blocks * block, "f8")
    fractions = cupy.linspace(-1 / 8, -1 / 16, 16 * block)
    best = dict.fromkeys(CUDA_STEPS, 0.0)
    for kernel, (name, unroll) in kernels.items():
        seeds = fractions.astype({"f16x2": "f2", "f64": "f8"}.get(name, "f4"))
        arguments = seeds, out, cupy.int32(steps // unroll), cupy.int32(0x35C719E3)
        for _ in range(4):
            start, end = cupy.cuda.Event(), cupy.cuda.Event()
            launch = module.get_function(kernel)
            start.record()
            launch((blocks,), (block,), arguments)
            end.record()
            end.synchronize()
            seconds = cupy.cuda.get_elapsed_time(start, end) / 1000
            best[name] = max(best[name], blocks * block * steps * CUDA_STEPS[name][2] / seconds)
    return best


def instruction_limit(name: str, loops: dict[str, float]) -> float:
    """The rate that a row cannot pass on Hopper. The loop nearest its peak gives SMs x clock."""
    return PEAKS[name] * max(loops[loop] / peak for loop, peak in LOOP_PEAKS.items())


@functools.cache
def _bench() -> MeasuringDevice:
    options = uwgpu.Options()
    bench = MeasuringDevice(NativeBackend(options), options, BlockingClock(), uwgpu.GiB)
    complete(bench.start())
    return bench


async def _growth(row: Row) -> float:
    bench = _bench()
    threads = 2**12 if bench.capabilities.software else 2**20

    def loaded(unroll: int, trips: int) -> AbstractAsyncContextManager[LoadedProgram]:
        variant = dataclasses.replace(row, unroll=unroll)
        work = workload(variant, threads, trips, row.chains, int(WORKGROUP.default))
        return bench.loaded(Program(work))

    async with loaded(row.unroll, 4) as trial:
        trips = max(4, min(2**15, round(4 * 0.003 / await Batcher(bench, trial).probe(0))))
    async with loaded(row.unroll, trips) as full, loaded(row.unroll // 2, trips) as half:
        # In turns, as the card's clock moves with its load.
        ratios = [
            await Batcher(bench, full).probe(0) / await Batcher(bench, half).probe(0)
            for _ in range(3)
        ]
        await Verifier(full).judge(full, 1)
        await Verifier(half).judge(half, 1)
    return statistics.median(ratios)


def unroll_growth(name: str) -> float:
    """Time with all of a trip's steps over time with half. Near 2, unless steps were folded."""
    return complete(_growth(ROWS[name]))


def main(names: list[str]) -> None:
    loops = cuda_loops() if importlib.util.find_spec("cupy") else {}
    for name, rate in loops.items():
        print(f"CUDA {name:19}{rate / 1e12:10.3f} T/s")
    run = uwgpu.run(*names or ROWS)
    print(f"{run.platform.device}\n{'row':24}{'T/s':>10}{'limit':>10}{'share':>8}{'growth':>8}")
    for result in run.results:
        name, rate = result.benchmark, result.value
        if rate is None:
            print(f"{name:24}{result.status}: {result.message}")
            continue
        limit = instruction_limit(name, loops) if loops else None
        against = f"{limit / 1e12:10.3f}{rate / limit:8.3f}" if limit else " " * 18
        print(f"{name:24}{rate / 1e12:10.3f}{against}{unroll_growth(name):8.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
