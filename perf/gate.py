"""How often `compare --fail-over 2` cries wolf, and how often it catches a 5% slowdown.

Each trial repeats the latest unchanged run twice with `pin`: as it is, and with a kernel that takes
5% more steps for the same counted work. Both are compared with that run.
"""

import argparse
import statistics
import time
from collections import Counter

import numpy as np

import uwgpu
from uwgpu.analysis import compare, describe_platform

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


def kernel(trips: int) -> uwgpu.Benchmark:
    def expected(_: object, index: np.ndarray) -> np.ndarray:
        x = (index + 1).astype(np.uint32)
        for _ in range(trips * UNROLL):
            x = (x ^ (x >> 15)) * np.uint32(ODD)
        return x

    @uwgpu.benchmark("gate", unit="OP/s", axes={"threads": uwgpu.Auto(1024, 2**23)})
    def chain(device: uwgpu.Capabilities, threads: int) -> uwgpu.Workload:
        hashes = uwgpu.Output("u32", threads)
        return uwgpu.Workload(
            uwgpu.Dispatch(WGSL, [hashes, trips], threads // 256),
            amount=3 * threads * TRIPS * UNROLL,
            check=uwgpu.Expect(hashes, expected, at=uwgpu.spread(threads, 16, 2)),
        )

    return chain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--samples", type=int, help="exactly this many; by default, as `run` does")
    parser.add_argument("--adapter")
    parser.add_argument("--seconds", type=float, default=24, help="start no trial after this")
    given = parser.parse_args()

    started = time.perf_counter()
    kernels = {"5% slower": kernel(TRIPS * 105 // 100), "unchanged": kernel(TRIPS)}
    base = uwgpu.run(kernels["unchanged"], adapter=given.adapter, samples=given.samples)
    print(f"{describe_platform(base.platform)}: {uwgpu.format_value(base.best().value, 'OP/s')}")
    outcomes = {name: [] for name in reversed(kernels)}
    for _ in range(given.trials):
        if time.perf_counter() - started > given.seconds:
            break
        for name, benchmark in kernels.items():
            new = uwgpu.run(benchmark, pin=base, adapter=given.adapter)
            if not new.results[0].value:
                raise SystemExit(str(new))
            outcomes[name].append(compare(base, new, fail_over=2))
        base = new

    print("| kernel | gate failed | faster | slower | same | unclear | ratio: min, median, max |")
    print("|---|---|---|---|---|---|---|")
    for name, comparisons in outcomes.items():
        failed = sum(bool(comparison.failures) for comparison in comparisons)
        counts = Counter(comparison.pairs[0].verdict for comparison in comparisons)
        verdicts = " | ".join(str(counts[v]) for v in ("faster", "slower", "same", "unclear"))
        ratios = [comparison.pairs[0].ratio.best for comparison in comparisons] or [np.nan]
        spread = ", ".join(f"{pick(ratios):.3f}" for pick in (min, statistics.median, max))
        print(f"| {name} | {failed} of {len(comparisons)} | {verdicts} | {spread} |")
    samples = len(base.results[0].samples) + len(base.results[0].throttled_samples)
    print(f"{samples} samples a run; {time.perf_counter() - started:.1f} s in all")


if __name__ == "__main__":
    main()
