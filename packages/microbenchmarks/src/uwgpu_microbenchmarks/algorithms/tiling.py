"""The tiled matrix product, for any scalar type and any size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload, ceil_div

wgsl = uwgpu.Shaders(__file__)


@dataclass(frozen=True)
class Tiling:
    """A workgroup makes `rows` by `columns` of C, `depth` terms at a time; a thread `each`."""

    rows: int
    columns: int
    depth: int
    each: tuple[int, int]
    suits: int = 0
    """The smallest n that gives enough workgroups of this tiling to fill a large card."""

    @property
    def workgroup(self) -> tuple[int, int]:
        return self.columns // self.each[1], self.rows // self.each[0]

    def __str__(self) -> str:
        return f"{self.rows}x{self.columns}x{self.depth}/{self.each[0]}x{self.each[1]}"


class Product:
    """C = A × B: the matrices and their check, which every kernel for them shares."""

    def __init__(self, scalar: str, n: int) -> None:
        self.scalar, self.n = scalar, n
        # In f16, only small whole numbers add up exactly enough for a check to mean much.
        exact = scalar == "f16"
        span = (-2, 3) if exact else (-1, 1)
        self.a, self.b = (
            uwgpu.Input(uwgpu.Random(scalar, (n, n), *span, whole=exact)) for _ in range(2)
        )
        self.c = uwgpu.Output(scalar, (n, n))
        self._tolerance = 0 if exact else 1e-6 * n
        self._kept_b: tuple[int, Array] | None = None

    def _reference(self, initial: Initial, index: Array) -> Array:
        n, terms = self.n, np.arange(self.n)
        (rows, row), (columns, column) = (
            np.unique(at, return_inverse=True) for at in divmod(index, n)
        )
        a = initial(self.a, rows[:, None] * n + terms)
        if len(columns) > n // 4:
            product: Array = (a @ self._whole_b(initial))[row, index % n]
        else:
            b = initial(self.b, terms * n + columns[:, None])
            product = np.einsum("rk,ck->rc", a, b)[row, column]
        return product

    def _whole_b(self, initial: Initial) -> Array:
        """Kept, as `--check all` asks for band after band of rows, and each needs all of B."""
        key = initial.key(self.b)
        if self._kept_b is None or self._kept_b[0] != key:
            self._kept_b = key, initial(self.b)
        return self._kept_b[1]

    def _sample(self, seed: int) -> Array:
        """All of a small product; otherwise where spread rows cross spread columns."""
        n = self.n
        lines = np.arange(n) if n <= 128 else uwgpu.spread(n, 16, 3, seed)
        index: Array = lines[:, None] * n + lines
        return index

    def workload(self, shader: str, tile: tuple[int, int], **resolved: str) -> Workload:
        """The workload of a kernel whose workgroups each make `tile` columns by rows."""
        n = self.n
        grid = ceil_div(n, tile[0]), ceil_div(n, tile[1])
        return Workload(
            Dispatch(shader, [self.a, self.b, self.c, n], grid, zero_workgroup_memory=False),
            amount=2 * n**3,
            check=Expect(
                self.c, self._reference, rtol=0, atol=self._tolerance, sample=self._sample
            ),
            resolved=resolved,
            flop=2 * n**3,
            bytes=3 * self.c.nbytes,
        )

    def candidates(
        self, device: Capabilities, tilings: Sequence[Tiling], workgroup: tuple[int, int] | None
    ) -> list[Workload]:
        """Up to three tilings that have this shape and fit the device, best guess first."""
        shaped = [tiling for tiling in tilings if workgroup in (None, tiling.workgroup)]
        if not shaped:
            shapes = dict.fromkeys("{}x{}".format(*tiling.workgroup) for tiling in tilings)
            raise uwgpu.Skip(f"no tiling has this workgroup; these do: {', '.join(shapes)}")
        room = device.limits["maxComputeWorkgroupStorageSize"]
        # A factor of A takes 4 bytes in either type, and a term has at most 16 of padding.
        size = self.c.dtype.itemsize
        fitting = [t for t in shaped if (4 * t.rows + size * t.columns + 16) * t.depth <= room]
        chosen = [t for t in fitting if t.suits <= self.n] or fitting[-1:] or shaped
        if "FXC" in device.compiler:
            # FXC takes many seconds over an unrolled tiling, and warns of the widest's registers.
            narrow = [t for t in chosen if t.each[0] * t.each[1] <= 64] or chosen
            return [self.tiled(tiling, unrolled=False) for tiling in narrow[:2]]
        return [self.tiled(tiling) for tiling in chosen[:3]]

    def tiled(self, tiling: Tiling, unrolled: bool = True) -> Workload:
        x, y = tiling.workgroup
        per_block = 16 // self.c.dtype.itemsize
        aligned = self.n % per_block == 0
        shader = wgsl(
            "matmul_tiled.wgsl",
            scalar=self.scalar,
            tiling=tiling,
            per_block=per_block,
            aligned=aligned,
            unrolled=unrolled,
            # As wide as leaves every thread some of A to load.
            a_lanes=min(4, tiling.rows // 4 * tiling.depth // (x * y)) if aligned else 1,
        )
        shape = (tiling.columns, tiling.rows)
        return self.workload(shader, shape, tiling=str(tiling), workgroup=f"{x}x{y}")
