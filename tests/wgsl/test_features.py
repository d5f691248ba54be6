"""Whatever an adapter offers, a shader may ask for by a directive and a benchmark by name."""

import uwgpu
from support.kernels import failures, measure, measure_one
from uwgpu import Dispatch, Expect, Output, State, Workload
from uwgpu.wgsl.module import parse


def writing_one(directives):
    out = Output("u32", 1)
    wgsl = f"""{directives}
    @group(0) @binding(0) var<storage, read_write> out: u32;
    @compute @workgroup_size(1) fn main() {{ out = 1u; }}"""
    return Workload(Dispatch(wgsl, [out], 1), 1, Expect(out, 1))


def test_features_come_from_directives_and_not_from_comments():
    source = """// enable a;
    enable f16, subgroups, chromium_experimental_subgroup_matrix;
    enable chromium_disable_uniformity_analysis; requires linear_indexing;"""
    matrices = "chromium-experimental-subgroup-matrix"
    assert parse(source).features == {"shader-f16", "subgroups", matrices, "linear_indexing"}


def test_the_directives_of_browsers_work_natively():
    directives = ["enable f16, subgroups;", "requires subgroup_id, pointer_composite_access;"]
    assert failures(measure({text: writing_one(text) for text in directives})) == {}


def test_a_missing_feature_is_a_skip_that_names_it():
    result = measure_one(writing_one("enable subgrups;"))
    assert (result.status, result.reason) == ("skipped", "feature")
    assert result.message == "needs the feature subgrups; the device has subgroups"


def test_a_feature_without_a_directive_is_required_by_name(adapter):
    @uwgpu.benchmark(unit="token/s", features=["shader-float32-atomic"])
    def float_atomics(device):
        total = State(uwgpu.Constant("f32", 1))
        wgsl = """@group(0) @binding(0) var<storage, read_write> total: atomic<f32>;
        @compute @workgroup_size(8) fn main() { atomicAdd(&total, 0.5); }"""
        return Workload(Dispatch(wgsl, [total], 1), 8, Expect(total, 4))

    (result,) = uwgpu.run(float_atomics, adapter=adapter, quick=True).results
    assert (result.status, result.unit) == ("ok", "token/s")
