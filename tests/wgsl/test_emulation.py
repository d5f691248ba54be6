"""A result says which of its instructions the shader compiler is known to emulate."""

import pytest

import uwgpu
from support import machine
from uwgpu.analysis import caveats
from uwgpu.backends.native.features import compiler_of
from uwgpu.wgsl.emulation import emulated_on, emulation_notes
from uwgpu_api_types import Platform
from uwgpu_api_types.http.public import public_fields


@pytest.mark.parametrize(
    ("backend", "features", "compiler"),
    [
        ("D3D12", ["timestamp-query"], "naga and FXC"),
        ("D3D12", ["timestamp-query", "subgroup"], "naga and DXC"),
        ("Vulkan", ["timestamp-query"], "naga"),
    ],
)
def test_the_features_tell_the_compiler(backend, features, compiler):
    assert compiler_of(backend, features) == compiler


@pytest.mark.parametrize(
    ("platform", "packed_dot", "leading_bit"),
    [
        ({"backend": "D3D12", "compiler": "naga and FXC"}, True, False),
        ({"backend": "D3D12", "compiler": "naga and DXC"}, False, False),
        ({"backend": "Vulkan", "compiler": "naga"}, False, False),
        ({"os": "iOS", "compiler": "WebKit"}, True, False),
        ({"os": "Windows", "compiler": "Tint"}, False, True),
    ],
)
def test_what_each_platform_emulates(platform, packed_dot, leading_bit):
    emulated = emulated_on(Platform(host="native", **platform))
    assert ("dot4I8Packed" in emulated, "firstLeadingBit" in emulated) == (packed_dot, leading_bit)


def test_only_a_call_is_noted():
    assert not emulation_notes(["// dot4I8Packed(a, b)\nmy_dot4I8Packed(a, b)"], ["dot4I8Packed"])
    assert emulation_notes(["", "x = dot4I8Packed (a, b);"], ["dot4I8Packed"])


def test_an_emulated_row_is_labelled_also_once_it_is_shared():
    adapter = machine.adapter_index("opengl")
    run = uwgpu.run("flops-i8-dp4a", adapter=adapter, quick=True, samples=1)
    (result,), (shared,) = run.results, uwgpu.Run(**public_fields(run)).results
    assert shared.message is None and "emulated" in caveats(shared)
    assert result.status == "ok" and "emulates dot4I8Packed" in result.message
