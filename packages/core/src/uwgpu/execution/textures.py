"""Textures in WebGPU's terms: descriptors, and copies of their rows to and from buffers."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..backends.protocol import Descriptor, Handle, Region, TextureUsage
from ..quantities import MiB
from ..workload.formats import DRAWN_FORMATS, is_depth_or_stencil
from ..workload.textures import MipLevel, Texture, TextureView
from .encoding import encoder_call
from .recording import Command

_SMALL_BAND, _LARGE_BAND = 16 * MiB, 128 * MiB


@dataclass
class TextureUse:
    """What a program's shaders make of a texture."""

    dimension: str
    """`1d`, `2d` or `3d`."""
    stored: bool = False
    """Whether it is bound as a storage texture."""


def texture_descriptor(texture: Texture, use: TextureUse) -> Descriptor:
    if texture.format in DRAWN_FORMATS:
        usage = TextureUsage.TEXTURE_BINDING | TextureUsage.RENDER_ATTACHMENT
    else:
        usage = TextureUsage.TEXTURE_BINDING | TextureUsage.COPY_SRC | TextureUsage.COPY_DST
    if use.stored:
        usage |= TextureUsage.STORAGE_BINDING
    return {
        "format": texture.format,
        "size": (texture.width, texture.height, texture.slices),
        "dimension": use.dimension,
        "mipLevelCount": len(texture.levels),
        "usage": int(usage),
    }


def view_descriptor(view: TextureView, dimension: str, sampled: bool = True) -> Descriptor:
    """A shader reads only the depth of a texture that also has a stencil."""
    whole_format = view.texture.format
    format = whole_format.removesuffix("-stencil8") if sampled else whole_format
    return {
        "format": format,
        "dimension": dimension,
        "aspect": "all" if format == whole_format else "depth-only",
        "baseMipLevel": view.mips.start,
        "mipLevelCount": len(view.mips),
        "baseArrayLayer": view.layers.start,
        "arrayLayerCount": len(view.layers),
    }


def band_bytes(room: int) -> int:
    """A texture passes through a buffer in bands of rows, each of at most this size.

    Each band costs a submit, so they are large where the memory budget has room.
    """
    return _LARGE_BAND if room >= 16 * _LARGE_BAND else _SMALL_BAND


def bands(level: MipLevel, room: int) -> Iterator[range]:
    """A level's rows, counted on through its slices, in runs that fit a buffer of modest size."""
    if is_depth_or_stencil(level.texture.format):
        step = level.height  # These are copied only a whole layer at a time.
    else:
        # With a multiple of four rows, a band starts at a whole word.
        step = band_bytes(room) // level.rows.pitch // 4 * 4
    total = level.height * level.slices
    return (range(first, min(first + step, total)) for first in range(0, total, step))


def copy_rows(
    method: str, level: MipLevel, texture: Handle, rows: range, buffer: Handle, offset: int = 0
) -> list[Command]:
    """Commands for the encoder's `copy_to_texture` or `copy_from_texture`, for a run of rows.

    A copy takes a box, so a run may need three: the end of a slice, whole ones, and a start.
    """
    commands: list[Command] = []
    row, pitch = rows.start, level.rows.pitch
    while row < rows.stop:
        z, y = divmod(row, level.height)
        height = min(level.height - y, rows.stop - row)
        slices = (rows.stop - row) // height if height == level.height else 1
        region = Region(texture, level.mip, (0, y, z), (level.width, height, slices))
        start = offset + (row - rows.start) * pitch
        commands.append(encoder_call(method, region, buffer, start, pitch))
        row += height * slices
    return commands
