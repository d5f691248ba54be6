"""What is compared, what a wrong kernel is told, and faults that come and go. Real adapters."""

import dataclasses
import time
import tracemalloc
from functools import partial

import numpy as np
import pytest

import uwgpu
from support.device import measure
from uwgpu import Check, Dispatch, Expect, Input, Output, Random, Scratch, State, Workload

LARGE = 2**22 + 1024
SINGLE = {"sample_ms": 1e-6, "timer": "cpu"}
"""Options under which every sample is one iteration, and no other iteration runs."""


def kernel(statement, scalar="u32", declared=None):
    """One thread for each element of `y`. `calls` counts the iterations, if it is not restored."""
    return f"""
    @group(0) @binding(0) var<storage, read_write> x: array<{scalar}>;
    @group(0) @binding(1) var<storage, read_write> y: array<{declared or scalar}>;
    @group(0) @binding(2) var<storage, read_write> calls: u32;
    @compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3u) {{
        let i = id.x;
        if i < arrayLength(&y) {{ {statement} }}
    }}
    @compute @workgroup_size(1) fn count() {{ calls++; }}"""


def copying(statement="y[i] = x[i];", n=1000, scalar="u32", **check):
    x, y = Input(Random(scalar, n, 1, 1000)), Output(scalar, n)
    step = Dispatch(kernel(statement, scalar), [x, y], uwgpu.ceil_div(n, 256), entry="main")
    return Workload(step, n, Expect(y, lambda initial, i: initial(x, i), **check), cold=False)


def test_a_result_says_how_much_was_compared(adapter):
    small, large = (measure(adapter, copying(n=n)).checked for n in (2**18 + 3, LARGE))
    assert (small.elements, small.of, small.failed) == (2**18 + 3, 2**18 + 3, 0)
    assert (large.elements, large.of) == (16384, LARGE)
    assert small.iterations >= 4  # The first iteration, and each of three samples.


def test_an_output_without_a_check_counts_as_not_compared(adapter):
    first, second = copying(), copying()
    result = measure(adapter, Workload([first.steps, second.steps], 1, first.check))
    assert (result.checked.elements, result.checked.of) == (1000, 2000)


def test_check_all_finds_one_wrong_value_that_no_suspect_points_to(adapter):
    workload = copying("y[i] = x[i] + u32(i == 3000001u);", LARGE)
    assert measure(adapter, workload).checked.elements < LARGE
    tracemalloc.start()
    result = measure(adapter, workload, check="all")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.message.startswith("index 3000001: ")
    assert result.checked.elements == LARGE
    assert peak < 4 * LARGE  # Less than one copy of the output.


def test_the_sample_moves_with_the_seed_and_has_both_ends():
    first, second = (uwgpu.spread(2**24, seed=seed) for seed in (1, 2))
    assert np.intersect1d(first, second).size < first.size / 10
    assert (first[0], first[-1], np.unique(first).size) == (0, 2**24 - 1, 16384)


def test_a_costly_reference_is_asked_only_for_its_sample_and_the_suspects(adapter):
    sample = partial(uwgpu.spread, 50_000, 4, 2)
    assert measure(adapter, copying(n=50_000, sample=sample)).checked.elements == 8
    holed = copying("if i != 31337u { y[i] = x[i]; }", 50_000, sample=sample)
    assert measure(adapter, holed).message.startswith("index 31337: ")


def test_a_reference_that_works_everything_out_at_once_is_still_compared_whole(adapter):
    workload = copying(n=2**20)
    x, y = workload.steps.bindings

    def reference(initial, i):
        time.sleep(0.05)  # For any number of indices. At the sample's rate, all would take 3 s.
        return initial(x, i)

    result = measure(adapter, Workload(workload.steps, 1, Expect(y, reference)))
    assert result.checked.elements == 2**20


def test_time_kernel_makes_an_output_of_the_expected_records(adapter):
    wgsl = kernel("y[i] = Body(vec3f(1), 1);", declared="Body") + "struct Body {at: vec3f, m: f32}"
    expected = {"y": np.ones(5, [("at", "f4", 3), ("m", "f4")])}
    result = uwgpu.time_kernel(
        wgsl, {}, 1, expected=expected, entry="main", adapter=adapter, quick=True
    )
    assert result.checked.elements == 5


