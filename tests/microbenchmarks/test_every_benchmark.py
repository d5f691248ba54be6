"""Holds for every registered benchmark, so that a new one is covered unasked."""

import dataclasses
import math

import pytest

import uwgpu
from support import machine
from support.device import bench
from uwgpu.blocking import complete
from uwgpu.catalog.registry import is_built_in
from uwgpu.catalog.selection import select
from uwgpu.execution.linking import Program
from uwgpu.execution.verification import Verifier

BUILT_IN = {name: b for name, b in uwgpu.benchmarks().items() if is_built_in(b)}
F16 = {name for name in BUILT_IN if "f16" in name} - {"matvec-f16", "flops-f32-f16-convert"}
WIDE = {"flops-f64", "flops-i64"}
POINTS = [point for point in select(["all"], quick=True) if point.benchmark.name in BUILT_IN]


def needs_matrix_units(point):
    """wgpu cannot reach them, so test_matrix.py runs these on Dawn."""
    return point.benchmark.group == "matrix" or point.params.get("variant") == "matrix"


def kernel_of(point):
    """What tells one kernel from another, where the other axes only size it."""
    axes = ("variant", "dtype", "technique", "layout", "tile")
    return point.benchmark.name, *map(point.params.get, axes)


MATRIX = {point.benchmark.name for point in POINTS if needs_matrix_units(point)}
SKIPPED = {
    "lavapipe": MATRIX,
    "swiftshader": MATRIX | F16 | WIDE,
    "opengl": MATRIX | F16 | WIDE | {"subgroup-ops"},
}
VARIANTS = [
    *{kernel_of(point): point for point in POINTS if not needs_matrix_units(point)}.values(),
    *select(["reduction"], {"operation": ["min", "max"]}),
]


def label(point):
    chosen = [str(v) for k, v in point.params.items() if k in ("variant", "dtype", "operation")]
    return "-".join([point.benchmark.name, *chosen])


@pytest.mark.parametrize("name", machine.SOFTWARE_ADAPTERS)
def test_everything_is_ok_but_for_an_absent_feature(name):
    # One adapter is held to the specification's limits, which every kernel must fit.
    limits = "webgpu" if name == "swiftshader" else "device"
    adapter = machine.adapter_index(name)
    run = uwgpu.run("all", adapter=adapter, quick=True, samples=1, limits=limits, watchdog=60)
    results = [r for r in run.results if r.benchmark in BUILT_IN]
    skipped = [r for r in results if r.status == "skipped"]
    assert [(r.benchmark, r.message) for r in results if r.status not in ("ok", "skipped")] == []
    assert {r.benchmark for r in skipped} == SKIPPED[name]
    assert all(r.message.startswith("needs the feature ") for r in skipped)
    assert {r.benchmark for r in results} == set(BUILT_IN)


def half_of(workload):
    """The workload with half of its workgroups or bytes; failing that, half of its steps."""
    steps = Program(workload).steps
    halves = {step: halved(step) for step in steps}
    if all(half is step for step, half in halves.items()):
        return dataclasses.replace(workload, steps=steps[: len(steps) // 2] or [uwgpu.Wait()])
    return dataclasses.replace(workload, steps=[halves[step] for step in steps])


def halved(step):
    if isinstance(step, uwgpu.Upload):
        return dataclasses.replace(step, data=step.data[: len(step.data) // 2])
    if isinstance(step, uwgpu.Dispatch):
        grid = [step.grid] if isinstance(step.grid, int) else list(step.grid)
        if math.prod(grid) > 1:
            grid[grid.index(max(grid))] //= 2
            return dataclasses.replace(step, grid=grid)
    return step


async def verify(on, program, timed):
    """Checks `program`'s output after running only `timed` of its steps."""
    async with on.loaded(program) as loaded:
        program.steps = timed
        await loaded.prepare()
        await loaded.play(1)
        await Verifier(loaded).judge(loaded, 1)


@pytest.mark.parametrize("point", VARIANTS, ids=label)
def test_dropping_half_of_the_work_is_noticed(point):
    on = bench(machine.adapter_index("lavapipe"))
    for workload in point.benchmark.build(on.capabilities, point.benchmark.smallest(point.params)):
        whole, half = Program(workload).steps, half_of(workload).steps
        # Both sets of steps are loaded, so that the buffers exist even if no step is left.
        both = dataclasses.replace(workload, steps=[*whole, *half])
        complete(verify(on, Program(both), whole))
        with pytest.raises(uwgpu.Mismatch):
            complete(verify(on, Program(both), half))


@pytest.mark.parametrize("benchmark", BUILT_IN.values(), ids=BUILT_IN)
def test_it_describes_itself(benchmark):
    assert benchmark.summary
    assert benchmark.counts
    channels = {
        *benchmark.axes,
        "benchmark",
        "value",
        "cpu_value",
        "gpu_time",
        "cpu_time",
        "overhead",
        None,
    }
    for plot in benchmark.plots:
        assert {plot.x, plot.y, plot.series, plot.facet} <= channels
        assert {*plot.also, *plot.landmarks} <= set(BUILT_IN)
    assert all("${" not in shader for shader in benchmark.wgsl())


@pytest.mark.parametrize("point", VARIANTS, ids=label)
def test_it_spends_no_time_on_zeroing_workgroup_memory(point):
    on = bench(machine.adapter_index("lavapipe"))
    for workload in point.benchmark.build(on.capabilities, point.benchmark.smallest(point.params)):
        zeroing = [
            step
            for step in workload.step_list
            if isinstance(step, uwgpu.Dispatch) and step.zero_workgroup_memory
        ]
        assert not any("var<workgroup>" in step.wgsl for step in zeroing)
