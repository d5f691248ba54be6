"""Which of WGSL's built-in functions a host is known to expand into many instructions."""

import re
from collections.abc import Collection, Iterable

from uwgpu_api_types import Platform

from .tokens import without_comments

_PACKED_DOT_PRODUCTS = frozenset({"dot4I8Packed", "dot4U8Packed"})
_BIT_SEARCHES = frozenset({"firstLeadingBit", "firstTrailingBit"})


def emulated_on(platform: Platform) -> frozenset[str]:
    """The functions that the platform's compiler emulates. A driver may emulate others unseen."""
    emulated: frozenset[str] = frozenset()
    # Direct3D has the instruction from shader model 6.4, beyond FXC. Metal and GLSL have none.
    on_metal = platform.backend == "Metal" or platform.os in ("macOS", "iOS")
    if "FXC" in platform.compiler or on_metal or platform.backend == "OpenGL":
        emulated |= _PACKED_DOT_PRODUCTS
    # Tint writes these as a binary search, whichever language it translates to.
    if platform.compiler == "Tint":
        emulated |= _BIT_SEARCHES
    return emulated


def emulation_notes(shaders: Iterable[str], emulated: Collection[str]) -> list[str]:
    """A note for each of the emulated functions that these shaders call."""
    suspects = [wgsl for wgsl in shaders if any(name in wgsl for name in emulated)]
    code = "\n".join(map(without_comments, suspects))
    called = [name for name in sorted(emulated) if re.search(rf"\b{name}\s*\(", code)]
    return [f"this host's shader compiler emulates {name}" for name in called]
