"""Counting values into bins, by atomics."""

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Workload, ceil_div, fold

from ..permutation import Shuffled, index_bits

wgsl = uwgpu.Shaders(__file__)

LOADS = 4
"""vec4 loads that a thread has in flight."""
TRIPS = 8
"""The most times that a thread does so. A large tile has few counts to add to the buffer."""
ENOUGH_WORKGROUPS = 2048
"""Tiles grow only once there are this many, which fill any device."""
DATA = ("uniform", "skewed")


class Binned(Shuffled):
    """Random words whose remainders by `bins` have known counts.

    Runs of ranks share a random bin, and there are few enough runs for NumPy to count. The rest
    of a word is random too. In skewed data, three runs in four go to the middle bin.
    """

    def __init__(self, count: int, bins: int, skewed: bool) -> None:
        self._bins, self._skewed = bins, skewed
        # At least 2^16 runs, and 16 for each bin.
        self._run_bits = max(index_bits(count) - max(16, index_bits(16 * bins)), 0)
        of_rank = f"""let run = rank >> p.w;
        let is_crowded = {"run % 4u > 0u" if skewed else "false"};
        let bin = select(scramble(run, ~key) % p.z, p.z / 2u, is_crowded);
        return bin + p.z * (scramble(rank, key) % (0xFFFFFFFFu / p.z));"""
        super().__init__(count, of_rank, (bins, self._run_bits))

    def _bin_of(self, run: Array, key: int) -> Array:
        random = uwgpu.scramble(run, key ^ 0xFFFFFFFF) % self._bins
        return np.where(self._skewed & (run % 4 > 0), self._bins // 2, random).astype(np.uint32)

    def of_rank(self, rank: Array, key: int) -> Array:
        rest = uwgpu.scramble(rank, key) % (0xFFFFFFFF // self._bins)
        words: Array = self._bin_of(rank >> self._run_bits, key) + self._bins * rest
        return words

    def counts(self, key: int) -> Array:
        starts = np.arange(0, self.count, 2**self._run_bits, dtype=np.int64)
        # NumPy's own index type has 32 bits in a browser.
        bins = self._bin_of(starts >> self._run_bits, key).astype(np.intp)
        lengths = np.diff(starts, append=self.count)
        return np.bincount(bins, lengths, self._bins).astype(np.uint32)


@uwgpu.benchmark(
    unit="element/s",
    group="algorithms",
    axes={
        "n": uwgpu.Count(uwgpu.Auto(2**16, 2**28), maximum=2**31, help="u32 elements"),
        "bins": uwgpu.Count(256, sweep=(16, 256, 4096), quick=(256,), maximum=2**16),
        "data": uwgpu.Choice(*DATA, sweep=DATA, help="`skewed` has three quarters in one bin"),
        "variant": uwgpu.Choice("workgroup", "global", help="where the atomics are"),
        "workgroup": uwgpu.Workgroup(256),
    },
    counts="The elements: n. Clearing the counts is part of the time.",
    plots=[
        uwgpu.Plot(
            title="By number of bins",
            x="bins",
            series="data",
            facet="variant",
            log_x=True,
            log_y=True,
        )
    ],
)
def histogram(
    device: Capabilities, n: int, bins: int, data: str, variant: str, workgroup: int
) -> Workload:
    """Counts n random words into bins, by their remainders.

    `workgroup` counts each tile in workgroup memory, and then adds its counts to the buffer.
    `global` makes an atomic addition in the buffer for every element.
    """
    binned = Binned(n, bins, skewed=data == "skewed")
    words, counts = uwgpu.Input(binned, pad=4), uwgpu.Output("u32", bins)
    per_trip = 4 * LOADS * workgroup
    trips = TRIPS if n >= ENOUGH_WORKGROUPS * TRIPS * per_trip else 1
    shader = wgsl(
        "histogram.wgsl",
        workgroup=workgroup,
        bins=bins,
        loads=LOADS,
        trips=trips,
        local=variant == "workgroup",
    )
    grid = fold(ceil_div(n, trips * per_trip))
    count = Dispatch(shader, [words, counts, n], grid, zero_workgroup_memory=False)
    steps: list[uwgpu.Step] = [uwgpu.Clear(counts), count]
    check = Expect(counts, lambda initial, i: binned.counts(initial.key(words))[i])
    return Workload(steps, amount=n, check=check, bytes=4 * n)
