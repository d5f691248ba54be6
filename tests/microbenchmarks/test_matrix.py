"""Matrix units under Dawn, on a lavapipe that has them, and attention on every adapter."""

import dataclasses

import numpy as np
import pytest

import uwgpu
from support import machine
from support.device import iterate, measure
from uwgpu.capabilities import DEFAULT_LIMITS, SUBGROUP_MATRIX, MatrixShape, MatrixUnits
from uwgpu.execution.admission import admit
from uwgpu.execution.linking import Program
from uwgpu_microbenchmarks.matrix.attention import PLAIN_TILINGS, Attention

POINTS = {
    "f16 peak": ("flops-f16-matrix", {"groups": 3, "iterations": 2, "tasks": 2}),
    "i8 peak": ("flops-i8-matrix", {"groups": 3, "iterations": 2, "tasks": 2}),
    "f16 product": ("matmul-matrix", {"n": 77, "dtype": "f16"}),
    "one f16": ("matmul-matrix", {"n": 1, "dtype": "f16"}),
    "more than a band": ("matmul-matrix", {"n": 290, "dtype": "f16"}),
    "i8 product": ("matmul-matrix", {"n": 131, "dtype": "i8"}),
    "prefill": ("prefill-q4", {"n": 70, "tokens": 19}),
    "attention": ("attention", {"n": 37, "heads": 2, "head_size": 32, "variant": "matrix"}),
    "causal": (
        "attention",
        {"n": 37, "heads": 2, "head_size": 32, "variant": "matrix", "causal": True},
    ),
}
KERNELS = f"""
import dataclasses
import uwgpu
from uwgpu_microbenchmarks.matrix.attention import Attention, MatrixTiling

POINTS = {POINTS!r}

@uwgpu.benchmark(unit="OP/s", axes={{"case": list(POINTS), "half": [False, True]}})
def on_units(device, case, half):
    name, params = POINTS[case]
    benchmark = uwgpu.benchmarks()[name]
    (workload,) = benchmark.build(device, benchmark.defaults | params)
    grid = list(workload.steps.grid) if isinstance(workload.steps.grid, tuple) else [3]
    if half and max(grid) == 1:
        raise uwgpu.Skip("there is one workgroup")
    grid[0] //= 1 + half
    step = dataclasses.replace(workload.steps, grid=grid)
    return dataclasses.replace(workload, steps=step, cold=False, flop=None, bytes=None)

@uwgpu.benchmark(unit="OP/s")
def rising_peaks(device):
    problem = Attention("f16", (2, 70, 32), False, query_range=64)
    workload = problem.on_matrix_units(device, MatrixTiling(16, 8, 8))
    return dataclasses.replace(workload, cold=False, flop=None, bytes=None)
"""


def test_on_matrix_units_each_is_right_and_half_of_its_work_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("VK_DRIVER_FILES", machine.matrix_driver())
    monkeypatch.delenv("VK_ADD_DRIVER_FILES", raising=False)
    (tmp_path / "on_units.py").write_text(KERNELS)
    options = {"quick": True, "samples": 1, "check": "all", "watchdog": 100, "timeout": 300}
    *results, rising = uwgpu.run(tmp_path / "on_units.py", sweep=True, dawn=True, **options).results
    outcomes = {(r.params["case"], r.params["half"]): r.status for r in results}
    wanted = {(case, half): "wrong" if half else "ok" for case in POINTS for half in (False, True)}
    assert outcomes == wanted | {("one f16", True): "skipped"}, [r.message for r in results]
    assert rising.status == "ok", rising.message


def test_without_matrix_units_the_skip_names_the_feature(adapter):
    run = uwgpu.run("matrix", "attention", params={"variant": "matrix"}, adapter=adapter)
    assert {(r.status, r.message) for r in run.results} == {
        ("skipped", f"needs the feature {SUBGROUP_MATRIX}")
    }


def device_with(subgroup_size, *shapes):
    units = MatrixUnits(tuple(MatrixShape(*shape) for shape in shapes), subgroup_size)
    features = frozenset({SUBGROUP_MATRIX, "shader-f16", "subgroups"})
    return uwgpu.Capabilities(features, DEFAULT_LIMITS, matrix_units=units)


@pytest.mark.parametrize(
    "device",
    [
        device_with(32, ("f16", "f32", 16, 8, 8), ("f16", "f32", 16, 16, 16)),
        device_with(64, ("f16", "f32", 16, 16, 16)),
        device_with(32, ("f16", "f32", 8, 16, 16)),
    ],
)
@pytest.mark.parametrize("name", ["flops-f16-matrix", "matmul-matrix", "prefill-q4", "attention"])
def test_other_shapes_have_a_kernel_within_the_default_limits(device, name):
    benchmark = uwgpu.benchmarks()[name]
    params = benchmark.defaults | ({"variant": "matrix"} if name == "attention" else {})
    last = benchmark.build(device, benchmark.smallest(params))[-1]
    admit(Program(last), device)
    shape = device.matrix_units.shapes[-1]
    assert f"subgroup_matrix_result<f32, {shape.n}, {shape.m}>" in last.steps.wgsl


def test_units_that_sum_only_in_f16_are_skipped_by_name():
    with pytest.raises(uwgpu.Skip, match="subgroup matrices of f16 with f32 sums"):
        benchmark = uwgpu.benchmarks()["matmul-matrix"]
        benchmark.build(device_with(32, ("f16", "f16", 8, 8, 8)), {"n": 64, "dtype": "f16"})


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("n", [1, 45])
def test_plain_attention_is_the_textbook_formula(each_adapter, n, causal):
    params = {"n": n, "heads": 2, "head_size": 32, "causal": causal, "dtype": "f32"}
    iteration = iterate(each_adapter, "attention", **params)
    queries, keys, values = iteration.before
    scores = queries[: 2 * n].reshape(keys.shape) @ keys.swapaxes(1, 2) / 32**0.5
    weights = np.exp(scores) * (np.tri(n) if causal else 1)
    expected = weights / weights.sum(axis=2, keepdims=True) @ values
    np.testing.assert_allclose(iteration.after[0], expected, atol=2e-5)


@pytest.mark.parametrize(("dtype", "tiling"), [("f16", 0), ("f16", 1), ("f32", 0), ("f32", 1)])
def test_the_tilings_for_real_cards_are_right(dtype, tiling):
    small_code = dataclasses.replace(PLAIN_TILINGS[dtype][tiling], unroll=1)
    workload = Attention(dtype, (2, 150, 64), causal=True).plain(small_code)
    workload = dataclasses.replace(workload, cold=False, flop=None, bytes=None)
    result = measure(
        machine.adapter_index("lavapipe"), workload, check="all", samples=1, watchdog=60
    )
    assert result.status == "ok", result.message
