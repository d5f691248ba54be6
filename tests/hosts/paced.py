"""A benchmark with every step that a host takes, and ways to break it."""

import sys

import numpy as np

import uwgpu
from uwgpu.measurement.device import MeasuringDevice

WGSL = """const SALT = 0u;
@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&out) { out[id.x] = x[id.x] * 3u + (SALT & 0u); }
}"""
N = 1001
RIGHT = ("queue", "mapping", "creation", "compile", "stage")
WRONG = ("half an upload", "early download", "early stage")
INVALID = ("bad shader", "long upload")

if sys.platform == "emscripten":
    # Only real GPUs compile ahead, and the tests have none.
    MeasuringDevice.compiles_ahead = property(lambda _: True)


@uwgpu.benchmark(unit="element/s", axes={"how": [*INVALID, *RIGHT, *WRONG]}, curve=True)
def paced(device, how):
    data = uwgpu.scramble(np.arange(N), 7)
    x = uwgpu.Input(data) if "stage" in how else uwgpu.Output("u32", N)
    out = uwgpu.Output("u32", N)
    shader = WGSL.replace("* 3u", "* three") if how == "bad shader" else WGSL
    triple = uwgpu.Dispatch(shader, [x, out], uwgpu.ceil_div(N, 64))
    sent = {"half an upload": data[: N // 2], "long upload": np.tile(data, 2)}.get(how, data)
    upload = uwgpu.Upload(x, sent, by=how if how in ("mapping", "creation") else "queue")
    steps = {
        "compile": [upload, uwgpu.Compile(triple), uwgpu.Download(out)],
        "stage": [triple, uwgpu.Stage(out)],
        "early stage": [uwgpu.Stage(out), triple],
        "early download": [upload, uwgpu.Download(out), triple],
    }.get(how, [upload, uwgpu.Wait(), triple, uwgpu.Submit(), uwgpu.Download(out)])
    return uwgpu.Workload(steps, N, uwgpu.Expect(out, data * np.uint32(3)), cold=False)
