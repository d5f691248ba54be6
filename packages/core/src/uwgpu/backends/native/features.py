"""wgpu's features, under the names that browsers give them."""

from collections.abc import Collection

from ...capabilities import IMMEDIATES, PACKED_DOT_PRODUCT

_ALWAYS = (
    PACKED_DOT_PRODUCT,
    "pointer_composite_access",
    "readonly_and_readwrite_storage_textures",
)
"""The language features that naga has on every adapter, by an instruction or a polyfill."""

_BROUGHT_BY = {"subgroups": "subgroup_id", "immediates": IMMEDIATES}
"""The language feature that comes with each of these device features."""

IMPLICIT = ("subgroups", "subgroup_id", IMMEDIATES)
"""naga has what these stand for wherever the adapter does, but refuses them in a directive."""

_NOT_REQUESTED = (
    # An adapter lists its experimental features, but wgpu-native refuses a device with one.
    "acceleration-structure-binding-array",
    "cooperative-matrix",
    "ray-query",
    # This one lets buffers live in slower memory, and no shader can tell that it is there.
    "mappable-primary-buffers",
)


def standard_names(features: Collection[str]) -> list[str]:
    """The features of an adapter or a device, with the language features that come with them."""
    names = ["subgroups" if name == "subgroup" else name for name in requestable(features)]
    language = [_BROUGHT_BY[name] for name in names if name in _BROUGHT_BY]
    return sorted({*names, *language, *_ALWAYS})


def compiler_of(backend: str, features: Collection[str]) -> str:
    """What compiles an adapter's shaders.

    On Direct3D, wgpu uses DXC if it finds dxcompiler.dll, as on the PATH of the Vulkan SDK, and
    otherwise FXC. It does not tell which, but FXC has no f16, subgroups or i64.
    """
    if backend != "D3D12":
        return "naga"
    has_dxc = any(name in features for name in ("shader-f16", "shader-int64", "subgroup"))
    return "naga and DXC" if has_dxc else "naga and FXC"


def requestable(features: Collection[str]) -> list[str]:
    """Those of an adapter's features that a device can have, in wgpu's names."""
    return [name for name in features if name not in _NOT_REQUESTED]
