"""Data reaches a shader as it was meant, or is refused: padding, types, ranges and immediates."""

import struct

import numpy as np
import pytest

import uwgpu
from support.kernels import HOSTS, failures, measure, measure_one
from uwgpu import Check, Dispatch, Expect, Input, Output, Random, State, Workload


def reading(declarations, expression, value, expected=2):
    """A workload in which `expression`, of the variable `p`, must come to `expected`."""
    out = Output("f32", 1)
    wgsl = f"""{declarations};
    @group(0) @binding(1) var<storage, read_write> out: f32;
    @compute @workgroup_size(1) fn main() {{ out = f32({expression}); }}"""
    return lambda: Workload(Dispatch(wgsl, {"p": value, "out": out}, 1), 1, Expect(out, expected))


def stored(type, expression, value, expected=2, structs="", space="storage"):
    declarations = f"{structs} @group(0) @binding(0) var<{space}> p: {type}"
    return reading(declarations, expression, value, expected)


BODY = "struct Body { id: u32, at: vec3f }"
BODIES = np.array([(7, (0, 0, 0)), (8, (1, 2, 3))], [("id", "u4"), ("at", "f4", 3)])
TAILED = "struct Tailed { n: vec2u, tail: array<f32> }"
PADDED = "struct Padded { pad: u32, x: u32, _unused: vec2u }"
F32 = np.arange(24, dtype=np.float32)

ARRIVES = {
    "a list's length": stored("array<f32>", "arrayLength(&p)", [5, 6]),
    "a tail's length": stored(
        "Tailed", "arrayLength(&p.tail)", {"n": [0, 0], "tail": [1] * 3}, 3, TAILED
    ),
    "unused padding": stored("Padded", "p.x", {"x": 2}, 2, PADDED),
    "vec3 without padding": stored(
        "array<vec3f>", "p[7].x * f32(arrayLength(&p))", F32.reshape(8, 3), 168
    ),
    "vec3 with padding": stored(
        "array<vec3f>", "p[5].x * f32(arrayLength(&p))", F32.reshape(6, 4), 120
    ),
    "a flat array with padding": stored("array<vec3f>", "p[1].x", F32[:16], 4),
    "a matrix": stored("mat3x3f", "p[2].y", F32[:9].reshape(3, 3), 7, space="uniform"),
    "matrices": stored("array<mat2x3f>", "p[3][1].z", F32.reshape(4, 2, 3), 23),
    "pairs of vec3": stored(
        "array<Two>", "p[1].b.x", F32.reshape(4, 6), 9, "struct Two { a: vec3f, b: vec3f }"
    ),
    "records without padding": stored("array<Body>", "p[1].at.y", BODIES, 2, BODY),
    "a column of an array": stored("array<f32>", "p[2]", F32.reshape(4, 6)[:, 1], 13),
    "bytes in words": stored("array<u32>", "p[0] >> 24u", np.uint8([0, 0, 0, 2])),
    "halves in words": stored("array<u32>", "unpack2x16float(p[0]).y", np.float16([0, 2])),
    "bytes": stored("Body", "p.at.x", struct.pack("<I12xf12x", 0, 2), 2, BODY),
    "an immediate": reading(f"{BODY} var<immediate> p: Body", "p.at.y", {"id": 0, "at": [1, 2, 3]}),
    "a uniform range": stored(
        "f32", "p", Input(np.arange(2**15, dtype="f4")).range(256, 4), 64, space="uniform"
    ),
    "a range's length": stored(
        "array<f32>", "arrayLength(&p)", Input(Random("f32", 256)).range(256, 8)
    ),
}


@pytest.mark.parametrize("host", HOSTS)
def test_data_arrives_as_meant(host):
    assert failures(measure(ARRIVES, host)) == {}


REFUSED = {
    "is given int32: convert it with .astype(numpy.float32)": stored(
        "array<f32>", "p[0]", np.int32([2])
    ),
    "is given float64": stored("array<f32>", "p[0]", np.array([2.0])),
    "is given big-endian float32": stored("array<f32>", "p[0]", np.array([2], ">f4")),
    "is given uint8": stored("array<f32>", "p[0]", np.zeros(4, np.uint8)),
    "is given bool": stored("array<u32>", "p[0]", np.ones(4, bool)),
    "is given int64": stored("array<u32>", "p[0]", np.arange(4)),
    "pass its bits with .view(numpy.uint32)": stored("array<u32>", "p[0]", F32),
    "is given uint32: make it of f32": stored("array<f32>", "p[0]", Random("u32", 4)),
    "give dicts, a structured array": stored("Body", "p.id", F32[:8], structs=BODY),
    "its records must be": stored(
        "array<Body>", "p[0].id", BODIES.astype([("id", "i8"), ("at", "f4", 3)]), structs=BODY
    ),
    "give (N, 4) with the padding, or (N, 3) without it": stored("array<vec3f>", "p[0].x", F32),
    "or dicts or a structured array": stored(
        "array<S>", "p[0].a", F32.reshape(8, 3), structs="struct S { a: f32, b: vec2f }"
    ),
    "needs a value for 'pad'": stored("Padded", "p.pad", {"x": 2}, structs=PADDED),
    "needs at least 64 bytes, and is given 48": stored("mat4x4f", "p[0].x", F32[:12]),
    "p[1] is f32, which cannot hold 1e+39": stored("array<f32>", "p[0]", [2, 1e39]),
    "p is u32, which cannot hold 2.5": stored("u32", "p", 2.5),
    "takes a list, not []": stored("array<f32>", "p[0]", []),
    "the bindings lack q": reading(
        "var<immediate> p: u32; @group(1) @binding(0) var<uniform> q: u32", "q", 0
    ),
    "needs maxImmediateSize of 128": reading("var<immediate> p: array<f32, 32>", "p[0]", [2] * 32),
    "starts at byte 4, which is no multiple": stored("f32", "p", Input(F32).range(4)),
    "reaches beyond its buffer of 96 bytes": lambda: Input(F32).range(64, 64),
    "a NumPy array, Random or bytes, not list": lambda: Input([1, 2]),
}


