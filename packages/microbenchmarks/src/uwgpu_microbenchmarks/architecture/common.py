"""What the probes share: their templates, and the axes that size a loop over many threads."""

import numpy as np

import uwgpu
from uwgpu import Array, Auto, Count, ceil_div

wgsl = uwgpu.Shaders(__file__)

GROUP = "architecture"
MAX_TRIPS = 2**15
"""lavapipe ends a shader's loops after 65,535 trips."""


def iterations(start: int, limit: int) -> Count:
    return Count(Auto(start, limit), maximum=MAX_TRIPS, help="loop trips")


def loop_axes(trips: int, threads: int) -> dict[str, uwgpu.Axis]:
    """Trips grow first, until a thread's set-up is negligible; then threads fill the device."""
    return {
        "iterations": iterations(2, trips),
        "threads": Count(Auto(1024, threads), maximum=2**28, help="rounded up to whole workgroups"),
        "workgroup": uwgpu.Workgroup(256),
    }


def launch(threads: int, workgroup: int) -> tuple[int, tuple[int, int]]:
    """The threads in whole workgroups, and their grid."""
    groups = ceil_div(threads, workgroup)
    return groups * workgroup, uwgpu.fold(groups)


def ramp_sum(first: Array, step: Array, terms: int) -> Array:
    """`first + (first + step) + ...` for this many terms, wrapping as u32 does."""
    total: Array = first * np.uint32(terms) + step * np.uint32(terms * (terms - 1) // 2 % 2**32)
    return total
