"""A matrix product with a few thousand tilings, on which the tuner is measured."""

import uwgpu
from uwgpu_microbenchmarks.algorithms.tiling import Product

wgsl = uwgpu.Shaders(__file__)

SPACE = {
    "across": [8, 16, 32],
    "down": [4, 8, 16, 32],
    "rows": [2, 4, 8, 16],
    "columns": [2, 4, 8, 16],
    "depth": [8, 16, 32],
    "vector": [1, 2, 4],
    "unroll": [2, 8],
    "prefetch": [False, True],
}
DEFAULT = {"across": 16, "down": 16, "rows": 4, "columns": 4}


def is_valid(across, down, rows, columns, depth, vector):
    """Whether a tiling fits the registers, and 32 KiB of workgroup memory."""
    threads, loaded = across * down, (down * rows + across * columns) * depth
    return (
        64 <= threads <= 512
        and 8 <= rows * columns <= 128
        and threads * rows * columns <= 32768
        and vector <= min(rows, columns)
        and 4 * (loaded + vector * depth) <= 32768
        and loaded <= 24 * threads
    )


def _axis(name, values):
    if name == "prefetch":
        return values
    return uwgpu.Count(DEFAULT.get(name, values[0]), sweep=values)


@uwgpu.benchmark(
    unit="FLOP/s",
    axes={"n": 2048, **{name: _axis(name, values) for name, values in SPACE.items()}},
    constraint=is_valid,
    tune=list(SPACE),
)
def matmul_tilings(device, n, **tiling):
    """C = A × B in f32, by `across` by `down` threads that each make `rows` by `columns`."""
    tile = tiling["across"] * tiling["columns"], tiling["down"] * tiling["rows"]
    if any(n % side for side in (*tile, tiling["depth"])):
        raise uwgpu.Skip("n is no multiple of the tile")
    return Product("f32", n).workload(wgsl("tuning_matmul.wgsl", n=n, **tiling), tile)
