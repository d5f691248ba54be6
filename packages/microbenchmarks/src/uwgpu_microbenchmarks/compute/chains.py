"""Turns a row of the table into a benchmark."""

from functools import lru_cache, partial

import numpy as np

import uwgpu
from uwgpu import Capabilities, Dispatch, Expect, Workload, ceil_div, fold

from ..common import wants_short_shaders
from .reference import CLASSES, expected, seeds
from .row import Row, fitted

wgsl = uwgpu.Shaders(__file__)

# Many short workgroups keep the last, partly filled wave a small share of the time.
THREADS = uwgpu.Count(uwgpu.Auto(1024, 2**22), maximum=2**31, help="threads in the dispatch")
# lavapipe ends any loop after 65,535 trips.
ITERATIONS = uwgpu.Count(uwgpu.Auto(4, 2**15), maximum=2**32 - 1, help="trips of the loop")
WORKGROUP = uwgpu.Workgroup(128, sweep=uwgpu.powers_of_two(8, 256))
BY_WORKGROUP = uwgpu.Plot(
    title="Rate by workgroup size", x="workgroup", series="chains", log_x=True
)


@lru_cache(maxsize=64)
def _shader(row: Row, chains: int, workgroup: int) -> str:
    """Kept, as a row is built a dozen times while its sizes grow."""
    return wgsl("chains.wgsl", row=row, chains=chains, workgroup=workgroup, classes=CLASSES)


def workload(row: Row, threads: int, iterations: int, chains: int, workgroup: int) -> Workload:
    """Sizes are operands, so one pipeline serves them all."""
    given = {"threads": threads, "trips": iterations, "one": 1, "zero": 0}
    operands = {name: value for name, (_, value) in row.operands.items()}
    trips_done = uwgpu.Output("u32", threads)
    totals = uwgpu.Output(row.total_scalar, threads)
    ends = uwgpu.Output(row.scalar, (min(threads, CLASSES), chains, row.lanes))
    shader = _shader(row, chains, workgroup)
    bindings = [given | operands, seeds(row, chains), trips_done, totals, ends]

    values, rtol = expected(row, chains)
    sums = values.sum(axis=(1, 2), dtype=values.dtype)
    # Inexact values all have one sign, so each addition costs their sum one rounding at most.
    summing = chains * row.lanes * float(np.finfo(totals.dtype).eps) if rtol else 0
    return Workload(
        Dispatch(shader, bindings, fold(ceil_div(threads, workgroup))),
        amount=threads * iterations * chains * row.operations_a_trip,
        check=[
            Expect(trips_done, iterations),
            Expect(ends, values[:threads], rtol=rtol, atol=0),
            Expect(
                totals,
                lambda _, i: sums[i % CLASSES],
                rtol=rtol + 2 * summing,
                atol=0,
                sample=partial(uwgpu.spread, threads, 256, 64),
            ),
        ],
        resolved={"steps": row.unroll},
        cold=False,
    )


def register(row: Row) -> None:
    def build(device: Capabilities, **point: int) -> Workload:
        brief = wants_short_shaders(device)
        emulated = uwgpu.PACKED_DOT_PRODUCT in row.features and "dot4I8Packed" in device.emulated
        return workload(fitted(row, point["chains"], brief, emulated), **point)

    chains = uwgpu.Count(row.chains, maximum=64, help="independent chains in a thread")
    reseeding = (
        "The multiply-add that re-seeds each lane before a trip counts 2."
        if row.multiply_add
        else "Re-seeding before a trip is not counted."
    )
    uwgpu.benchmark(
        row.name,
        unit=row.unit,
        group="compute",
        description=row.description,
        counts=f"{row.counts} A trip is `steps` steps of each chain, {row.unroll} by default. "
        f"{reseeding}",
        axes={
            "threads": THREADS,
            "iterations": ITERATIONS,
            "chains": chains,
            "workgroup": WORKGROUP,
        },
        features=row.features,
        plots=[BY_WORKGROUP],
        in_default_suite=row.in_default_suite,
    )(build)
