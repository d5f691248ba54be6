"""The f32 matrix product."""

import uwgpu
from uwgpu import Capabilities, Workload

from ..common import SHAPES
from .tiling import Product, Tiling, wgsl

TILINGS = [
    Tiling(128, 128, 32, (8, 8), suits=2048),
    Tiling(128, 256, 16, (8, 16), suits=4096),
    Tiling(64, 128, 16, (8, 8), suits=1536),
    Tiling(64, 64, 32, (4, 8), suits=768),
    Tiling(64, 64, 16, (4, 8), suits=768),
    Tiling(32, 32, 32, (4, 4)),
    Tiling(64, 64, 16, (4, 4)),
]


def _has_tiling(variant: str, workgroup: tuple[int, int] | None) -> bool:
    return variant == "naive" or workgroup in (None, *(tiling.workgroup for tiling in TILINGS))


@uwgpu.benchmark(
    unit="FLOP/s",
    group="algorithms",
    axes={
        "n": uwgpu.Count(uwgpu.Auto(128, 4096), help="side of the matrices"),
        "variant": uwgpu.Choice("tiled", "naive", sweep=["tiled", "naive"]),
        "workgroup": uwgpu.Workgroup("auto", sweep=SHAPES, dimensions=2),
    },
    constraint=_has_tiling,
    counts="A multiply-add for each term: 2n³.",
    plots=[uwgpu.Plot(title="By workgroup shape", x="workgroup", series="variant", mark="bar")],
)
def matmul(
    device: Capabilities, n: int, variant: str, workgroup: tuple[int, int] | None
) -> list[Workload]:
    """C = A × B for square f32 matrices.

    `tiled` passes tiles through workgroup memory and keeps a block of C in each thread's
    registers. It tries up to three tilings on the device, and `workgroup` narrows them to those of
    one shape. `naive` has a thread for each output, in workgroups of any shape.
    """
    product = Product("f32", n)
    if variant == "naive":
        x, y = workgroup or (16, 16)
        shader = wgsl("matmul_naive.wgsl", workgroup=(x, y))
        return [product.workload(shader, (x, y), workgroup=f"{x}x{y}")]
    return product.candidates(device, TILINGS, workgroup)
