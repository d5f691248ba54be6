"""The parts of a capture that need no browser."""

import ast

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import uwgpu
from uwgpu.capture import reflection
from uwgpu.capture.replay import Names, literal
from uwgpu.capture.script import as_loops
from uwgpu.wgsl.module import parse
from uwgpu.wgsl.packing import pack


def shader(declaration, body):
    return f"@group(0) @binding(0) {declaration}; @compute @workgroup_size(1) fn f() {{ {body} }}"


@given(st.lists(st.sampled_from("abc"), max_size=60))
def test_loops_spell_out_the_steps_that_they_came_from(steps):
    assert [step for body, times in as_loops(steps) for step in body * times] == steps


def test_loops_are_found_after_a_start():
    assert as_loops([*"xy", *"aab" * 50, "z"]) == [([*"xy"], 1), ([*"aab"], 50), (["z"], 1)]


@given(st.text())
def test_any_text_stays_text_and_gives_a_plain_name(text):
    assert ast.literal_eval(literal({text: [text, text]})) == {text: [text, text]}
    name = Names("_", ["unnamed"]).new(text)
    assert name.isascii() and name.isidentifier() and name != "unnamed"


@pytest.mark.parametrize(
    ("body", "is_only_assigned"),
    [
        ("y[0] = vec2f(); y[a[1]].x = p.y;", True),
        ("if 0 < arrayLength(&y) { y[0] = vec2f(); } // y[0] += 1", True),
        ("y[0] += vec2f();", False),
        ("y[u32(y[1].x)] = vec2f();", False),
        ("let p = &y[0]; *p = vec2f();", False),
        ("if y[0].x == 1 {}", False),
    ],
)
def test_a_buffer_is_an_output_only_if_nothing_can_read_it(body, is_only_assigned):
    code = shader("var<storage, read_write> y: array<vec2f>", body)
    assert reflection.is_only_assigned(code, "y") == is_only_assigned


@given(st.binary(min_size=48, max_size=48))
def test_a_uniform_is_written_as_numbers_only_if_they_give_its_bits_back(data):
    code = "struct U { a: vec3f, b: i32, c: mat2x2f, d: array<vec4u, 1> }"
    layout = (
        parse(code + shader("var<uniform> u: U", "_ = u;")).entry_point(None, {}).variables[0].type
    )
    try:
        numbers = reflection.unpack(layout, data)
    except ValueError:
        assert np.isnan(np.frombuffer(data, "f4")).any()
    else:
        assert pack(layout, numbers, "u", ()) == data


def test_a_copy_and_a_clear_take_ranges(adapter):
    def ranges(device):
        source, target = uwgpu.Input(np.arange(8, dtype="u4")), uwgpu.State(np.full(8, 9, "u4"))
        steps = [uwgpu.Copy(source.range(8, 12), target.range(4)), uwgpu.Clear(target.range(20, 8))]
        return uwgpu.Workload(steps, 1, uwgpu.Expect(target, [9, 2, 3, 4, 9, 0, 0, 9]))

    benchmark = uwgpu.Benchmark(ranges, "ranges", "s", {})
    assert uwgpu.run(benchmark, quick=True, adapter=adapter).results[0].status == "ok"


def test_wgpu_takes_an_unused_subgroup_id_in_a_workgroup_with_rows(adapter):
    code = """enable subgroups;
    @group(0) @binding(0) var<storage, read_write> y: array<u32>;
    @compute @workgroup_size(8, 8)
    fn f(@builtin(subgroup_invocation_id) lane: u32, @builtin(local_invocation_index) i: u32) {
        y[i] = i; // lane
    }"""

    def rows(device):
        y = uwgpu.Output("u32", 64)
        return uwgpu.Workload(uwgpu.Dispatch(code, [y], 1), 1, uwgpu.Expect(y, np.arange(64)))

    benchmark = uwgpu.Benchmark(rows, "rows", "s", {})
    assert uwgpu.run(benchmark, quick=True, adapter=adapter).results[0].status == "ok"
