"""Access that does not coalesce: random and strided words."""

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload, ceil_div, fold

from ..common import SIZE
from ..permutation import KEYS, index_bits, shuffled

wgsl = uwgpu.Shaders(__file__)

LOADS = 16
BY_STRIDE = uwgpu.Plot(title="Useful bandwidth by stride", x="stride", log_x=True, log_y=True)


def _axes(stride: int) -> dict[str, uwgpu.Axis]:
    strides = uwgpu.powers_of_two(1, 64)
    return {
        "size": SIZE,
        "stride": uwgpu.Count(
            stride, sweep=strides, maximum=2**20, help="words between those used"
        ),
        "workgroup": uwgpu.Workgroup(256),
    }


def _shuffle(size: int, stride: int, workgroup: int, scatter: bool) -> Workload:
    count = ceil_div(size // 4, stride)
    source = uwgpu.Input(uwgpu.Random("u32", count if scatter else size // 4))
    target = uwgpu.Output("u32", size // 4 if scatter else count)
    # The keys in reverse give the inverse permutation, so both kernels have the same reference.
    keys = [f"{key}u" for key in (KEYS[::-1] if scatter else KEYS)]
    shape = {"count": count, "stride": stride, "bits": index_bits(count)}
    shader = wgsl(
        "shuffle.wgsl", workgroup=workgroup, scatter=scatter, keys=keys, scramble=uwgpu.SCRAMBLE
    )
    read_step, write_step = (1, stride) if scatter else (stride, 1)
    return Workload(
        Dispatch(shader, [source, target, shape], fold(ceil_div(count, workgroup))),
        amount=8 * count,
        check=Expect(
            target,
            lambda initial, i: initial(source, shuffled(i // write_step, count) * read_step),
            at=range(0, target.count, write_step) if write_step > 1 else None,
            sample=lambda seed: uwgpu.spread(count, 32, 32, seed) * write_step,
        ),
    )


@uwgpu.benchmark(
    unit="B/s",
    group="memory",
    axes=_axes(1),
    counts="Useful bytes: a word read and a word written for each access.",
    plots=[BY_STRIDE],
)
def gather(device: Capabilities, size: int, stride: int, workgroup: int) -> Workload:
    """Reads every `stride`-th word in random order, and writes them in sequence."""
    return _shuffle(size, stride, workgroup, scatter=False)


@uwgpu.benchmark(
    unit="B/s",
    group="memory",
    axes=_axes(1),
    counts="Useful bytes: a word read and a word written for each access.",
    plots=[BY_STRIDE],
)
def scatter(device: Capabilities, size: int, stride: int, workgroup: int) -> Workload:
    """Reads words in sequence, and writes them to every `stride`-th word in random order."""
    return _shuffle(size, stride, workgroup, scatter=True)


@uwgpu.benchmark(
    unit="B/s",
    group="memory",
    axes=_axes(8),
    counts="Useful bytes: 4 for each word read, whatever else its cache line brings.",
    plots=[BY_STRIDE],
)
def strided_read(device: Capabilities, size: int, stride: int, workgroup: int) -> Workload:
    """Neighbouring threads read words `stride` apart, and each adds up a few."""
    count = ceil_div(size // 4, stride)
    source = uwgpu.Input(uwgpu.Random("u32", size // 4))
    sums = uwgpu.Output("u32", ceil_div(count, LOADS))

    def reference(initial: Initial, i: Array) -> Array:
        first, total = i * stride, np.zeros(len(i), np.uint32)
        for load in range(LOADS):
            # The indices are sorted, so those that have this load come first.
            have_it = np.searchsorted(i, count - load * sums.count)
            total[:have_it] += initial(source, first[:have_it] + load * sums.count * stride)
        return total

    shader = wgsl("strided.wgsl", workgroup=workgroup, loads=LOADS)
    shape = {"count": count, "stride": stride}
    return Workload(
        Dispatch(shader, [source, sums, shape], fold(ceil_div(sums.count, workgroup))),
        amount=4 * count,
        check=Expect(sums, reference),
    )
