"""Whether a stencil gains from a tile in workgroup memory, and from padding that tile."""

from functools import partial

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload, ceil_div

wgsl = uwgpu.Shaders(__file__)

SIDE = 32
"""A workgroup makes a square of this many outputs a side."""
RUN = 4
"""The neighbouring outputs of a row that one thread makes."""
TILES = ("direct", "shared", "padded")


@uwgpu.benchmark(
    unit="element/s",
    group="techniques",
    axes={
        "tile": uwgpu.Choice(*TILES, sweep=TILES, help="where the neighbours are read from"),
        "radius": uwgpu.Count(2, sweep=(1, 2, 4), quick=(2,), maximum=8),
        "n": uwgpu.Count(uwgpu.Auto(64, 8192), maximum=2**15, help="the image's side"),
    },
    counts="The outputs: n².",
    plots=[uwgpu.Plot(title="By radius", x="radius", series="tile", mark="bar")],
    curve=True,
)
def stencil_tiles(device: Capabilities, tile: str, radius: int, n: int) -> Workload:
    """The sum of the square window around each pixel of an f32 image, four pixels a thread.

    `direct` reads the buffer, and relies on the caches. `shared` copies each tile and its halo to
    workgroup memory first. `padded` adds a word to the rows of that copy, against bank conflicts.
    """
    image = uwgpu.Input(uwgpu.Random("f32", (n, n), -(2**14), 2**14, whole=True))
    sums = uwgpu.Output("f32", (n, n))

    def reference(initial: Initial, i: Array) -> Array:
        offsets = np.arange(-radius, radius + 1)
        rows, columns = (np.clip(at[:, None] + offsets, 0, n - 1) for at in np.divmod(i, n))
        total: Array = initial(image, rows[:, :, None] * n + columns[:, None, :]).sum(axis=(1, 2))
        return total

    shader = wgsl("stencils.wgsl", tile=tile, radius=radius, side=SIDE, run=RUN)
    grid = [ceil_div(n, SIDE)] * 2
    return Workload(
        Dispatch(shader, [image, sums, n], grid, zero_workgroup_memory=False),
        amount=n * n,
        check=Expect(sums, reference, rtol=0, sample=partial(uwgpu.spread, n * n, 128, 64)),
        bytes=8 * n * n,
    )
