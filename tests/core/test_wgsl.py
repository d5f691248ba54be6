import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import uwgpu
from uwgpu.errors import WorkloadError
from uwgpu.wgsl.layout import layout_of
from uwgpu.wgsl.reflection import reflect


def test_a_template_unrolls_branches_and_leaves_plain_wgsl_alone():
    template = "#for i in range(n)\n  #if i\nx${i * 2} = {};\n  #else\nfirst;\n  #end\n#end"
    assert uwgpu.render(template, n=3) == "first;\nx2 = {};\nx4 = {};\n"
    assert uwgpu.render('fn f() { } // "#" \\n $') == 'fn f() { } // "#" \\n $\n'


@pytest.mark.parametrize("template", ["#for i in range(2)\nx", "#end"])
def test_an_unbalanced_template_is_refused(template):
    with pytest.raises(WorkloadError, match="#for or #if"):
        uwgpu.render(template)


def test_a_file_from_windows_reads_the_same(tmp_path):
    (tmp_path / "a.wgsl").write_bytes("\ufeff#include b.wgsl\r\n// µ\r\n".encode())
    (tmp_path / "b.wgsl").write_text("const N = ${n};")
    assert uwgpu.Shaders(tmp_path / "own.py")("a.wgsl", n=2) == "const N = 2;\n// µ\n"


@pytest.mark.parametrize(
    ("declared", "size"),
    [
        ("vec3f", 12),
        ("array<vec3<f32>, 2>", 32),
        ("mat3x3f", 48),
        ("mat4x2h", 16),
        ("array<atomic<u32>, (N >> 1u) + 1>", 20),
        ("array<u32, 1 << 4>", 64),
        ("Mixed", 96),
    ],
)
def test_sizes_follow_the_specification(declared, size):
    module = reflect(
        "const N = 8u; struct Mixed { a: f32, b: vec3f, c: f32, @align(32) @size(40) d: u32, }"
    )
    assert layout_of(module, declared, {}).size == size


def test_features_come_from_directives_and_not_from_comments():
    source = "// enable a;\nenable f16, subgroups; requires packed_4x8_integer_dot_product;"
    assert reflect(source).features == {"shader-f16", "subgroups", uwgpu.PACKED_DOT_PRODUCT}


@given(st.integers(1, 2**33))
def test_slices_cover_both_ends_and_every_part(count):
    index = uwgpu.spread(count)
    assert (index[0], index[-1]) == (0, count - 1)
    assert (
        0 < np.diff(index, prepend=-1).min() <= np.diff(index, prepend=-1).max() <= count / 32 + 1
    )


@given(st.integers(1, 2**30))
def test_a_folded_grid_is_within_limits_and_nearly_exact(workgroups):
    x, y = uwgpu.fold(workgroups)
    assert max(x, y) <= 65535
    assert workgroups <= x * y < workgroups + y
