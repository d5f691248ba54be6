"""A user's file whose benchmarks misbehave on request. `marks` is a folder for their traces."""

import os
import sys
import time
from pathlib import Path

import numpy as np

import uwgpu

print("printed while loading")

WGSL = """
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&out) { out[id.x] = id.x; }
}
"""
FAULTS = "none abort hang wrong unchecked syntax raises exits skip prints escapes fine"


def mark(name):
    return Path(os.environ["MARKS"], name)


@uwgpu.benchmark(
    unit="element/s",
    axes={"fault": uwgpu.Choice(*FAULTS.split()), "n": uwgpu.Auto(64, 1024)},
)
def faulty(device, fault, n):
    """Counts [bold]upward[/]."""
    if fault == "raises":
        return {}["absent"]
    if fault == "skip":
        raise uwgpu.Skip("not today")
    if fault == "escapes":
        raise uwgpu.Skip("[red]:smile:[/oops] \x1b]0;title\x07")
    if n > 128 and not mark("aborted").exists():
        raise uwgpu.Skip("only a later worker would choose a larger size")
    out = uwgpu.Output("u32", n)

    def judge(initial, actual):
        if fault == "abort":
            mark("aborted").touch()
            os.abort()
        if fault == "hang":
            mark("draft").write_text(str(os.getpid()))
            mark("draft").replace(mark("hanging"))
            time.sleep(600)
        if fault == "exits":
            os._exit(3)
        if fault == "prints":
            print('{"kind": "printed by Python"}')
            os.write(1, b"written by C\n")
            assert sys.stdin.read() == ""

    checks = [uwgpu.Check(judge, out), uwgpu.Expect(out, np.arange(n) + (fault == "wrong"))]
    shader = WGSL.replace("= id.x;", "= nowhere;") if fault == "syntax" else WGSL
    step = uwgpu.Dispatch(shader, [out], uwgpu.ceil_div(n, 64))
    return uwgpu.Workload(step, n, () if fault == "unchecked" else checks)
