"""Textures of every format and shape, on wgpu and on Dawn, with right and broken kernels."""

import numpy as np
import pytest

import uwgpu
from support import machine
from support.kernels import HOSTS, failures, measure, measure_one
from uwgpu import Dispatch, Expect, Output, Random, Sampler, Texture, Workload
from uwgpu.execution import textures
from uwgpu.workload.formats import FORMATS

SCALARS = {"float": "f32", "uint": "u32", "sint": "i32", "depth": "f32"}
WIDTH, HEIGHT = 67, 5
"""Rows of this width are no whole number of words in the narrow formats."""


def decoded(format, texels):
    """The first channel that a shader sees, from the specification's rules for each format."""
    first = texels[..., 2 if format.startswith("bgra") else 0].astype(np.float64)
    word = texels[..., 0].astype(np.int64)
    if format.startswith("rgb10"):
        return word % 1024 / (1023 if "unorm" in format else 1)
    if format == "rgb9e5ufloat":
        return word % 512 * 2.0 ** ((word >> 27) - 24)
    if format == "rg11b10ufloat":
        return (word % 2048 << 4).astype(np.uint16).view(np.float16)
    if "norm" in format:
        first = np.maximum(first / np.iinfo(texels.dtype).max, -1)
    if "srgb" in format:
        return np.where(first <= 0.04045, first / 12.92, ((first + 0.055) / 1.055) ** 2.4)
    return first


def reading(format, generated):
    kind, shape = FORMATS[format], (HEIGHT, WIDTH, FORMATS[format].channels)
    data = Random(kind.dtype, shape, *(0, 1) * (kind.dtype.kind == "f"))
    if format == "rg11b10ufloat":
        data = Random("u32", shape, 64, 1900)  # Neither denormal nor NaN.
    if not generated:
        data = data.values(np.arange(np.prod(shape)), 7).reshape(shape)
    image, out = Texture(format, WIDTH, HEIGHT, data), Output(SCALARS[kind.sample_type], shape[:2])
    is_depth, scalar = kind.sample_type == "depth", SCALARS[kind.sample_type]
    wgsl = f"""
    @group(0) @binding(0) var image: {"texture_depth_2d" if is_depth else f"texture_2d<{scalar}>"};
    @group(0) @binding(1) var<storage, read_write> out: array<{scalar}>;
    @compute @workgroup_size(1) fn main(@builtin(workgroup_id) at: vec3u) {{
        out[at.y * {WIDTH} + at.x] = textureLoad(image, at.xy, 0){"" if is_depth else ".x"};
    }}"""
    check = Expect(
        out,
        lambda initial, i: decoded(format, initial(image)).ravel()[i],
        **{"atol": 5e-3} if "srgb" in format else {},
    )
    return Workload(Dispatch(wgsl, [image, out], (WIDTH, HEIGHT)), 1, check)


def unless_lacking(results):
    return {key: result for key, result in results.items() if result.reason != "feature"}


@pytest.mark.parametrize("host", HOSTS)
def test_every_format_is_read_as_it_was_given(host):
    cases = [(format, index % 2 == 0) for index, format in enumerate(FORMATS)]
    cases += [(format, way) for format in ("r8uint", "depth32float") for way in (True, False)]
    results = unless_lacking(measure({case: reading(*case) for case in cases}, host))
    assert failures(results) == {}
    assert len(results) >= len(FORMATS) - 7  # A device may lack the 16-bit normalised formats.


def copying(format, rows=HEIGHT, side=WIDTH):
    kind = FORMATS[format]
    data = Random(kind.dtype, (HEIGHT, side, kind.channels))
    source, target = Texture(format, side, HEIGHT, data), Texture(format, side, HEIGHT)
    wgsl = f"""
    @group(0) @binding(0) var source: texture_2d<{SCALARS[kind.sample_type]}>;
    @group(0) @binding(1) var copy: texture_storage_2d<{format}, write>;
    @compute @workgroup_size(1) fn main(@builtin(workgroup_id) at: vec3u) {{
        textureStore(copy, at.xy, textureLoad(source, at.xy, 0));
    }}"""
    check = Expect(target, lambda initial, i: initial(source, i), rtol=0)
    return Workload(Dispatch(wgsl, [source, target], (side, rows)), 1, check)


