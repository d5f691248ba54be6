"""`select` against `if`."""

from functools import partial

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload

from ..architecture.common import launch, loop_axes

wgsl = uwgpu.Shaders(__file__)

CHOICES = 8
"""Choices in one trip."""
A, B = 0x9B05688D, 0x510E527E
TECHNIQUES = ("select", "if")
CONDITIONS = ("uniform", "divergent")


@uwgpu.benchmark(
    unit="OP/s",
    group="techniques",
    axes={
        "technique": uwgpu.Choice(*TECHNIQUES, sweep=TECHNIQUES),
        "condition": uwgpu.Choice(
            *CONDITIONS, sweep=CONDITIONS, help="whether a workgroup's threads agree"
        ),
        "work": uwgpu.Count(4, sweep=(1, 4, 16), quick=(4,), maximum=64, help="steps in each arm"),
        **loop_axes(trips=32, threads=2**22),
    },
    counts="3 for each step of the chosen arm: a u32 multiply-add and a xor.",
    plots=[
        uwgpu.Plot(
            title="Useful work by the length of an arm",
            x="work",
            series="technique",
            facet="condition",
            log_x=True,
        )
    ],
    curve=True,
)
def select_or_if(
    device: Capabilities,
    technique: str,
    condition: str,
    work: int,
    iterations: int,
    threads: int,
    workgroup: int,
) -> Workload:
    """A chain of random choices between two arms of equal cost.

    `select` works out both arms. `if` may skip one, where a subgroup's threads agree. A compiler
    is free to turn either into the other, and equal rates show that it has.
    """
    threads, grid = launch(threads, workgroup)
    values = uwgpu.Output("u32", threads)
    run = workgroup if condition == "uniform" else 1

    def expected(_: Initial, index: Array) -> Array:
        ids: Array = index.astype(np.uint32)
        x = ids
        for trip in range(iterations):
            conditions = uwgpu.scramble(ids // run, trip)
            for bit in range(CHOICES):
                first = second = x
                for _step in range(work):
                    first = (first ^ B) * A + B
                    second = (second * A + A) ^ A
                x = np.where(conditions >> bit & 1, first, second)
        return x

    shader = wgsl(
        "choices.wgsl",
        technique=technique,
        work=work,
        choices=CHOICES,
        workgroup=workgroup,
        scramble=uwgpu.SCRAMBLE,
    )
    return Workload(
        Dispatch(shader, [values, {"trips": iterations, "run": run, "a": A, "b": B}], grid),
        amount=3 * threads * iterations * CHOICES * work,
        check=Expect(values, expected, sample=partial(uwgpu.spread, threads, 16, 32)),
        cold=False,
    )
