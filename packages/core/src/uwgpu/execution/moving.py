"""Moves the rows of a texture to or from a buffer, by a shader where that is faster than a copy.

On an H200 under Vulkan a copy takes 11 ms for a GiB, and every sample needs two of them.
"""

import functools

import numpy as np

from ..backends.protocol import Handle, Kernel, Slot, Usage
from ..quantities import MiB, ceil_div
from ..wgsl.template import Shaders
from ..workload.textures import MipLevel
from .gpu import Gpu
from .recording import Command
from .textures import TextureUse, copy_rows, view_descriptor

_LARGE = 32 * MiB
"""A smaller texture is copied sooner than a shader compiles."""

_CONVERSIONS = {
    "r32uint": ("vec4u(word)", "texel.x"),
    "rgba8uint": ("(vec4u(word) >> SHIFTS) & vec4u(255u)", "dot(texel << SHIFTS, vec4u(1u))"),
    "rgba8unorm": ("unpack4x8unorm(word)", "pack4x8unorm(texel)"),
}
"""The formats of which a shader keeps every bit: from a word to a texel, and back."""


async def move_rows(
    gpu: Gpu,
    level: MipLevel,
    use: TextureUse,
    texture: Handle,
    rows: range,
    buffer: Handle,
    to_texture: bool,
) -> list[Command]:
    """Commands that must be submitted before the next call. The buffer has the rows' pitch."""
    format = level.texture.format
    is_plain = use.dimension == "2d" and level.slices == 1 and format in _CONVERSIONS
    if not is_plain or level.nbytes < _LARGE or (to_texture and not use.stored):
        method = "copy_to_texture" if to_texture else "copy_from_texture"
        return copy_rows(method, level, texture, rows, buffer)
    view = gpu.backend.create_view(texture, view_descriptor(level.texture.view(level.mip), "2d"))
    async with gpu.borrow(16, Usage.UNIFORM | Usage.COPY_DST) as band:
        words = np.array([rows.start, len(rows), level.rows.pitch // 4, 0], np.uint32)
        gpu.backend.write_buffer(band.handle, words.view(np.uint8))
        handles = {(0, 0): band.handle, (0, 1): buffer, (0, 2): view}
        grid = ceil_div(level.width, 32), ceil_div(len(rows), 8), 1
        return [await gpu.launch(_kernel(format, to_texture), handles, grid)]


@functools.cache
def _kernel(format: str, to_texture: bool) -> Kernel:
    texel_of_word, word_of_texel = _CONVERSIONS[format]
    wgsl = Shaders(__file__)(
        "moving.wgsl",
        format=format,
        to_texture=to_texture,
        texel_of_word=texel_of_word,
        word_of_texel=word_of_texel,
    )
    image = Slot(2, "texture", (("sampleType", "float" if format.endswith("unorm") else "uint"),))
    if to_texture:
        image = Slot(2, "storageTexture", (("access", "write-only"), ("format", format)))
    buffers = Slot(0, "buffer", (("type", "uniform"),)), Slot(1, "buffer", (("type", "storage"),))
    return Kernel(wgsl, "move_rows", (), ((*buffers, image),))
