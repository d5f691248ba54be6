"""WebGPU's uncompressed texture formats, and what each needs of a device."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Format:
    """A texel is `channels` elements of `dtype`, as they lie in memory: 255 for a unorm's 1.0.

    A packed format, such as `rgb10a2unorm`, is one u32.
    """

    dtype: np.dtype[Any]
    channels: int
    sample_type: str
    """What a shader reads from it: `float`, `uint`, `sint` or `depth`."""


def _plain_formats() -> Iterator[tuple[str, Format]]:
    kinds_by_bits = {
        8: ("unorm", "snorm", "uint", "sint"),
        16: ("unorm", "snorm", "uint", "sint", "float"),
        32: ("uint", "sint", "float"),
    }
    numpy_kinds = {"unorm": "u", "snorm": "i", "uint": "u", "sint": "i", "float": "f"}
    for channels in ("r", "rg", "rgba"):
        for bits, kinds in kinds_by_bits.items():
            for kind in kinds:
                dtype = np.dtype(f"<{numpy_kinds[kind]}{bits // 8}")
                sample_type = kind if kind.endswith("int") else "float"
                yield f"{channels}{bits}{kind}", Format(dtype, len(channels), sample_type)


DRAWN_FORMATS = ("depth24plus", "depth24plus-stencil8", "depth32float", "depth32float-stencil8")
"""No copy can write these, so they get their contents from a render pass."""

_U8, _U16, _U32, _F32 = (np.dtype(name) for name in ("<u1", "<u2", "<u4", "<f4"))

FORMATS: Mapping[str, Format] = {
    **dict(_plain_formats()),
    "rgba8unorm-srgb": Format(_U8, 4, "float"),
    "bgra8unorm": Format(_U8, 4, "float"),
    "bgra8unorm-srgb": Format(_U8, 4, "float"),
    "rgb10a2uint": Format(_U32, 1, "uint"),
    "rgb10a2unorm": Format(_U32, 1, "float"),
    "rg11b10ufloat": Format(_U32, 1, "float"),
    "rgb9e5ufloat": Format(_U32, 1, "float"),
    "stencil8": Format(_U8, 1, "uint"),
    "depth16unorm": Format(_U16, 1, "depth"),
    **dict.fromkeys(DRAWN_FORMATS, Format(_F32, 1, "depth")),
}

_ALWAYS_STORABLE = (
    *("rgba8unorm", "rgba8snorm", "rgba8uint", "rgba8sint"),
    *("rgba16uint", "rgba16sint", "rgba16float"),
    *(name for name in FORMATS if "32" in name and name.startswith("r")),
)
# wgpu has no tiers of formats. With this feature it allows whatever the adapter can do.
_ADAPTER_SPECIFIC = "texture-adapter-specific-format-features"
_WGPU_NORM16 = "texture-format16bit-norm"


def is_depth_or_stencil(format: str) -> bool:
    return format.startswith(("depth", "stencil"))


def _is_norm16(format: str) -> bool:
    return format.startswith("r") and format.endswith(("16unorm", "16snorm"))


def features_for(format: str, access: str) -> Iterator[tuple[str, ...]]:
    """What a texture needs: one feature of each tuple. `access` is empty if it is only sampled."""
    if _is_norm16(format):
        yield "texture-formats-tier1", _WGPU_NORM16
    if format == "depth32float-stencil8":
        yield (format,)
    if access and format == "bgra8unorm":
        yield ("bgra8unorm-storage",)
    elif access == "read-write" and not format.startswith("r32"):
        yield "texture-formats-tier2", _ADAPTER_SPECIFIC
    elif access and format not in _ALWAYS_STORABLE:
        yield "texture-formats-tier1", _ADAPTER_SPECIFIC


def filtering_feature(format: str) -> str:
    """The feature without which a format of floats cannot be filtered; empty if it needs none."""
    if _is_norm16(format):
        return _WGPU_NORM16
    return "float32-filterable" if format.endswith("32float") else ""
