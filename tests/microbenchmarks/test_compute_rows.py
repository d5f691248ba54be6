"""The register-only loops: right at any size, and never right with work missing."""

import dataclasses
import re

import numpy as np
import pytest

import uwgpu
from support import machine
from support.device import bench, iterate
from uwgpu.blocking import complete
from uwgpu.execution.admission import admit
from uwgpu.execution.linking import Program
from uwgpu.execution.verification import Verifier
from uwgpu_microbenchmarks.compute import reference
from uwgpu_microbenchmarks.compute.chains import workload
from uwgpu_microbenchmarks.compute.row import fitted
from uwgpu_microbenchmarks.compute.table import ROWS

each_row = pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
MOST_CHAINS = 64


@pytest.fixture(scope="module")
def lavapipe():
    """It has every feature that a row needs."""
    return machine.adapter_index("lavapipe")


def check(adapter, work, **changes):
    """Runs a workload with its dispatch changed, under the checks of the unchanged one."""

    async def run():
        changed = dataclasses.replace(work, steps=dataclasses.replace(work.steps, **changes))
        async with bench(adapter).loaded(Program(changed)) as loaded:
            await loaded.prepare()
            await loaded.play(1)
            await Verifier(loaded).judge(loaded, 1)

    complete(run())


def test_the_rows_are_the_compute_group():
    shapes = ["scalar", "vec4", "mat4", "matvec"]
    functions = ["div", "sqrt", "rsqrt", "pow", "log", "sincos"]
    flops = [f"{scalar}-{shape}" for scalar in ("f32", "f16", "i8") for shape in shapes]
    flops += [f"{scalar}-{function}" for scalar in ("f32", "f16") for function in functions]
    flops += [f"{pair}-convert" for pair in ("i32-f32", "f32-f16", "i32-f16")]
    flops += ["i8-dp4a", "i8-matvec-dp4a", "i32-div", "u32-packunpack", "f64", "i64"]
    flops += ["u8-dp4a", "f32-mul-add", "f32-select", "f32-minmax", "f32-clamp"]
    names = {f"flops-{name}" for name in flops}
    names |= {f"bits-{name}" for name in ("shift", "popcount", "leading-bit", "reverse")}
    assert {b.name for b in uwgpu.benchmarks().values() if b.group == "compute"} == names


@each_row
def test_the_check_catches_missing_work(lavapipe, row):
    work = workload(row, threads=128, iterations=6, chains=2, workgroup=32)
    given, *buffers = work.steps.bindings
    halved = dataclasses.replace(row, unroll=row.unroll // 2)
    faults = {
        "half the trips": {"bindings": [given | {"trips": 3}, *buffers]},
        "half the workgroups": {"grid": 2},
        "half the steps": {"wgsl": workload(halved, 128, 6, 2, 32).steps.wgsl},
        "a chain": {"wgsl": re.sub(r"\n    [xy]1 \S?= .*", "", work.steps.wgsl)},
    }
    check(lavapipe, work)
    for fault, changes in faults.items():
        with pytest.raises(uwgpu.Mismatch):
            check(lavapipe, work, **changes)
            pytest.fail(f"passed without {fault}")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("flops-f16-vec4", "x1 = fma(x1, x1, x1);", "x1 = vec4(fma(x1, x1, x1).xyz, x1.w);"),
        ("flops-f32-scalar", "continuing {", "if id > 99u { x1 = seed1; } continuing {"),
        ("flops-f64", "fma(x1, x1, x1)", "f64(f32(fma(x1, x1, x1)))"),
    ],
    ids=["one lane", "a chain of the late threads", "single precision"],
)
def test_the_check_catches_subtler_faults(lavapipe, name, old, new):
    work = workload(ROWS[name], threads=128, iterations=2, chains=2, workgroup=32)
    with pytest.raises(uwgpu.Mismatch):
        check(lavapipe, work, wgsl=work.steps.wgsl.replace(old, new))


