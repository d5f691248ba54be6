"""What reading a shader costs, and what zeroing its workgroup memory costs.

    python perf/shaders.py [--dawn] [--adapter NAME]

The first table is the time to parse each distinct built-in shader and resolve its entry points,
as the least of five; with --dawn that runs under Pyodide. The second is the time of a kernel that
does little else than use 16 KiB of workgroup memory: not zeroed, zeroed by the harness, and zeroed
by a loop in one thread.
"""

import argparse
import statistics
import time

import uwgpu
from uwgpu.wgsl.module import Module

TILE = """
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
var<workgroup> tile: array<u32, 4096>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    #if zeroing == "one thread"
    if thread == 0u { for (var i = 0u; i < 4096u; i++) { tile[i] = 0u; } }
    workgroupBarrier();
    #end
    tile[(16u * thread + group.x) % 4096u] = thread;
    workgroupBarrier();
    out[256u * group.x + thread] = tile[(16u * (255u - thread) + group.x) % 4096u];
}
"""


@uwgpu.benchmark(unit="s", axes={"zeroing": ["none", "harness", "one thread"]})
def tile(device, zeroing):
    groups = 256 if device.software else 32768
    out, wgsl = uwgpu.Output("u32", 256 * groups), uwgpu.render(TILE, zeroing=zeroing)
    dispatch = uwgpu.Dispatch(wgsl, [out], groups, zero_workgroup_memory=zeroing == "harness")
    return uwgpu.Workload(dispatch, 1, uwgpu.Expect(out, lambda _, i: 255 - i % 256))


def seconds_to_read(text):
    start = time.perf_counter()
    module = Module(text)
    for declared in module.globals.values():
        if "compute" in getattr(declared, "attributes", ()):
            module.entry_point(declared.name, {})
    return time.perf_counter() - start


def parsing(shaders):
    """A benchmark that times the parser where it is built, and reports that as `resolved`."""

    def build(device):
        times = sorted((min(seconds_to_read(text) for _ in range(5)), text) for text in shaders)
        found = {
            "shaders": len(times),
            "median_ms": round(1e3 * statistics.median(seconds for seconds, _ in times), 2),
            "ninth_decile_ms": round(1e3 * times[len(times) * 9 // 10][0], 2),
            "worst_ms": round(1e3 * times[-1][0], 2),
            "worst_bytes": len(times[-1][1]),
        }
        idle = uwgpu.Dispatch("@compute @workgroup_size(1) fn main() {}", [], 1)
        return uwgpu.Workload(idle, 1, resolved=found)

    return uwgpu.Benchmark(build, "parsing", "s", {})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dawn", action="store_true")
    parser.add_argument("--adapter")
    options = vars(parser.parse_args())
    points = uwgpu.select([])
    shaders = sorted({str(text) for point in points for text in point.benchmark.wgsl()})
    read, *zeroed = uwgpu.run(parsing(shaders), tile, sweep=True, **options).results
    print(read.resolved or read.message)
    for result in zeroed:
        shown = uwgpu.format_value(result.value, "s") if result.value else result.message
        print(f"{result.params['zeroing']:>12}  {shown}")


if __name__ == "__main__":
    main()