def test_storage_formats_are_verified():
    formats = ["r8uint", "rg8sint", "r16float", "rgba8unorm", "rgba16float", "rg32float"]
    formats += ["rgba32uint", "rgb10a2uint", "bgra8unorm"]
    assert failures(measure({format: copying(format) for format in formats})) == {}
    short = measure({format: copying(format, rows=HEIGHT - 1) for format in formats})
    assert {result.reason for result in short.values()} == {"unwritten"}


def slices(kind, skip="false", side=37, count=7, format="r8uint", store="copy"):
    """Copies a 3-D texture or an array, adding each slice's number, except where `skip` holds."""
    shape = {"depth" if kind == "3d" else "layers": count}
    data = Random(FORMATS[format].dtype, (count, side, side, 1))
    source, copy = Texture(format, side, side, data, **shape), Texture(format, side, side, **shape)
    place = "at" if kind == "3d" else "at.xy, at.z"
    wgsl = f"""
    @group(0) @binding(0) var source: texture_storage_{kind}<{format}, read_write>;
    @group(0) @binding(1) var copy: texture_storage_{kind}<{format}, write>;
    @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) at: vec3u) {{
        if any(at.xy >= vec2u({side})) {{ return; }}
        let texel = textureLoad(source, {place}) ^ vec4u(at.z);
        if !({skip}) {{ textureStore(copy, {place}, texel); }}
        if all(at == vec3u(3, 2, {count - 1})) {{ textureStore({store}, {place}, texel); }}
    }}"""
    check = Expect(copy, lambda initial, i: initial(source, i) ^ (i // side**2))
    groups = uwgpu.ceil_div(side, 8)
    return Workload(Dispatch(wgsl, [source, copy], (groups, groups, count)), 1, check)


@pytest.mark.parametrize("host", HOSTS)
def test_volumes_and_arrays_are_verified_like_buffers(host):
    workloads = {}
    for kind in ("3d", "2d_array"):
        workloads[kind, None] = slices(kind, format="r32uint")
        workloads[kind, "unwritten"] = slices(kind, "all(at == vec3u(36, 1, 6))", format="r32uint")
        workloads[kind, "input-changed"] = slices(kind, format="r32uint", store="source")
    for (kind, reason), result in measure(workloads, host).items():
        assert result.reason == reason, (kind, result.message)


def test_one_texel_among_millions_is_found_across_bands(monkeypatch):
    """The output is too large to compare whole, and its rows and bands end within words."""
    monkeypatch.setattr(textures, "_SMALL_BAND", 2**20)
    large = {"side": 1031, "count": 4}
    assert measure_one(slices("3d", **large)).status == "ok"
    result = measure_one(slices("3d", "at.z == 3 && at.y == 777 && at.x / 8 == 50", **large))
    assert result.reason == "unwritten"
    assert "[3, 777, 40" in result.message


HALVE = """
@group(0) @binding(0) var larger: texture_2d_array<u32>;
@group(0) @binding(1) var smaller: texture_storage_2d_array<r32uint, write>;
@compute @workgroup_size(1) fn main(@builtin(workgroup_id) at: vec3u) {
    textureStore(smaller, at.xy, at.z, textureLoad(larger, 2 * at.xy, at.z, 0));
}"""


def mip_chain(last_layers=3):
    image = Texture("r32uint", 21, 8, Random("u32", (3, 8, 21, 1)), layers=3, mips=3)
    steps = [
        Dispatch(HALVE, [image.view(mip=0), image.view(mip=1)], (10, 4, 3)),
        Dispatch(HALVE, [image.view(mip=1), image.view(mip=2)], (5, 2, last_layers)),
    ]

    def halved(initial, i):
        return initial(image)[:, ::2, :20:2].ravel()[i]

    def last_layer(initial, i):
        return initial(image.view(layer=2))[::4, :20:4].ravel()[i]

    checks = [Expect(image.view(mip=1), halved), Expect(image.view(mip=2, layer=2), last_layer)]
    return Workload(steps, 1, checks)


def sampling(declarations, expression, bindings, expected):
    out = Output("f32", 1)
    wgsl = f"""@group(0) @binding(0) var image: {declarations[0]};
    @group(0) @binding(1) var how: {declarations[1]};
    @group(0) @binding(2) var<storage, read_write> out: f32;
    @compute @workgroup_size(1) fn main() {{ out = {expression}; }}"""
    return Workload(Dispatch(wgsl, [*bindings, out], 1), 1, Expect(out, expected, atol=0.02))


def samplings():
    faces = Texture("r16float", 1, 1, np.arange(12, dtype="f2"), layers=12)
    mips = Texture("r16float", 2, 2, [np.full(4, 2, "f2"), np.full(1, 4, "f2")], mips=2)
    volume = Texture("r16float", 1, 1, np.array([0, 4], "f2"), depth=2)
    line = Texture("r32float", 3, 1, np.array([5, 6, 7], "f4"))
    depths = Texture("depth32float", 1, 1, np.array([0.25, 0.75], "f4"), layers=2)
    level = "textureSampleLevel(image, how, {}).x".format
    compare = "textureSampleCompareLevel(image, how, vec2f(0.5), {}, 0.5)".format
    shadow = "texture_depth_2d_array", "sampler_comparison"
    flat, less = ("texture_2d<f32>", "sampler"), Sampler(compare="less")
    return {
        "cube": sampling(
            ("texture_cube<f32>", "sampler"),
            level("vec3f(0, -1, 0), 0"),
            [faces, Sampler("nearest")],
            3,
        ),
        "cubes": sampling(
            ("texture_cube_array<f32>", "sampler"),
            level("vec3f(0, 0, 1), 1, 0"),
            [faces, Sampler("nearest")],
            10,
        ),
        "one layer": sampling(flat, level("vec2f(0.5), 0"), [faces.view(layer=7), Sampler()], 7),
        "between mips": sampling(
            flat, level("vec2f(0.5), 0.5"), [mips, Sampler(mip_filter="linear")], 3
        ),
        "one mip": sampling(flat, level("vec2f(0.5), 0"), [mips.view(mip=1), Sampler()], 4),
        "repeating in depth": sampling(
            ("texture_3d<f32>", "sampler"),
            level("vec3f(0.5, 0.5, 1), 0"),
            [volume, Sampler(address="repeat")],
            2,
        ),
        "1-d": sampling(
            ("texture_1d<f32>", "sampler"), "textureLoad(image, 2, 0).x", [line, None], 7
        ),
        "in shadow": sampling(shadow, compare(0), [depths, less], 0),
        "lit": sampling(shadow, compare(1), [depths, less], 1),
        "depth as a float": sampling(
            flat, "textureLoad(image, vec2u(), 0).x", [depths.view(layer=1), None], 0.75
        ),
    }


@pytest.mark.parametrize("host", [*HOSTS, "chromium"])
def test_mips_views_cubes_and_samplers(host):
    results = measure({**samplings(), "chain": mip_chain(), "short": mip_chain(2)}, host)
    assert results.pop("short").reason == "unwritten"
    assert failures(results) == {}


def test_what_opengl_would_get_wrong_is_skipped():
    workloads = {**samplings(), "chain": mip_chain(), "plain": copying("rgba8unorm")}
    results = measure(workloads, adapter=machine.adapter_index("opengl"))
    assert results.pop("plain").status == "ok"
    assert {result.status for result in results.values()} == {"skipped"}


def test_time_kernel_makes_a_texture_for_an_expected_array(adapter):
    wgsl = """@group(0) @binding(0) var image: texture_storage_3d<r32float, write>;
    @compute @workgroup_size(1) fn main(@builtin(workgroup_id) at: vec3u) {
        textureStore(image, at, vec4f(f32(at.x + 4 * at.y + 12 * at.z)));
    }"""
    expected = np.arange(24).reshape(2, 3, 4)
    result = uwgpu.time_kernel(wgsl, {}, (4, 3, 2), expected=expected, adapter=adapter, quick=True)
    assert result.checked.elements == 24


def bound(type, value):
    wgsl = f"""@group(0) @binding(0) var image: {type};
    @compute @workgroup_size(1) fn main() {{ _ = image; }}"""
    return Workload(Dispatch(wgsl, [value], 1), 1)


def plain(format="rgba8unorm", **keywords):
    return Texture(format, 4, 4, **keywords)


def reads_what_it_writes():
    image = plain("r32uint", layers=2, mips=2)
    return Workload(Dispatch(HALVE, [image, image.view(mip=1)], 1), 1)


MISTAKES = {
    "did you mean 'rgba8unorm'": lambda: plain("rgba8norm"),
    "at most 3 mips, not 4": lambda: plain(mips=4),
    "a depth or layers, but not both": lambda: plain(depth=2, layers=2),
    "has no mip 1": lambda: plain().view(mip=1),
    "has no layer 2": lambda: plain(layers=2).view(layer=2),
    "not float64 of shape (4, 4)": lambda: plain("r32float", data=np.zeros((4, 4))),
    "shape (2, 4, 1), not uint8 of shape (4, 2)": lambda: Texture(
        "r8uint", 4, 2, np.zeros((4, 2), "u1")
    ),
    "depths from 0 to 1": lambda: plain("depth32float", data=Random("f32", 16)),
    "unknown filter 'bilinear'": lambda: Sampler("bilinear"),
    "rgba8unorm is read as f32": lambda: bound("texture_2d<u32>", plain()),
    "needs a depth format": lambda: bound("texture_depth_2d", plain("r32float")),
    "given a texture of rgba8unorm": lambda: bound("texture_storage_2d<r32uint, write>", plain()),
    "6 for each cube": lambda: bound("texture_cube<f32>", plain(layers=5)),
    "has a depth and no layers": lambda: bound("texture_3d<f32>", plain(layers=2)),
    "takes a `compare`": lambda: bound("sampler_comparison", Sampler()),
    "reads mip 1, which has no data": lambda: bound(
        "texture_2d<f32>", plain(data=Random("u8", 64), mips=2)
    ),
    "share a mip of one texture": reads_what_it_writes,
    "cannot make a resource for a texture_external": lambda: bound("texture_external", plain()),
    "needs maxTextureArrayLayers of 257": lambda: bound("texture_2d_array<f32>", plain(layers=257)),
    "needs maxTextureDimension3D": lambda: bound("texture_3d<f32>", plain(depth=2049)),
}


def test_each_mistake_is_named():
    for words, result in measure(MISTAKES, limits="webgpu").items():
        assert words in result.message


@pytest.mark.parametrize("format", ["r32uint", "rgba8uint", "rgba8unorm"])
def test_large_textures_are_filled_and_inspected_by_a_shader(format):
    """The output is too large to compare whole, so only its poison shows the missing texel."""
    width, height, kind = 2901, 2903, "f32" if format.endswith("unorm") else "u32"

    def copying(hole):
        shape, scalar = (
            (height, width, 1 if format == "r32uint" else 4),
            "u8" if "8" in format else "u32",
        )
        source = Texture(format, width, height, uwgpu.Random(scalar, shape))
        target = Texture(format, width, height)
        wgsl = f"""@group(0) @binding(0) var source: texture_2d<{kind}>;
        @group(0) @binding(1) var copy: texture_storage_2d<{format}, write>;
        @compute @workgroup_size(16, 16) fn main(@builtin(global_invocation_id) id: vec3u) {{
            if all(id.xy < textureDimensions(copy)) && any(id.xy != vec2u({hole}, 2222)) {{
                textureStore(copy, id.xy, textureLoad(source, id.xy, 0));
            }}
        }}"""
        check = Expect(target, lambda initial, i: initial(source, i))
        return Workload(Dispatch(wgsl, [source, target], (182, 182)), 1, check, cold=False)

    assert measure_one(copying(9999)).status == "ok"
    assert "[2222, 1234, 0]" in measure_one(copying(1234)).message


@pytest.mark.parametrize(("expected", "said"), [(1.0, "1.0 is 255"), (255.0, None)])
def test_floats_that_are_expected_of_a_normalised_texture_are_explained(expected, said):
    wgsl = """
    @group(0) @binding(0) var image: texture_storage_2d<rgba8unorm, write>;
    @compute @workgroup_size(1) fn main() { textureStore(image, vec2(0), vec4(1.0)); }"""
    image = Texture("rgba8unorm", 1, 1)
    result = measure_one(Workload(Dispatch(wgsl, [image], 1), 1, Expect(image, expected)))
    assert said in result.message if said else result.status == "ok"
