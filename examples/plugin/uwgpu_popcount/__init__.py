"""Importing this module registers its benchmark. The entry point has µwgpu import it."""

import numpy as np

import uwgpu

wgsl = uwgpu.Shaders(__file__)


@uwgpu.benchmark(
    unit="element/s",
    group="bits",
    axes={"n": uwgpu.Auto(2**16, 2**26), "workgroup": [256, 64]},
    counts="The words whose bits are counted.",
    in_default_suite=False,
)
def popcount(device, n, workgroup):
    """The number of set bits in each word of an array."""
    words = uwgpu.Input(uwgpu.Random("u32", n))
    counts = uwgpu.Output("u32", n)
    grid = uwgpu.fold(uwgpu.ceil_div(n, workgroup))
    return uwgpu.Workload(
        uwgpu.Dispatch(wgsl("popcount.wgsl", workgroup=workgroup), [words, counts], grid),
        amount=n,
        check=uwgpu.Expect(counts, lambda initial, i: np.bitwise_count(initial(words, i))),
    )
