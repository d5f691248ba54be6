"""Prefix sums, minima and maxima. In the shaders, "sum" stands for any of the three."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload, ceil_div, fold
from uwgpu.workload.resources import Buffer

from ..common import BY_WORKGROUP, wants_short_shaders
from .reduction import tile_sums
from .sequences import OPERATIONS, Increments, Records, identity

wgsl = uwgpu.Shaders(__file__)

LOADS = 13
"""vec4 that a thread holds in registers. An odd number keeps a walk off one memory bank, and
with more, a Hopper card's registers hold only two workgroups of 256 in the place of three."""
POLLS = 64
"""Looks at an earlier tile's sum before a workgroup gives up and adds that tile up itself."""
LEADS = (32, 0)
"""How many tiles ahead `fast` sums. A lead is a gain only where the cache holds that many."""

KINDS = ("exclusive", "inclusive")
ELEMENTS = uwgpu.Count(uwgpu.Auto(2**16, 2**28), help="elements")
WORKGROUP = uwgpu.Workgroup(256, sweep=uwgpu.powers_of_two(32, 256))


@dataclass(frozen=True)
class Scanner:
    """Makes the dispatches of one kind of scan, on buffers that are padded to whole vec4."""

    device: Capabilities
    scalar: str
    workgroup: int
    operation: str = "sum"
    exclusive: bool = False

    def single_pass(self, source: Buffer, target: Buffer, lead: int) -> Dispatch:
        tiles = self._tiles(source)
        board, tickets = uwgpu.Scratch("u32", 2 * tiles), uwgpu.Scratch("u32", 1)
        return self._dispatch("look-back", [source, target, board, tickets], tiles, "scan", lead)

    def reduce_then_scan(self, source: Buffer, target: Buffer) -> list[Dispatch]:
        tiles = self._tiles(source)
        if tiles == 1:
            return [self._dispatch("zero", [source, target], 1, "scan of the sums")]
        sums, totals = (uwgpu.Scratch(self.scalar, tiles, pad=4) for _ in range(2))
        given = self.scalar, self.workgroup, self._loads, self.operation
        return [
            tile_sums(self.device, source, sums, *given),
            *replace(self, exclusive=False).reduce_then_scan(sums, totals),
            self._dispatch("totals", [source, target, totals], tiles, "scan of the tiles"),
        ]

    @property
    def _loads(self) -> int:
        return 3 if wants_short_shaders(self.device) else LOADS

    def _tiles(self, source: Buffer) -> int:
        return ceil_div(source.count, 4 * self._loads * self.workgroup)

    def _dispatch(
        self, start: str, bindings: list[Buffer], tiles: int, label: str, lead: int = 0
    ) -> Dispatch:
        """`start` says where a tile learns the total of those before it."""
        shader = wgsl(
            "scan.wgsl",
            workgroup=self.workgroup,
            loads=self._loads,
            polls=POLLS,
            scalar=self.scalar,
            operation=self.operation,
            exclusive=self.exclusive,
            start=start,
            lead=lead,
            subgroups="subgroups" in self.device.features,
        )
        grid = fold(tiles + lead)
        return Dispatch(shader, bindings, grid, label=label, zero_workgroup_memory=False)


def _sklansky(source: Buffer, target: Buffer, scalar: str, workgroup: int) -> list[Dispatch]:
    n, shader = source.count, wgsl("sklansky.wgsl", workgroup=workgroup, scalar=scalar)
    grid = fold(ceil_div(ceil_div(n, 2), workgroup))
    return [
        Dispatch(shader, [source, target, {"n": n, "span": 1 << level}], grid)
        for level in range(max((n - 1).bit_length(), 1))
    ]


def _workloads(scanner: Scanner, n: int, variant: str) -> list[Workload]:
    dtype, operation = scanner.scalar, scanner.operation
    data = Increments(dtype, n) if operation == "sum" else Records(dtype, n, operation)
    source, target = uwgpu.Input(data, pad=4), uwgpu.Output(dtype, n, pad=4)

    def expected(initial: Initial, i: Array) -> Array:
        if not scanner.exclusive:
            return data.running(i, initial.key(source))
        before = data.running(np.maximum(i - 1, 0), initial.key(source))
        before[i == 0] = identity(operation, dtype)
        return before

    workload = partial(
        Workload, amount=n, check=Expect(target, expected, rtol=0), flop=n, bytes=8 * n
    )
    if variant == "sklansky":
        return [workload(_sklansky(source, target, dtype, scanner.workgroup))]
    if variant == "reduce-then-scan":
        return [workload(scanner.reduce_then_scan(source, target))]
    return [
        workload(scanner.single_pass(source, target, lead), resolved={"lead": lead})
        for lead in LEADS
    ]


@uwgpu.benchmark(
    unit="element/s",
    group="algorithms",
    axes={
        "n": ELEMENTS,
        "dtype": uwgpu.Choice("u32", "f32"),
        "variant": uwgpu.Choice("fast", "reduce-then-scan", "sklansky"),
        "workgroup": WORKGROUP,
    },
    counts="The elements: n.",
    plots=[BY_WORKGROUP],
)
def scan(device: Capabilities, n: int, dtype: str, variant: str, workgroup: int) -> list[Workload]:
    """An inclusive prefix sum, out of place.

    `fast` makes one pass: a tile learns its starting total by looking back at the sums of
    earlier tiles, and adds up a late one itself rather than wait without bound.
    `reduce-then-scan` makes two passes over the input, and `sklansky` log n. `scan-ops` has
    exclusive scans, minima and maxima.
    """
    return _workloads(Scanner(device, dtype, workgroup), n, variant)


@uwgpu.benchmark(
    unit="element/s",
    group="algorithms",
    axes={
        "n": ELEMENTS,
        "operation": uwgpu.Choice(*OPERATIONS, sweep=OPERATIONS),
        "kind": uwgpu.Choice(*KINDS, sweep=KINDS, help="whether an element's own value counts"),
        "dtype": uwgpu.Choice("u32", "f32"),
        "variant": uwgpu.Choice("fast", "reduce-then-scan"),
        "workgroup": uwgpu.Workgroup(256),
    },
    counts="The elements: n.",
    plots=[uwgpu.Plot(title="By operation", x="operation", series="kind", mark="bar")],
    in_default_suite=False,
)
def scan_ops(
    device: Capabilities,
    n: int,
    operation: str,
    kind: str,
    dtype: str,
    variant: str,
    workgroup: int,
) -> list[Workload]:
    """Exclusive and inclusive scans of sums, minima and maxima, by the kernels of `scan`.

    An exclusive minimum starts from the type's largest finite value, and a maximum from its least.
    """
    scanner = Scanner(device, dtype, workgroup, operation, exclusive=kind == "exclusive")
    return _workloads(scanner, n, variant)
