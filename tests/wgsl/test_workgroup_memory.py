"""Workgroup memory starts at zero, though the workgroup before has left something in it."""

import pytest

from support.kernels import failures, measure, measure_one
from uwgpu import Dispatch, Expect, Output, Workload

DECLARATIONS = """
override ROWS = 2;
struct Cell { hits: atomic<u32>, turn: mat2x2f, marks: array<vec3i, 3> }
struct Ids { @builtin(local_invocation_index) lane: u32 }
alias Given = Ids;
@group(0) @binding(0) var<storage, read_write> seen: array<u32>;
var<workgroup> flag: bool;
var<workgroup> cells: array<array<Cell, 3>, ROWS>;
var<workgroup> large: array<u32, 1001>;

fn look_and_spoil(group: u32) {
    var found = u32(flag);
    for (var i = 0; i < 3 * ROWS; i++) {
        let cell = &cells[i / 3][i % 3];
        found += atomicAdd(&(*cell).hits, 1u) + u32((*cell).turn[1].y) + u32((*cell).marks[2].z);
        (*cell).turn[1].y = 1;
        (*cell).marks[2].z = 1;
    }
    for (var i = 0; i < 1001; i++) { found += large[i]; large[i] = 1u; }
    flag = true;
    seen[group] = found;
}
"""
PARAMETERS = {
    "another id": ("@builtin(local_invocation_id) id: vec3u", "all(id == vec3u(2, 1, 0))"),
    "the index": ("@builtin(local_invocation_index) large: u32", "large == 5u"),
    "a struct": ("given: Given", "given.lane == 5u"),
}


def workload(parameter, is_one_thread, **keywords):
    wgsl = f"""{DECLARATIONS}
    @compute @workgroup_size(3, 2) fn main(@builtin(workgroup_id) group: vec3u, {parameter}) {{
        if {is_one_thread} {{ look_and_spoil(group.x); }}
    }} // The last line has no line break."""
    seen = Output("u32", 64)
    return Workload(
        Dispatch(wgsl, [seen], 64, constants={"ROWS": 5}, **keywords), 1, Expect(seen, 0)
    )


def test_every_kind_of_variable_is_zeroed(each_adapter):
    workloads = {name: workload(*parts) for name, parts in PARAMETERS.items()}
    assert failures(measure(workloads, adapter=each_adapter)) == {}


def test_a_dispatch_may_opt_out():
    assert (
        measure_one(workload(*PARAMETERS["a struct"], zero_workgroup_memory=False)).status
        == "wrong"
    )


@pytest.mark.parametrize("directive", ["enable subgroups;", "enable\nf16,\nsubgroups,;"])
def test_added_code_moves_no_line(directive):
    wgsl = f"""{directive}
    var<workgroup> shared_value: u32;
    @compute @workgroup_size(1) fn main() {{
        shared_value = nothing;
    }}"""
    result = measure_one(Workload(Dispatch(wgsl, [], 1), 1))
    assert f"wgsl:{4 + directive.count(chr(10))}:" in result.message
