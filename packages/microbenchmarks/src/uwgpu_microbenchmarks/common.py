"""What benchmarks of several groups declare in the same way."""

import numpy as np

import uwgpu

WORKGROUP = uwgpu.Workgroup(256, sweep=uwgpu.powers_of_two(8, 256))
BY_WORKGROUP = uwgpu.Plot(title="By workgroup size", x="workgroup", log_x=True)

SHAPES = [
    (x, threads // x)
    for threads in uwgpu.powers_of_two(32, 256)
    for x in (1, 4, 8, 16, 32, 64, 256)
    if x <= threads
]
"""2-D workgroups of 32 to 256 threads."""
BY_SHAPE = uwgpu.Plot(title="By workgroup shape", x="workgroup", mark="bar")

SIZE = uwgpu.Size(uwgpu.Auto(256 * uwgpu.KiB, uwgpu.GiB), help="bytes in each buffer")


ROW_WORKGROUP = uwgpu.Workgroup(
    "auto", sweep=uwgpu.powers_of_two(32, 256), help="threads on a row; auto suits its length"
)


def threads_for(loads: int, each: int, least: int = 32, most: int = 256) -> int:
    """The power of two of threads, within the bounds, that share loads at about `each` a thread."""
    return min(max(1 << (uwgpu.ceil_div(loads, each) - 1).bit_length(), least), most)


def rows_of(initial: uwgpu.Initial, matrix: uwgpu.Input, rows: uwgpu.Array) -> uwgpu.Array:
    """Some whole rows of an input."""
    return initial(matrix, rows[:, None] * matrix.shape[1] + np.arange(matrix.shape[1]))


def wants_short_shaders(device: uwgpu.Capabilities) -> bool:
    """A quick run on a software adapter would spend most of its time compiling unrolled code."""
    return device.quick and device.software


def limit_trips(device: uwgpu.Capabilities, trips: int) -> None:
    """Skips a loop that Mesa's software drivers would cut short without a word."""
    if device.software and trips >= 65535:
        raise uwgpu.Skip(f"needs a loop of {trips:,} trips; software drivers stop at 65,535")
