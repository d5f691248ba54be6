"""Reads chosen elements of a resource back, with few copies and one wait."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ..backends.protocol import Handle
from ..workload.generated import Array
from ..workload.resources import Resource, Rows
from ..workload.textures import MipLevel
from .encoding import encoder_call
from .gpu import Gpu
from .recording import Command
from .textures import copy_rows

Index: TypeAlias = Array | range
"""Sorted flat indices. A range takes no memory, and is read without a search."""

_BLOCK_ELEMENTS = 256
"""A buffer is read in whole blocks of this many elements, as a texture is in whole rows."""


def as_array(index: Index) -> Array:
    if isinstance(index, range):
        return np.arange(index.start, index.stop, index.step, dtype=np.int64)
    return index


def pick(values: Array, index: Index) -> Array:
    """`values[index]`, without a copy for a range."""
    if isinstance(index, range):
        return values[index.start : index.stop : index.step]
    picked: Array = values[index]
    return picked


async def read(gpu: Gpu, resource: Resource, handle: Handle, index: Index) -> Array:
    """The elements at sorted flat indices."""
    per_row = _rows_to_read(resource).size // resource.dtype.itemsize
    if isinstance(index, range) and index.step == 1:
        first, skipped = divmod(index.start, per_row)
        runs = [(first, index[-1] // per_row - first + 1)]
        table = await _read_rows(gpu, resource, handle, runs, per_row)
        return table.ravel()[skipped : skipped + len(index)]
    row, column = np.divmod(as_array(index), per_row)
    rows, place = np.unique(row, return_inverse=True)
    starts = np.flatnonzero(np.diff(rows, prepend=-2) > 1)
    lengths = np.diff(starts, append=len(rows))
    runs = list(zip(rows[starts].tolist(), lengths.tolist(), strict=True))
    elements: Array = (await _read_rows(gpu, resource, handle, runs, per_row))[place, column]
    return elements


def _rows_to_read(resource: Resource) -> Rows:
    """The units in which a resource is read: a texture's rows, or blocks of a buffer."""
    if isinstance(resource, MipLevel):
        return resource.rows
    size, pitch = resource.rows or (resource.dtype.itemsize, resource.dtype.itemsize)
    return Rows(size * _BLOCK_ELEMENTS, pitch * _BLOCK_ELEMENTS)


async def _read_rows(
    gpu: Gpu, resource: Resource, handle: Handle, runs: Sequence[tuple[int, int]], per_row: int
) -> Array:
    """A table of rows. Each run is its first row and its number of rows."""
    pitch = _rows_to_read(resource).pitch
    size = sum(count for _, count in runs) * pitch
    staging = await gpu.staging(size)
    commands: list[Command] = []
    offset = 0
    for first, count in runs:
        if isinstance(resource, MipLevel):
            rows = range(first, first + count)
            commands += copy_rows(
                "copy_from_texture", resource, handle, rows, staging.handle, offset
            )
        else:
            length = min(count * pitch, resource.nbytes - first * pitch)
            commands.append(
                encoder_call("copy", handle, first * pitch, staging.handle, offset, length)
            )
        offset += count * pitch
    data = np.empty(size, np.uint8)
    await gpu.fetch(commands, staging, data)
    if gaps := resource.rows:
        data = np.ascontiguousarray(data.reshape(-1, gaps.pitch)[:, : gaps.size]).ravel()
    return data.view(resource.dtype).reshape(-1, per_row)
