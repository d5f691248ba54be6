"""Array of structs against struct of arrays."""

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload, ceil_div, fold

wgsl = uwgpu.Shaders(__file__)

WIDTH = 8
"""The words in a record."""
LAYOUTS = ("array-of-structs", "struct-of-arrays")


@uwgpu.benchmark(
    unit="B/s",
    group="techniques",
    axes={
        "layout": uwgpu.Choice(*LAYOUTS, sweep=LAYOUTS),
        "fields": uwgpu.Count(
            1, sweep=(1, 2, 4, 8), quick=(1, 8), maximum=WIDTH, help="words of a record in use"
        ),
        "n": uwgpu.Count(uwgpu.Auto(2**14, 2**25), help="records"),
        "workgroup": uwgpu.Workgroup(256),
    },
    counts="Useful bytes: 4 for each field that is read, and 4 for the sum.",
    plots=[uwgpu.Plot(title="Useful bandwidth by fields in use", x="fields", series="layout")],
    curve=True,
)
def struct_layout(
    device: Capabilities, layout: str, fields: int, n: int, workgroup: int
) -> Workload:
    """Each thread adds up the first few words of a record of eight.

    An array of structs brings the unused words along in its cache lines. A struct of arrays
    brings only what is used, in one stream for each field.
    """
    records, sums = uwgpu.Input(uwgpu.Random("u32", n * WIDTH)), uwgpu.Output("u32", n)
    record_step, field_step = (WIDTH, 1) if layout == "array-of-structs" else (1, n)

    def reference(initial: Initial, i: Array) -> Array:
        used = i[:, None] * record_step + np.arange(fields, dtype=np.int64) * field_step
        total: Array = initial(records, used).sum(axis=1, dtype=np.uint32)
        return total

    shader = wgsl("layouts.wgsl", layout=layout, width=WIDTH, fields=fields, workgroup=workgroup)
    return Workload(
        Dispatch(shader, [records, sums], fold(ceil_div(n, workgroup))),
        amount=4 * (fields + 1) * n,
        check=Expect(sums, reference),
    )