def test_data_that_would_be_misread_is_refused():
    for words, result in measure(REFUSED, limits="webgpu").items():
        assert words in (result.message or ""), result.status
        assert result.reason in ("workload", "limit")


def test_one_buffer_may_be_padded_in_one_workload_and_plain_in_the_next():
    shared = Input(F32.reshape(8, 3))
    padded, plain = (
        stored("array<vec3f>", "p[1].x", shared, 3),
        stored("array<f32>", "p[4]", shared, 4),
    )
    assert failures(measure({"padded": padded, "plain": plain})) == {}


def doubling(scalar, count, skipped=-1):
    points, doubled = Input(Random(scalar, (count, 3))), Output(scalar, (count, 3))
    wgsl = f"""{"enable f16;" * (scalar == "f16")}
    @group(0) @binding(0) var<storage> points: array<vec3<{scalar}>>;
    @group(0) @binding(1) var<storage, read_write> doubled: array<vec3<{scalar}>>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{
        if id.x < {count} && i32(id.x) != {skipped} {{ doubled[id.x] = 2 * points[id.x]; }}
    }}"""
    check = Expect(doubled, lambda initial, i: 2 * initial(points, i))
    return Workload(Dispatch(wgsl, [points, doubled], uwgpu.ceil_div(count, 64)), 1, check)


@pytest.mark.parametrize("scalar", ["f32", "f16"])
def test_a_padded_output_is_verified_though_too_large_to_compare(scalar):
    assert measure_one(doubling(scalar, 1_500_001)).status == "ok"
    result = measure_one(doubling(scalar, 1_500_001, skipped=1_234_567))
    assert result.reason == "unwritten"
    assert "[1234567, " in result.message


def test_a_written_list_is_checked_without_its_padding():
    points = [[1, 2, 3], [4, 5, 6]]
    wgsl = """@group(0) @binding(0) var<storage, read_write> points: array<vec3i>;
    @compute @workgroup_size(1) fn main() { points[1] *= -1; }"""
    workload = Workload(Dispatch(wgsl, [points], 1), 1, Expect(points, [[1, 2, 3], [-4, -5, -6]]))
    assert measure_one(workload).status == "ok"


def arena(count, skipped=-1):
    """Two ranges of one buffer, the second of which becomes the first plus an immediate."""
    whole = State(Random("u32", 3 * count))
    first, second = whole.range(4 * count, 4 * count), whole.range(8 * count)
    wgsl = f"""var<immediate> start: u32;
    @group(0) @binding(0) var<storage, read_write> first: array<u32>;
    @group(0) @binding(1) var<storage, read_write> second: array<u32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{
        let i = start + id.x;
        if i32(i) != {skipped} {{ second[i] = first[i] + 1u; }}
    }}"""
    steps = [
        Dispatch(wgsl, {"first": first, "second": second, "start": start}, count // 128)
        for start in (0, count // 2)
    ]
    checks = [
        Expect(second, lambda initial, i: initial(first, i) + np.uint32(1)),
        Check(lambda initial, kept: (kept == initial(whole)[:8]).all(), whole.range(0, 32)),
    ]
    return Workload(steps, 1, checks)


@pytest.mark.parametrize("host", HOSTS)
def test_ranges_are_bound_and_checked(host):
    results = measure({"right": arena(256), "wrong": arena(256, skipped=200)}, host)
    assert (results["right"].status, results["right"].checked.elements) == ("ok", 256 + 8)
    assert results["wrong"].message.startswith("index 200: ")


def test_a_range_that_is_too_large_to_compare_is_searched():
    assert measure_one(arena(2**22 + 128, skipped=3_000_001)).message.startswith("index 3000001: ")


def test_an_indirect_grid_is_read_at_its_offset():
    def counting(grids, offset):
        total = State(np.uint32([0]))
        wgsl = """@group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
        @compute @workgroup_size(1) fn main() { atomicAdd(&total, 1u); }"""
        dispatch = Dispatch(wgsl, [total], indirect=grids, indirect_offset=offset)
        return measure_one(Workload(dispatch, 1, Expect(total, 6)))

    assert counting(np.uint32([9, 1, 2, 3]), 4).status == "ok"
    assert "`indirect_offset` must be" in counting(np.uint32([9, 1, 2, 3]), 8).message
    assert "three u32, not int64" in counting(np.array([1, 2, 3]), 0).message
