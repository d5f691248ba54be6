"""Measures particles.wgsl as it is.

uwgpu run examples/engine/particles.py -w 64 -w 256 --passes
uwgpu run examples/engine/particles.py --browser chromium
"""

from pathlib import Path

import numpy as np

import uwgpu

WGSL = Path(__file__).with_name("particles.wgsl").read_text(encoding="utf-8")
GRAVITY, DT, DRAG = [0.0, -9.81, 0.0], 1 / 60, 0.1


def advanced(particles):
    """Rows of position, life, velocity and mass, one frame later."""
    position, life, velocity, mass = np.split(particles, [3, 4, 7], axis=1)
    velocity = velocity + (GRAVITY - DRAG * velocity) * DT
    moved = np.hstack([position + velocity * DT, life - DT, velocity, mass])
    return np.where(life > 0, moved, particles)


@uwgpu.benchmark(
    unit="element/s",
    axes={"n": uwgpu.Auto(2**12, 2**22), "workgroup": [64, 128, 256]},
    counts="Particles, of which about half are alive.",
)
def particles(device, n, workgroup):
    """One frame of a particle system: cull, prepare an indirect dispatch, integrate."""
    previous = uwgpu.Input(uwgpu.Random("f32", (n, 8)))
    following = uwgpu.Output("f32", (n, 8))
    zero = uwgpu.Input(np.zeros(1, np.uint32))
    living = uwgpu.Scratch("u32", 1 + n)
    launch = uwgpu.Scratch("u32", 3)
    bindings = {
        "frame": {"gravity": GRAVITY, "dt": DT, "drag": DRAG, "count": n},
        "previous": previous,
        "next": following,
        "living": living,
        "launch": launch,
    }

    def step(entry, grid=None, **more):
        constants = {"WORKGROUP_SIZE": workgroup}
        return uwgpu.Dispatch(WGSL, bindings, grid, entry=entry, constants=constants, **more)

    def expected(initial, i):
        rows = initial(previous, i[:, None] // 8 * 8 + np.arange(8))
        return advanced(rows)[np.arange(i.size), i % 8]

    steps = [
        uwgpu.Copy(zero, living),  # Each frame must reset the count, so that is timed too.
        step("cull", uwgpu.ceil_div(n, workgroup)),
        step("prepare", 1),
        step("integrate", indirect=launch),
    ]
    return uwgpu.Workload(steps, amount=n, check=uwgpu.Expect(following, expected))
