"""2-D convolution with a small kernel."""

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload, ceil_div

from ..common import BY_SHAPE, SHAPES

wgsl = uwgpu.Shaders(__file__)

ROWS = 4
"""Rows of output that a thread of the tiled variant makes."""


@uwgpu.benchmark(
    unit="FLOP/s",
    group="algorithms",
    axes={
        "n": uwgpu.Count(uwgpu.Auto(128, 8192), help="side of the image"),
        "kernel": uwgpu.Choice(1, 3, 5, 7, default=3, help="side of the kernel"),
        "variant": uwgpu.Choice("tiled", "naive"),
        "workgroup": uwgpu.Workgroup((64, 4), sweep=SHAPES),
    },
    counts="A multiply-add for each weight at each pixel: 2k²n².",
    plots=[BY_SHAPE],
)
def convolution(
    device: Capabilities, n: int, kernel: int, variant: str, workgroup: tuple[int, int]
) -> Workload:
    """2-D f32 convolution with a mirrored kernel and zero padding.

    In `tiled` a thread makes a block of pixels from a patch that it holds in registers. In
    `naive` it makes one pixel.
    """
    image = uwgpu.Input(uwgpu.Random("f32", (n, n)))
    weights = uwgpu.Input(uwgpu.Random("f32", (kernel, kernel), 0.25, 1), pad=4)
    result = uwgpu.Output("f32", (n, n))

    def reference(initial: Initial, i: Array) -> Array:
        ys, xs = (at[:, None] + kernel // 2 - np.arange(kernel) for at in divmod(i, n))
        inside = ((ys >= 0) & (ys < n))[:, :, None] & ((xs >= 0) & (xs < n))[:, None, :]
        patches = initial(image, (ys[:, :, None] * n + xs[:, None, :]) * inside) * inside
        pixels: Array = (patches * initial(weights)).sum(axis=(1, 2))
        return pixels

    lanes, rows = (1, 1) if variant == "naive" else (1, 2 * ROWS) if n % 4 else (4, ROWS)
    shader = wgsl(
        f"convolution_{variant}.wgsl", workgroup=workgroup, side=kernel, lanes=lanes, rows=rows
    )
    grid = ceil_div(n, lanes * workgroup[0]), ceil_div(n, rows * workgroup[1])
    flop = 2 * kernel**2 * n**2
    return Workload(
        Dispatch(shader, [image, weights, result, n], grid),
        amount=flop,
        check=Expect(result, reference, atol=1e-6 * kernel**2),
        flop=flop,
        bytes=8 * n * n,
    )
