"""A stable radix sort."""

import itertools
from typing import NamedTuple

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload, ceil_div, fold
from uwgpu.workload.resources import Buffer

from ..common import wants_short_shaders
from ..permutation import Shuffled
from .scan import Scanner

wgsl = uwgpu.Shaders(__file__)

DIGITS = 256
SHIFTS = (0, 8, 16, 24)
TIES, PERIOD = 3, 16
"""Of every 16 ranks, the first 3 have the same key."""


class Tiling(NamedTuple):
    workgroup: int
    held: int
    """Keys in a thread: a multiple of 4."""


TILINGS = (Tiling(256, 16), Tiling(128, 24))
"""The candidates. The last fits WebGPU's default 16 KiB of workgroup memory."""
WORKGROUPS = (16, 32, 64, 128, 256)


class Keys(Shuffled):
    """Keys spread evenly over all u32, or over the bit patterns from -1.7e38 to 1.7e38 of f32.

    Each rank has a stretch of that range, and its key is a random one from there. So a key
    rises with its rank, but for the ties, which share their stretches and one key.
    """

    def __init__(self, dtype: str, count: int) -> None:
        self._floats = dtype == "f32"
        self._lowest = 2**24 if self._floats else 0
        self._stretch = (2**32 - 1 - 2 * self._lowest) // (count + TIES - 1)
        as_float = "ordered ^ select(0xFFFFFFFFu, 0x80000000u, ordered >= 0x80000000u)"
        of_rank = f"""let is_tied = rank % {PERIOD}u < {TIES}u;
        let first = select(rank, rank - rank % {PERIOD}u, is_tied);
        let within = scramble(first, ~key) % (p.w * select(1u, {TIES}u, is_tied));
        let ordered = p.z + first * p.w + within;
        return {as_float if self._floats else "ordered"};"""
        super().__init__(count, of_rank, (self._lowest, self._stretch))

    def of_rank(self, rank: Array, key: int) -> Array:
        is_tied = rank % PERIOD < TIES
        first = np.where(is_tied, rank - rank % PERIOD, rank)
        width = np.where(is_tied, np.uint32(TIES), np.uint32(1)) * np.uint32(self._stretch)
        within = uwgpu.scramble(first, key ^ 0xFFFFFFFF) % width
        ordered: Array = (self._lowest + first * self._stretch + within).astype(np.uint32)
        if self._floats:
            return np.where(ordered >= 2**31, ordered ^ np.uint32(2**31), ~ordered)
        return ordered

    def origins(self, index: Array, key: int) -> Array:
        """Where the elements at these indices of the sorted array come from, if it is stable."""
        origins = self.places(index, key)
        within = index % PERIOD
        tied = within < TIES
        ranks = (index - within)[tied, None] + np.arange(TIES)
        places = self.places(np.minimum(ranks, self.count - 1), key)
        places[ranks >= self.count] = self.count
        origins[tied] = np.sort(places, axis=1)[np.arange(len(ranks)), within[tied]]
        return origins


def passes(
    device: Capabilities, dtype: str, tiling: Tiling, given: list[Buffer], sorted_: list[Buffer]
) -> list[Dispatch]:
    """The dispatches that sort `given`, which is the keys and perhaps the values."""
    n = given[0].count
    tiles = ceil_div(n, tiling.workgroup * tiling.held)
    settings = {**tiling._asdict(), "floats": dtype == "f32", "values": len(given) > 1}
    count, scatter = wgsl("sort_count.wgsl", **settings), wgsl("sort_scatter.wgsl", **settings)
    counts, starts = uwgpu.Scratch("u32", DIGITS * tiles), uwgpu.Scratch("u32", DIGITS * tiles)
    scan = Scanner(device, "u32", 256, exclusive=True).single_pass(counts, starts, lead=0)
    spare: list[Buffer] = [uwgpu.Scratch("u32", n, pad=4) for _ in given]

    def dispatch(shader: str, label: str, *bindings: object) -> Dispatch:
        return Dispatch(shader, bindings, fold(tiles), label=label, zero_workgroup_memory=False)

    steps = []
    stops = [given, spare, sorted_, spare, sorted_]
    for shift, (source, target) in zip(SHIFTS, itertools.pairwise(stops), strict=True):
        this_pass = {"n": n, "tiles": tiles, "shift": shift}
        moved = [source[0], starts, target[0], *source[1:], *target[1:]]
        steps += [
            dispatch(count, "count", this_pass, source[0], counts),
            scan,
            dispatch(scatter, "scatter", this_pass, *moved),
        ]
    return steps


@uwgpu.benchmark(
    unit="element/s",
    group="algorithms",
    axes={
        "n": uwgpu.Count(
            uwgpu.Auto(2**14, 2**26),
            sweep=uwgpu.powers_of_two(2**14, 2**24, 4),
            quick=(2**14, 2**16),
            maximum=2**30,
            help="keys",
        ),
        "dtype": uwgpu.Choice("u32", "f32", help="the type of the keys"),
        "variant": uwgpu.Choice("keys", "pairs", help="`pairs` moves a u32 value with each key"),
        "workgroup": uwgpu.Workgroup("auto", help="16 to 256, a power of two"),
    },
    counts="The keys: n.",
    plots=[uwgpu.Plot(title="By number of keys", x="n", series="variant", log_x=True)],
)
def sort(
    device: Capabilities, n: int, dtype: str, variant: str, workgroup: int | None
) -> list[Workload]:
    """A stable radix sort of random keys, out of place, a byte in each of four passes.

    A pass counts the digits of each tile, scans the counts, and moves the keys. The input is
    never changed, so every iteration sorts unsorted data. It is a shuffle of a known rising
    sequence with ties, which gives the one right key and value for every place in the output.
    """
    if workgroup and workgroup not in WORKGROUPS:
        raise uwgpu.Skip(f"the workgroup must be one of {', '.join(map(str, WORKGROUPS))}")
    data = Keys(dtype, n)
    keys, sorted_keys = uwgpu.Input(data, pad=4), uwgpu.Output("u32", n, pad=4)
    given: list[Buffer] = [keys]
    sorted_: list[Buffer] = [sorted_keys]
    checks = [Expect(sorted_keys, lambda initial, i: data.of_rank(i, initial.key(keys)))]
    if variant == "pairs":
        values, sorted_values = uwgpu.Input(uwgpu.Random("u32", n)), uwgpu.Output("u32", n)

        def moved_values(initial: Initial, i: Array) -> Array:
            return initial(values, data.origins(i, initial.key(keys)))

        given.append(values)
        sorted_.append(sorted_values)
        checks.append(Expect(sorted_values, moved_values))
    tilings = [Tiling(workgroup, 16)] if workgroup else list(TILINGS)
    if wants_short_shaders(device):
        tilings = [tiling._replace(held=4) for tiling in tilings]
    return [
        Workload(
            passes(device, dtype, tiling, given, sorted_),
            amount=n,
            check=checks,
            resolved=tiling._asdict(),
            bytes=8 * n * len(given),
        )
        for tiling in tilings
    ]
