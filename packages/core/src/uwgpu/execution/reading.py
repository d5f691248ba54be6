"""Reads chosen elements of a resource back, with few copies and one wait."""

from operator import methodcaller

import numpy as np

from ..backends.protocol import Handle
from ..quantities import round_up
from ..workload.generated import Array
from ..workload.resources import Resource, Texture
from .gpu import Gpu

_BLOCK = 1024
"""A buffer is read in whole blocks of this many bytes, as a texture is in whole rows."""


async def read(gpu: Gpu, resource: Resource, handle: Handle, index: Array | None) -> Array:
    """The elements at sorted flat indices, or all of them."""
    is_texture = isinstance(resource, Texture)
    row_bytes = resource.row_bytes if isinstance(resource, Texture) else _BLOCK
    pitch = round_up(row_bytes, 256)
    per_row = row_bytes // resource.dtype.itemsize
    if index is None:
        runs = [(0, (resource.nbytes - 1) // row_bytes + 1)]
    else:
        rows, place = np.unique(index // per_row, return_inverse=True)
        split = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
        runs = [(int(run[0]), len(run)) for run in split]
    size = sum(count for _, count in runs) * pitch
    staging = await gpu.staging(size)
    commands, offset = [], 0
    for first, count in runs:
        if is_texture:
            copy = methodcaller("copy_rows", handle, first, count, staging.handle, offset, pitch)
        else:
            length = min(count * pitch, resource.nbytes - first * pitch)
            copy = methodcaller("copy", handle, first * pitch, staging.handle, offset, length)
        commands.append(copy)
        offset += count * pitch
    data = np.empty(size, np.uint8)
    await gpu.fetch(commands, staging, data)
    table = np.ascontiguousarray(data.reshape(-1, pitch)[:, :row_bytes]).view(resource.dtype)
    return table.ravel()[: resource.count] if index is None else table[place, index % per_row]
