"""The rate of the matrix units alone, with every operand in registers."""

from functools import partial

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload
from uwgpu.capabilities import SUBGROUP_MATRIX
from uwgpu_api_types import Unit

from .units import GROUP, SIZES, Factors, choose_shape, wgsl

DOWN, ACROSS = 4, 2
"""A subgroup multiplies each of four left matrices by each of two right ones."""
UNROLL = 4
CLASSES = 7
"""Subgroups take turns at this many sets of left matrices, so neighbours differ."""
MOST_TRIPS = 512
"""The f32 sums of so many trips stay below 2^24 sixty-fourths, and so exact."""


def _peak(
    component: str, device: Capabilities, groups: int, iterations: int, tasks: int
) -> Workload:
    shape, subgroup_size = choose_shape(device, component)
    lefts = uwgpu.Input(Factors(component, (CLASSES * DOWN * shape.m, shape.k), shape.k))
    rights = uwgpu.Input(Factors(component, (ACROSS * shape.n, shape.k), shape.k))
    sums = uwgpu.Output(shape.result, (groups * tasks, DOWN, ACROSS, shape.m, shape.n))
    steps = iterations * UNROLL

    def reference(initial: Initial, index: Array) -> Array:
        left = initial(lefts).astype(np.float64).reshape(CLASSES, DOWN, shape.m, shape.k)
        right = initial(rights).astype(np.float64).reshape(ACROSS, shape.n, shape.k)
        products = np.einsum("cdmk,ank->cdamn", left, right).ravel()
        totals: Array = (steps * products).astype(sums.dtype)[index % products.size]
        return totals

    shader = wgsl(
        "peak.wgsl",
        shape=shape,
        subgroup_size=subgroup_size,
        row_words=shape.k * SIZES[component] // 4,
        tasks=tasks,
        down=DOWN,
        across=ACROSS,
        unroll=UNROLL,
        classes=CLASSES,
    )
    sample = partial(uwgpu.spread, sums.count, 256, 64)
    return Workload(
        Dispatch(shader, [lefts, rights, sums, iterations], groups),
        amount=2 * sums.count * shape.k * steps,
        check=Expect(sums, reference, rtol=0, sample=sample),
        resolved={"shape": f"{shape.m}x{shape.n}x{shape.k}"},
        cold=False,
    )


def _register(component: str, unit: Unit, description: str) -> None:
    uwgpu.benchmark(
        f"flops-{component}-matrix",
        unit=unit,
        group=GROUP,
        description=description,
        counts="2 for each term of each matrix product.",
        axes={
            "iterations": uwgpu.Count(
                uwgpu.Auto(1, MOST_TRIPS), maximum=MOST_TRIPS, help="trips of the loop"
            ),
            "groups": uwgpu.Count(uwgpu.Auto(1, 2**14), maximum=65535, help="workgroups"),
            "tasks": uwgpu.Count(
                4, sweep=(1, 2, 4, 8), maximum=32, help="subgroups in a workgroup"
            ),
        },
        features=[SUBGROUP_MATRIX],
        plots=[uwgpu.Plot(title="Rate by subgroups in a workgroup", x="tasks", log_x=True)],
        in_default_suite=False,
    )(lambda device, **point: _peak(component, device, **point))


_register("f16", "FLOP/s", "Products of f16 subgroup matrices in registers, summed in f32.")
_register("i8", "OP/s", "Products of i8 subgroup matrices in registers, summed in i32.")
