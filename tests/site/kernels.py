"""An operator's benchmarks: small enough to run in a moment, even on a software adapter."""

import sys

import numpy as np

import uwgpu

COUNT = 4096
WGSL = """
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(%d)
fn main(@builtin(global_invocation_id) id: vec3u) {
    out[id.x] = id.x;
}
"""


def counting(workgroup, checked=True):
    out = uwgpu.Output(np.uint32, COUNT)
    dispatch = uwgpu.Dispatch(WGSL % workgroup, [out], COUNT // workgroup)
    check = uwgpu.Expect(out, np.arange(COUNT)) if checked else ()
    return uwgpu.Workload(dispatch, COUNT, check)


@uwgpu.benchmark(unit="element/s", axes={"workgroup": [64, 16, 32]}, counts="One a thread.")
def count_up(device, workgroup):
    """Writes `out[i] = i` for <i> below 4096."""
    return counting(workgroup)


@uwgpu.benchmark(unit="element/s")
def count_blindly(device):
    return counting(64, checked=False)


@uwgpu.benchmark(unit="element/s", axes={"lose": uwgpu.Choice("yes", "no")}, group="faults")
def lose_device(device, lose):
    if sys.platform != "emscripten":
        raise uwgpu.Skip("needs a browser")
    if lose == "yes":
        import gc

        from uwgpu.backends.browser.backend import BrowserBackend

        for backend in gc.get_objects():
            if type(backend) is BrowserBackend:
                backend._device.destroy()
    return counting(64)


@uwgpu.benchmark(unit="element/s", axes={"workgroup": (8, 8)}, group="faults")
def decline(device, workgroup):
    raise uwgpu.Skip("not today")
