"""Tunable benchmarks whose ranking no noise can change.

Each does the same small work, and claims an amount that makes a better configuration look a
thousand times as fast.
"""

import os
from pathlib import Path

import uwgpu

WGSL = """
@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&y) { y[id.x] = ${value}; }
}
"""
RIGHT = "x[id.x] + 1u"


def successor(n, rank, value=RIGHT, **more):
    x, y = uwgpu.Input(uwgpu.Random("u32", n)), uwgpu.Output("u32", n)
    step = uwgpu.Dispatch(uwgpu.render(WGSL, value=value), [x, y], uwgpu.ceil_div(n, 64))
    check = uwgpu.Expect(y, lambda initial, i: initial(x, i) + 1)
    return uwgpu.Workload(step, 1000.0**rank, **{"check": check, "cold": False} | more)


@uwgpu.benchmark(
    unit="OP/s",
    axes={"n": [64, 256], "tile": [1, 2, 4, 8], "spare": [0, 1]},
    tune=["tile", "spare"],
)
def peaked(device, n, tile, spare):
    """The best tile is n / 32, and `spare` changes nothing."""
    return successor(n, 5 - abs(tile.bit_length() - (n // 32).bit_length()))


FAULTS = ["sound", "wrong", "skipped", "raises", "refused", "aborts", "better"]


@uwgpu.benchmark(unit="OP/s", axes={"kind": FAULTS}, tune=["kind"])
def faulty(device, kind):
    if kind == "skipped":
        raise uwgpu.Skip("not here")
    if kind == "raises":
        raise KeyError(kind)
    if kind == "aborts":
        os.abort()
    value = {"wrong": "x[id.x]", "refused": "x[id.x] + 1.5f"}.get(kind, RIGHT)
    return successor(64, {"sound": 0, "better": 1}.get(kind, 5), value)


@uwgpu.benchmark(unit="OP/s", axes={"a": range(1, 9), "b": range(1, 9)}, tune=["a", "b"])
def logged(device, a, b):
    """Notes each point whose output is checked, in the file that TRIAL_LOG names."""
    workload = successor(64, (a + b) / 4)

    def note(initial, y):
        with Path(os.environ["TRIAL_LOG"]).open("a") as log:
            print(a, b, file=log)

    checks = [workload.check, uwgpu.Check(note, workload.check.target)]
    return uwgpu.Workload(workload.steps, workload.amount, checks, cold=False)
