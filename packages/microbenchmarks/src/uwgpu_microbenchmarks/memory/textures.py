"""Copies into storage textures, and bilinear sampling."""

from functools import partial

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Texture, Workload, ceil_div

from ..common import BY_SHAPE, SHAPES

wgsl = uwgpu.Shaders(__file__)

COPY_AXES = {
    "n": uwgpu.Count(uwgpu.Auto(256, 16384), help="side of the texture"),
    "workgroup": uwgpu.Workgroup((8, 16), sweep=SHAPES),
}
COPY_COUNTS = "The bytes read plus the bytes written: 8 a texel."
BLOCK = (4, 2)
"""Texels that a copying thread has in flight, across and down."""

TAPS = [(x * 0.8125 + y * 0.125, y * 0.6875 + x * 0.0625) for y in range(4) for x in range(4)]
"""Offsets in texels. Sixteenths, as hardware need not filter any finer."""


def _copy(source: uwgpu.Input | Texture, n: int, workgroup: tuple[int, int]) -> Workload:
    target = Texture("rgba8uint", n, n)
    shader = wgsl(
        "texture_copy.wgsl",
        workgroup=workgroup,
        block=BLOCK,
        packed=isinstance(source, uwgpu.Input),
    )
    grid = ceil_div(n, workgroup[0] * BLOCK[0]), ceil_div(n, workgroup[1] * BLOCK[1])
    return Workload(
        Dispatch(shader, [source, target], grid),
        amount=8 * n * n,
        check=Expect(target, lambda initial, i: initial(source, i)),
    )


@uwgpu.benchmark(unit="B/s", group="memory", axes=COPY_AXES, counts=COPY_COUNTS, plots=[BY_SHAPE])
def buffer_to_texture(device: Capabilities, n: int, workgroup: tuple[int, int]) -> Workload:
    """Packed u32 from a buffer into an rgba8uint storage texture."""
    return _copy(uwgpu.Input(uwgpu.Random("u8", (n, n, 4))), n, workgroup)


@uwgpu.benchmark(unit="B/s", group="memory", axes=COPY_AXES, counts=COPY_COUNTS, plots=[BY_SHAPE])
def texture_to_texture(device: Capabilities, n: int, workgroup: tuple[int, int]) -> Workload:
    """One rgba8uint texture into another."""
    return _copy(Texture("rgba8uint", n, n, uwgpu.Random("u8", (n, n, 4))), n, workgroup)


@uwgpu.benchmark(
    unit="element/s",
    group="memory",
    axes={
        "n": uwgpu.Count(uwgpu.Auto(64, 8192), help="side of the texture"),
        "variant": uwgpu.Choice("hardware", "manual", sweep=["hardware", "manual"]),
        "workgroup": uwgpu.Workgroup((16, 16), sweep=[(8, 8), (16, 16), (32, 8), (64, 1)]),
    },
    counts=f"Bilinear rgba8unorm samples: {len(TAPS)} a pixel.",
    plots=[uwgpu.Plot(title="By workgroup shape", x="workgroup", series="variant", mark="bar")],
)
def texture_sample(
    device: Capabilities, n: int, variant: str, workgroup: tuple[int, int]
) -> Workload:
    """Bilinear sampling of a neighbourhood: by the texture unit, or by hand from four loads."""
    image = Texture("rgba8unorm", n, n, uwgpu.Random("u8", (n, n, 4)))
    sums = uwgpu.Output("f32", (n, n))

    def reference(initial: Initial, i: Array) -> Array:
        # Every tap is linear in the 5x5 texels at and after the pixel.
        near = np.arange(5)
        weights = sum(
            np.outer(np.maximum(1 - abs(near - y), 0), np.maximum(1 - abs(near - x), 0))
            for x, y in TAPS
        )
        rows, columns = (np.minimum(at[:, None] + near, n - 1) for at in divmod(i, n))
        texels = (rows[:, :, None] * n + columns[:, None, :])[..., None] * 4 + np.arange(4)
        total: Array = (initial(image, texels).sum(axis=3) * weights).sum(axis=(1, 2)) / 255
        return total

    shader = wgsl("texture_sample.wgsl", workgroup=workgroup, taps=TAPS, variant=variant)
    grid = ceil_div(n, workgroup[0]), ceil_div(n, workgroup[1])
    # A filter may work in 8 bits: a step and a half of error for each channel of each tap.
    tolerance = 4 * len(TAPS) * 1.5 / 255
    return Workload(
        Dispatch(shader, [image, sums, uwgpu.Sampler()], grid),
        amount=len(TAPS) * n * n,
        check=Expect(
            sums, reference, rtol=0, atol=tolerance, sample=partial(uwgpu.spread, n * n, 64, 32)
        ),
    )
