"""The f16 matrix product."""

import uwgpu
from uwgpu import Capabilities, Workload

from ..algorithms.tiling import Product, Tiling
from ..common import BY_SHAPE

TILINGS = [
    Tiling(128, 256, 32, (8, 16), suits=4096),
    Tiling(64, 128, 16, (8, 16), suits=3072),
    Tiling(64, 64, 32, (4, 8)),
]


@uwgpu.benchmark(
    unit="FLOP/s",
    group="ml",
    axes={
        "n": uwgpu.Count(uwgpu.Auto(128, 4096), maximum=16384, help="side of the matrices"),
        "workgroup": uwgpu.Workgroup("auto", sweep=[t.workgroup for t in TILINGS], dimensions=2),
    },
    features=["shader-f16"],
    counts="A multiply-add for each term: 2n³.",
    plots=[BY_SHAPE],
)
def matmul_f16(device: Capabilities, n: int, workgroup: tuple[int, int] | None) -> list[Workload]:
    """C = A × B for square f16 matrices, summed in f16, with the kernel of `matmul`.

    It runs on the ordinary arithmetic units: standard WebGPU does not reach matrix units.
    """
    return Product("f16", n).candidates(device, TILINGS, workgroup)