def test_host_state_that_was_left_unchanged_is_found(adapter):
    x, y = Input(Random("u32", LARGE, 1, 9)), State(np.arange(LARGE, dtype=np.uint32))
    shader = kernel("if i != 4194400u { y[i] += x[i]; }")
    step = Dispatch(shader, [x, y], LARGE // 256, entry="main")
    check = Expect(y, lambda initial, i: initial(y, i) + initial(x, i))
    assert measure(adapter, Workload(step, 1, check)).message.startswith("index 4194400: ")


@pytest.mark.parametrize("at", [range(0, 1000, 2), np.arange(0, 1000, 2)])
def test_only_the_places_of_at_have_to_be_written(adapter, at):
    assert measure(adapter, copying("if i % 2u == 0u { y[i] = x[i]; }", at=at)).status == "ok"
    assert measure(adapter, copying("if i % 4u == 0u { y[i] = x[i]; }", at=at)).status == "wrong"


@pytest.mark.parametrize("at", [[], [1000], [-1], [0.5], range(0), range(5, 1001)])
def test_places_outside_the_output_are_an_error(adapter, at):
    assert "`at` must give whole indices from 0 to 999" in measure(adapter, copying(at=at)).message


@pytest.mark.parametrize(
    ("statement", "scalar"),
    [
        ("y[i] += x[i];", "f32"),
        ("y[i] = min(y[i], x[i]);", "u32"),
        ("y[i] = max(y[i], x[i]);", "i32"),
        ("y[i] = max(y[i], x[i]);", "f32"),
        ("y[i] &= x[i];", "u32"),
    ],
)
def test_a_kernel_that_reads_its_output_is_told_so(adapter, statement, scalar):
    result = measure(adapter, copying(statement, scalar=scalar))
    assert (result.status, result.reason) == ("wrong", "reads-output")
    assert "reads its Output" in result.message
    assert "use State, or add a step that resets it" in result.message


@pytest.mark.parametrize("answer", [-1, 0, 0x7B7B7B7B])
@pytest.mark.parametrize("n", [1, LARGE])
def test_an_answer_that_equals_a_poison_must_still_be_written(adapter, answer, n):
    def run(statement):
        y = Output("i32", n)
        step = Dispatch(kernel(statement, "i32"), {"y": y}, uwgpu.ceil_div(n, 256), entry="main")
        return measure(adapter, Workload(step, n, Expect(y, lambda _, i: answer))).status

    assert run(f"y[i] = {answer};") == "ok"
    assert run(f"if i != {n * 5 // 7}u {{ y[i] = {answer}; }}") == "wrong"


@pytest.mark.parametrize("checked", [True, False])
def test_a_changed_input_is_named_even_if_the_next_iteration_undoes_it(adapter, checked):
    workload = copying("y[i] = x[i]; x[i] ^= u32(i == 5u);")
    result = measure(adapter, workload if checked else Workload(workload.steps, 1))
    assert (result.status, result.reason) == ("wrong", "input-changed")
    assert "the Input x was changed" in result.message
    assert "State" in result.message


def test_a_check_of_an_input_proves_nothing_even_if_the_shader_may_write_it(adapter):
    step = copying().steps
    result = measure(adapter, Workload(step, 1, Check(lambda *_: True, step.bindings[0])))
    assert (result.status, result.message[:24]) == ("error", "the check proves nothing")


def test_a_downloaded_input_does_not_count_as_changed(adapter):
    right = copying()
    steps = [right.steps, *map(uwgpu.Download, right.steps.bindings)]
    assert measure(adapter, Workload(steps, 1, right.check)).status == "ok"


def test_the_timed_steps_cannot_leave_their_work_to_before(adapter):
    right = copying()

    def status(step):
        return measure(adapter, Workload(step, 1, right.check, before=[right.steps])).status

    assert status(right.steps) == "ok"
    assert status(dataclasses.replace(right.steps, grid=1)) == "wrong"
    assert status(copying().steps) == "error"


def test_a_check_that_works_in_place_changes_neither_the_data_nor_the_places(adapter):
    data = np.arange(1000, 0, -1, dtype=np.uint32)

    def sorts(initial, _):
        initial(data).sort()

    def halves(_, i):
        i //= 2
        return 0

    y = Output("u32", 1000)
    step = Dispatch(kernel("y[i] = x[i] * u32(i >= 500u);"), [data, y], 4, entry="main")
    checks = [Check(sorts, y), Expect(y, halves, at=np.arange(1000))]
    assert measure(adapter, Workload(step, 1, checks)).message.startswith("index 500: ")
    assert data[0] == 1000


def test_suspects_are_looked_for_among_the_places_of_at(adapter):
    sample = partial(uwgpu.spread, 40_000, 2, 2)
    workload = copying("if i < 40000u && i / 256u != 77u { y[i] = x[i]; }", 50_000)
    check = dataclasses.replace(workload.check, at=range(40_000), sample=sample)
    assert measure(adapter, Workload(workload.steps, 1, check)).reason == "unwritten"


def test_indices_for_each_axis_are_not_taken_for_flat_ones(adapter):
    result = measure(adapter, copying(at=np.triu_indices(10)))
    assert (result.status, result.message[:23]) == ("error", "`at` takes flat indices")


@pytest.mark.parametrize(("grid", "status"), [(4, "ok"), (3, "wrong")])
def test_an_update_that_is_smaller_than_the_tolerance_must_still_be_made(adapter, grid, status):
    x, y = Input(Random("f32", 1000)), State(Random("f32", 1000))
    step = Dispatch(kernel("y[i] -= 1e-6 * x[i];", "f32"), [x, y], grid, entry="main")
    check = Expect(y, lambda initial, i: initial(y, i) - 1e-6 * initial(x, i))
    assert measure(adapter, Workload(step, 1, check, cold=False)).status == status


def test_batches_are_judged_beside_state_that_never_changes(adapter):
    """A bare array that the shader may write is State. This kernel fails only within a batch."""
    x, y, calls = np.arange(64, dtype=np.uint32), Output("u32", 64), Scratch("u32", 1)
    shader = kernel("y[i] = x[i] + u32(calls > 1u);")
    steps = [Dispatch(shader, [x, y, calls], 1, entry=entry) for entry in ("main", "count")]
    result = measure(adapter, Workload(steps, 1, Expect(y, x)), sample_ms=50)
    assert "iterations in a row" in result.message


def test_a_check_of_what_no_step_writes_is_an_error(adapter):
    source = Input(Random("u32", 8))
    check = Expect(source, lambda initial, i: initial(source, i))
    result = measure(adapter, Workload(uwgpu.Copy(source, Output("u32", 8)), 1, check))
    assert (result.status, result.message[:24]) == ("error", "the check proves nothing")


def glitching(monkeypatch, statement, n=1000, state=None):
    """A workload whose `calls` counts all its iterations, as Scratch that is never zeroed."""
    x = Input(Random(state or "u32", n, 1, 1000))
    y = State(Random(state, n, 1, 1000)) if state else Output("u32", n)
    calls = Scratch("u32", 1)
    fill = uwgpu.execution.filling.BufferFiller.fill
    zeroed = []

    async def fill_all_but_calls(filler, *arguments):
        if filler._buffer is calls:
            zeroed.append(True)
            if len(zeroed) > 1:
                return []
        return await fill(filler, *arguments)

    monkeypatch.setattr(uwgpu.execution.filling.BufferFiller, "fill", fill_all_but_calls)
    shader = kernel(statement, state or "u32")
    steps = [
        Dispatch(shader, [x, y, calls], uwgpu.ceil_div(n, 256), entry="main"),
        Dispatch(shader, [x, y, calls], 1, entry="count"),
    ]
    check = Expect(y, lambda initial, i: initial(x, i) + (initial(y, i) if state else 0))
    return Workload(steps, n, check, cold=False)


@pytest.mark.parametrize("n", [1000, LARGE])
@pytest.mark.parametrize("call", [0, 3])
def test_one_wrong_value_in_one_sample_is_seen(adapter, monkeypatch, n, call):
    # On a busy machine an iteration can seem to take no time, and a batch would then repair it.
    monkeypatch.setattr("uwgpu.measurement.batching._MAX_COMMANDS", 1)
    statement = f"y[i] = x[i] + u32(calls == {call}u && i == {n * 5 // 7}u);"
    result = measure(adapter, glitching(monkeypatch, statement, n), **SINGLE, samples=6)
    assert (result.status, result.reason) == ("wrong", "intermittent")


def test_one_lost_update_within_a_batch_on_state_is_seen(adapter, monkeypatch):
    statement = "y[i] += x[i] * u32(calls % 997u != 996u || i != 7u);"
    result = measure(adapter, glitching(monkeypatch, statement, 64, "u32"), samples=200)
    assert (result.status, result.reason) == ("wrong", "intermittent")


def test_verify_counts_the_iterations_that_fail(adapter, monkeypatch):
    workload = glitching(monkeypatch, "y[i] = x[i] + u32(calls % 10u == 9u && i == 7u);")
    result = measure(adapter, workload, **SINGLE, verify=100)
    assert (result.status, result.checked.failed) == ("wrong", 10)
    assert result.message.startswith("10 of 100 iterations failed: index 7: ")


def test_verify_counts_for_a_kernel_that_is_always_right_or_always_wrong(adapter):
    right, wrong = (
        measure(adapter, copying(s), verify=25) for s in ("y[i] = x[i];", "y[i] = x[i] + 1u;")
    )
    assert (right.status, right.checked.failed, right.checked.iterations > 25) == ("ok", 0, True)
    assert wrong.message.startswith("25 of 25 iterations failed")


PARTICLE = np.dtype(
    {"names": ["at", "id", "speed"], "formats": ["3f4", "u4", "3f4"], "itemsize": 32}
)
PARTICLES = "struct Particle { at: vec3f, id: u32, speed: vec3f }"


@pytest.mark.parametrize(
    ("statement", "status"),
    [
        ("y[i].at = vec3f(f32(i) / 3); y[i].id = i; y[i].speed = vec3f(0.1);", "ok"),
        ("y[i].at = vec3f(f32(i) / 3); y[i].id = i + 1; y[i].speed = vec3f(0.1);", "wrong"),
        ("y[i].at = vec3f(f32(i) / 3); y[i].id = i; y[i].speed = vec3f(0.1, 0.1, 0.11);", "wrong"),
        (
            "y[i].at = vec3f(f32(i) / 3); y[i].id = i; if i != 777 { y[i].speed = vec3f(0.1); }",
            "wrong",
        ),
    ],
)
@pytest.mark.parametrize("sample", [None, partial(uwgpu.spread, 70_000, 4, 2)])
def test_structs_are_compared_by_field_and_padding_is_ignored(adapter, statement, status, sample):
    def reference(_, i):
        expected = np.zeros(len(i), [("at", "3f8"), ("id", "u4"), ("speed", "3f8")])
        expected["at"], expected["id"], expected["speed"] = i[:, None] / 3, i, 0.1
        return expected

    y = Output(PARTICLE, 70_000)
    step = Dispatch(PARTICLES + kernel(statement, declared="Particle"), {"y": y}, 274, entry="main")
    result = measure(adapter, Workload(step, 1, Expect(y, reference, rtol=1e-3, sample=sample)))
    assert result.status == status, result.message


def test_a_check_function_sees_every_poison(adapter):
    workload = copying("if i != 3u { y[i] = x[i]; }")
    check = Check(lambda _, y: (y > 0).all(), workload.check.target)
    assert measure(adapter, Workload(workload.steps, 1, check)).status == "wrong"


@pytest.mark.parametrize(("statement", "status"), [("y[i] = x[i];", "ok"), ("y[i] = 0u;", "wrong")])
def test_a_false_in_what_a_check_observed_fails_it(adapter, statement, status):
    workload = copying(statement)
    check = Check(lambda _, y: {"ok": (y > 0).all(), "lanes": 0}, workload.check.target)
    result = measure(adapter, Workload(workload.steps, 1, check))
    assert result.status == status
    if status == "ok":
        assert result.observed == {"ok": True, "lanes": 0}
    else:
        assert "returned False for ok" in result.message
