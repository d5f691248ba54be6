"""Reads chosen elements of a resource back, with few copies and one wait."""

from collections.abc import Sequence
from operator import methodcaller
from typing import TypeAlias

import numpy as np

from ..backends.protocol import Handle
from ..quantities import round_up
from ..workload.generated import Array
from ..workload.resources import Resource, Texture
from .gpu import Gpu

Index: TypeAlias = Array | range
"""Sorted flat indices. A range takes no memory, and is read without a search."""

ROW_ALIGNMENT = 256
"""WebGPU copies the rows of a texture to places that are a multiple of this many bytes apart."""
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
    per_row = _BLOCK_ELEMENTS
    if isinstance(resource, Texture):
        per_row = resource.row_bytes // resource.dtype.itemsize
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


async def _read_rows(
    gpu: Gpu, resource: Resource, handle: Handle, runs: Sequence[tuple[int, int]], per_row: int
) -> Array:
    """A table of rows. Each run is its first row and its number of rows."""
    row_bytes = per_row * resource.dtype.itemsize
    pitch = round_up(row_bytes, ROW_ALIGNMENT)
    size = sum(count for _, count in runs) * pitch
    staging = await gpu.staging(size)
    commands, offset = [], 0
    for first, count in runs:
        if isinstance(resource, Texture):
            copy = methodcaller("copy_rows", handle, first, count, staging.handle, offset, pitch)
        else:
            length = min(count * pitch, resource.nbytes - first * pitch)
            copy = methodcaller("copy", handle, first * pitch, staging.handle, offset, length)
        commands.append(copy)
        offset += count * pitch
    data = np.empty(size, np.uint8)
    await gpu.fetch(commands, staging, data)
    return np.ascontiguousarray(data.reshape(-1, pitch)[:, :row_bytes]).view(resource.dtype)
