"""Gather against scatter, by how far a word may move."""

from functools import partial

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, KiB, MiB, Workload, ceil_div, fold

from ..common import SIZE
from ..permutation import KEYS, shuffled

wgsl = uwgpu.Shaders(__file__)

TECHNIQUES = ("gather", "scatter")


@uwgpu.benchmark(
    unit="B/s",
    group="techniques",
    axes={
        "technique": uwgpu.Choice(*TECHNIQUES, sweep=TECHNIQUES),
        "window": uwgpu.Size(
            4 * KiB,
            sweep=uwgpu.powers_of_two(64, 64 * MiB, 16),
            quick=(64, 16 * KiB),
            grows=True,
            help="the bytes within which words are shuffled: a power of two",
        ),
        "size": SIZE,
        "workgroup": uwgpu.Workgroup(256),
    },
    counts="A word read and a word written for each word of the buffer.",
    plots=[uwgpu.Plot(title="By window", x="window", series="technique", log_x=True, log_y=True)],
    constraint=lambda window: window.bit_count() == 1,
    curve=True,
)
def gather_or_scatter(
    device: Capabilities, technique: str, window: int, size: int, workgroup: int
) -> Workload:
    """Shuffles the words within each window of a buffer, which is at least one window long.

    `gather` reads at random and writes in sequence, and `scatter` does the opposite, to the same
    effect. The curves fall where a window outgrows a cache line, and then each cache.
    """
    count, span = max(size, window) // 4, window // 4
    source, target = uwgpu.Input(uwgpu.Random("u32", count)), uwgpu.Output("u32", count)

    def reference(initial: Initial, i: Array) -> Array:
        within, is_whole = i % span, i < count - count % span
        origin = np.empty_like(i)
        origin[is_whole] = shuffled(within[is_whole], span)
        origin[~is_whole] = shuffled(within[~is_whole], count % span)
        return initial(source, i - within + origin)

    scatter = technique == "scatter"
    keys = [f"{key}u" for key in (KEYS[::-1] if scatter else KEYS)]
    shader = wgsl(
        "windows.wgsl", workgroup=workgroup, scatter=scatter, keys=keys, scramble=uwgpu.SCRAMBLE
    )
    return Workload(
        Dispatch(shader, [source, target, span], fold(ceil_div(count, workgroup))),
        amount=8 * count,
        check=Expect(target, reference, sample=partial(uwgpu.spread, count, 64, 64)),
    )