@each_row
@pytest.mark.parametrize(("chains", "brief"), [(1, False), (1, True), (MOST_CHAINS, True)])
def test_no_rounding_lets_any_lane_pass_with_half_the_steps_or_none(row, chains, brief):
    row = fitted(row, chains, brief)
    values, rtol = reference.expected(row, MOST_CHAINS)
    halved = dataclasses.replace(row, unroll=row.unroll // 2)
    biases = (-1, 1) if row.accuracy else (0,)
    wrong = [reference.after_a_trip(halved, MOST_CHAINS, bias) for bias in biases]
    for other in [*wrong, reference.seeds(row, MOST_CHAINS)]:
        near = abs(other / values - 1) <= 2 * rtol if rtol else other == values
        # A tile's lanes are small integers, of which one may agree by chance. They feed each other.
        assert not (near.all(axis=2) if row.functions else near).any()


def rounded(values, dtype, direction):
    """To the neighbour on one side, with subnormals flushed: WGSL allows both."""
    nearest = values.astype(dtype)
    beyond = np.nextafter(nearest, dtype.type(direction * np.inf))
    result = np.where((values - nearest) * direction > 0, beyond, nearest).astype("f8")
    return np.where(abs(result) < np.finfo(dtype).tiny, 0, result)


@pytest.mark.parametrize("direction", [-1, 1])
@pytest.mark.parametrize(
    "name", [f"flops-{s}-{k}" for s in ("f16", "f32") for k in ("scalar", "vec4")]
)
def test_unfused_multiply_adds_that_round_one_way_pass(name, direction):
    row = ROWS[name]
    seeds = reference.seeds(row, MOST_CHAINS)
    x = seeds.astype("f8")
    for _ in range(row.unroll):
        x = rounded(rounded(x * x, seeds.dtype, direction) + x, seeds.dtype, direction)
    values, rtol = reference.expected(row, MOST_CHAINS)
    np.testing.assert_allclose(x, values, rtol=rtol)


@pytest.mark.parametrize("name", ["flops-f16-mat4", "flops-f16-matvec"])
def test_f16_tiles_are_exact_in_any_order_of_addition(name):
    """Every product is a multiple of 1/2, and f16 holds all of those up to 1024."""
    row = ROWS[name]
    weights = sum(np.abs(value) for _, value in row.operands.values())
    for steps in range(row.unroll + 1):
        x = reference.after_a_trip(dataclasses.replace(row, unroll=steps), MOST_CHAINS)
        assert (x % 1 == 0).all()
        assert (weights - np.abs(row.operands["c"][1])).max() * abs(x).max() + 4 <= 1024


@each_row
def test_odd_sizes(each_adapter, row):
    needs = {*row.features, *["shader-f16"] * (row.scalar == "f16")}
    point = {"threads": 67, "iterations": 3, "chains": 1, "workgroup": 7}
    if absent := needs - bench(each_adapter, "webgpu").capabilities.features:
        with pytest.raises(uwgpu.Skip, match=absent.pop()):
            iterate(each_adapter, row.name, "webgpu", **point)
        return
    trips, ends, _ = iterate(each_adapter, row.name, "webgpu", **point).after
    assert trips.tolist() == [3] * 67
    assert ends.shape == (61, 1, row.lanes)


@pytest.mark.parametrize(
    ("threads", "chains", "workgroup"), [(1, 1, 256), (61, 3, 1), (257, 13, 256), (65_537, 1, 1)]
)
def test_any_threads_and_chains(each_adapter, threads, chains, workgroup):
    point = {"threads": threads, "iterations": 2, "chains": chains, "workgroup": workgroup}
    iteration = iterate(each_adapter, "flops-i8-scalar", "webgpu", **point)
    trips, ends, totals = iteration.after
    x = y = reference.seeds(ROWS["flops-i8-scalar"], chains).astype(object)
    for _ in range(iteration.workload.resolved["steps"]):
        x, y = (x * y + 0x35C719E2) % 2**32, x
    assert trips.tolist() == [2] * threads
    assert ends.view("u4").tolist() == x[:threads].tolist()
    assert totals.view("u4").tolist() == list(np.resize(x.sum((1, 2)) % 2**32, threads))


@each_row
def test_the_largest_auto_size_fits_a_phone_and_needs_no_new_pipeline(row):
    benchmark = uwgpu.benchmarks()[row.name]
    phone = uwgpu.Capabilities(frozenset({"shader-f16", *row.features}), memory=256 * uwgpu.MiB)
    largest = {name: axis.auto.limit for name, axis in benchmark.axes.items() if axis.auto}
    (work,) = benchmark.build(phone, benchmark.defaults | largest)
    admit(Program(work), phone)
    assert largest["iterations"] < 65_535
    assert [work.steps.wgsl] == benchmark.wgsl()


@pytest.mark.parametrize(
    ("name", "unit", "a_step", "reseeding"),
    [
        ("flops-f32-scalar", "FLOP/s", 2, 2),
        ("flops-f16-vec4", "FLOP/s", 8, 8),
        ("flops-f32-mat4", "FLOP/s", 32, 8),
        ("flops-i8-matvec", "OP/s", 64, 16),
        ("flops-i8-dp4a", "OP/s", 8, 0),
        ("flops-i8-matvec-dp4a", "OP/s", 64, 0),
        ("flops-u8-dp4a", "OP/s", 8, 0),
        ("flops-f32-mul-add", "FLOP/s", 2, 2),
        ("flops-f32-select", "FLOP/s", 3, 0),
        ("flops-f32-pow", "FLOP/s", 2, 0),
        ("flops-f32-f16-convert", "OP/s", 4, 0),
        ("bits-popcount", "OP/s", 1, 0),
    ],
)
def test_counting(name, unit, a_step, reseeding):
    row = ROWS[name]
    work = workload(row, threads=7, iterations=5, chains=3, workgroup=64)
    assert work.amount == 7 * 5 * 3 * (row.unroll * a_step + reseeding)
    assert uwgpu.benchmarks()[name].unit == unit


@pytest.mark.parametrize(("chains", "steps"), [(1, 256), (6, 256), (7, 128), (64, 16)])
def test_more_chains_make_no_longer_loop(chains, steps):
    point = {"threads": 1, "iterations": 1, "chains": chains, "workgroup": 1}
    (work,) = uwgpu.benchmarks()["flops-f32-scalar"].build(uwgpu.Capabilities(), point)
    assert work.resolved == {"steps": steps}
    assert work.amount == chains * (steps + 1) * 2


@pytest.mark.parametrize(("emulated", "steps"), [((), 512), (["dot4I8Packed"], 64)])
def test_an_emulated_dot_product_has_a_shorter_loop(emulated, steps):
    device = uwgpu.Capabilities({uwgpu.PACKED_DOT_PRODUCT}, emulated=frozenset(emulated))
    point = {"threads": 1, "iterations": 1, "chains": 2, "workgroup": 1}
    (work,) = uwgpu.benchmarks()["flops-i8-dp4a"].build(device, point)
    assert (work.resolved, work.amount) == ({"steps": steps}, 2 * steps * 8)


@pytest.mark.parametrize("threads", ["auto", 8])
def test_a_loop_that_lavapipe_cuts_short_gives_no_rate(lavapipe, threads):
    params = {"iterations": 200_000, "threads": threads}
    watchdog = 0.5 if threads == "auto" else 60
    run = uwgpu.run("flops-f32-scalar", params=params, adapter=lavapipe, watchdog=watchdog)
    (result,) = run.results
    assert result.value is None
    if threads != "auto":
        assert result.status == "wrong"
        assert "expected 200000, got 6553" in result.message
