"""The architecture probes beside CUDA: `python perf/architecture.py [--json FILE]`.

The CUDA chase needs an NVIDIA card and CuPy; without CuPy its row is left out.
"""

import argparse
import importlib.util
import math
import time

import numpy as np

import uwgpu
from uwgpu.analysis.portrait import portrait
from uwgpu.catalog.probes import curve
from uwgpu_microbenchmarks.architecture.portrait import (
    bandwidth_levels,
    latency_levels,
    slowdown,
    subgroup_sizes,
)
from uwgpu_microbenchmarks.architecture.ring import NODE_WORDS, Ring

CHASE = """
extern "C" __global__ void chase(const unsigned* links, unsigned* cursors, int hops) {
    unsigned at = cursors[threadIdx.x];
    #pragma unroll 32
    for (int hop = 0; hop < hops; hop++) at = links[at];
    cursors[threadIdx.x] = at;
}
"""


def cuda_chase(size: int = 256 * uwgpu.MiB, hops: int = 2**16) -> float:
    """Seconds a hop through the ring of `memory-latency`, at a size far beyond L2."""
    import cupy

    ring = Ring(size)
    links = cupy.zeros(ring.shape, cupy.uint32)
    links[::NODE_WORDS] = cupy.asarray(ring.words(np.arange(ring.nodes) * NODE_WORDS, 0))
    # The upload leaves lines of the ring in L2, and this pushes them out.
    cupy.ones(size, cupy.uint8).sum()
    cursors, kernel = cupy.zeros(2, cupy.uint32), cupy.RawKernel(CHASE, "chase")
    times = []
    for _ in range(6):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        kernel((1,), (cursors.size,), (links, cursors, cupy.int32(hops)))
        end.record()
        end.synchronize()
        times.append(cupy.cuda.get_elapsed_time(start, end) / 1000 / hops)
    if int(cursors[0]) != ring.walk(0, len(times) * hops)[-1]:
        raise RuntimeError("the CUDA chase did not follow the ring")
    return min(times)


def figures(run: uwgpu.Run) -> dict[str, float]:
    """What the probes' goals are stated in. NaN stands for a figure that the run does not show."""
    bandwidths, latencies, sizes = bandwidth_levels(run), latency_levels(run), subgroup_sizes(run)
    return {
        "l2_step_bandwidth_bytes": bandwidths[-2].fits if bandwidths else math.nan,
        "l2_step_latency_bytes": latencies[-2].fits if latencies else math.nan,
        "latency_beyond_l2_seconds": latencies[-1].cost if latencies else math.nan,
        "subgroup_size": sizes[-1] if sizes else math.nan,
        "bank_conflict_cost": slowdown(curve(run, "bank-conflicts", "stride"), 32) or math.nan,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--adapter")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--json", help="also save the run here")
    arguments = parser.parse_args()
    start = time.perf_counter()
    run = uwgpu.run("architecture", adapter=arguments.adapter, quick=arguments.quick)
    rows = {"run_seconds": time.perf_counter() - start, "points": len(run.results), **figures(run)}
    if arguments.json:
        run.save(arguments.json)
    if importlib.util.find_spec("cupy"):
        rows["cuda_chase_seconds"] = cuda = cuda_chase()
        rows["latency_over_cuda"] = rows["latency_beyond_l2_seconds"] / cuda
    print(run.platform.name)
    for finding in portrait(run):
        print(f"{finding.name:28}{finding.text}")
    for name, value in rows.items():
        print(f"{name:28}{value:.4g}")


if __name__ == "__main__":
    main()
