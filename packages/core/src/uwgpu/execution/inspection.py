"""Looks at whole resources on the GPU, where reading them back would take too long.

A resource is seen as 32-bit words in tiles. For each tile the GPU gives a digest, which shows
whether anything in it changed, or a suspect: a word that an iteration left as it was.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..backends.protocol import Kernel, Slot, Usage
from ..quantities import ceil_div, round_up
from ..wgsl.template import Shaders
from ..workload.generated import Array, Generated
from ..workload.resources import Data, Part, Resource
from ..workload.steps import fold
from ..workload.textures import MipLevel
from .encoding import encoder_call
from .filling import as_bytes, contents_before
from .gpu import Allocation
from .loaded import LoadedProgram
from .moving import move_rows
from .recording import Command
from .textures import band_bytes, bands

TILE_WORDS = 16384
_THREADS = 64
_UPLOADED = "return uploaded[i - given.first];"


async def digests(loaded: LoadedProgram, resources: Sequence[Resource]) -> dict[Resource, Array]:
    """For each resource on the device, a digest of each of its tiles. Padding does not count."""
    distinct = list(dict.fromkeys(resources))
    found = await _Inspection(loaded, False).run(distinct) if distinct else []
    return dict(zip(distinct, found, strict=True))


async def digest_of_download(loaded: LoadedProgram, resource: Resource) -> Array:
    """A digest of each tile of the host's copy. It cannot be compared with the device's."""
    size = _data_bytes(resource)
    data = await loaded.transfers.received(resource)
    words = as_bytes(data[:size], round_up(size, 4)).view(np.uint32)
    if resource.dtype.names:
        words = words & np.resize(_field_masks(resource.dtype), words.size)
    return np.add.reduceat(words, np.arange(0, words.size, TILE_WORDS), dtype=np.uint32)


async def suspects(loaded: LoadedProgram, part: Part, most: int) -> Array:
    """Up to `most` sorted flat indices of elements that still hold the poison, or their state.

    The indices are the resource's, and lie within the part.
    """
    resource, size = part.resource, part.resource.dtype.itemsize
    (findings,) = await _Inspection(loaded, True).run([resource])
    tiles = np.flatnonzero(findings).astype(np.int64)
    words = tiles * TILE_WORDS + (findings[tiles] ^ _salt(loaded)) % TILE_WORDS
    first_elements = words * 4 // size
    within = (first_elements >= part.places.start) & (first_elements < part.places.stop)
    # The longest runs come first. Among equal ones, the salted places amount to drawing lots.
    order = np.argsort(findings[tiles[within]], kind="stable")[::-1][:most]
    elements = np.unique(first_elements[within][order, None] + np.arange(ceil_div(4, size)))
    inside: Array = elements[elements < part.places.stop]
    return inside


def tile_count(resource: Resource) -> int:
    return ceil_div(_data_bytes(resource), 4 * TILE_WORDS)


def elements_of_tile(resource: Resource, tile: int) -> range:
    size = resource.dtype.itemsize
    end = ceil_div((tile + 1) * TILE_WORDS * 4, size)
    return range(tile * TILE_WORDS * 4 // size, min(end, resource.count))


def _salt(loaded: LoadedProgram) -> int:
    """Moves the choice among a tile's suspects with the seed and the poison."""
    return (loaded.contents.seed * 0x9E37 + loaded.poison * 0x79B1) % TILE_WORDS


def _data_bytes(resource: Resource) -> int:
    return resource.count * resource.dtype.itemsize


@functools.lru_cache(maxsize=64)
def _field_masks(dtype: np.dtype[Any]) -> Array:
    """The words of four elements, with the bits of padding clear and all others set."""
    elements = np.zeros(4, dtype)
    # NumPy copies a struct into one of another layout field by field, and skips the gaps.
    packed = np.dtype([(name, dtype[name]) for name in dtype.names or ()] or dtype)
    elements[:] = np.full(4 * packed.itemsize, 0xFF, np.uint8).view(packed)
    return elements.view(np.uint8).view(np.uint32)


@functools.lru_cache(maxsize=64)
def _kernel(earlier: str | None, irregular: bool, bytewise: bool) -> Kernel:
    """The kernel for suspects, given the body of the earlier contents; or else for digests."""
    wgsl = Shaders(__file__)(
        "inspection.wgsl",
        earlier=earlier,
        irregular=irregular,
        bytewise=bytewise,
        tile=TILE_WORDS,
        threads=_THREADS,
    )
    kinds = ["uniform", "read-only-storage", "storage", "read-only-storage", "read-only-storage"]
    slots = tuple(Slot(number, "buffer", (("type", kind),)) for number, kind in enumerate(kinds))
    return Kernel(wgsl, "inspect", (), (slots,))


class _Inspection:
    """One look at some resources, which ends with one wait for all their findings."""

    def __init__(self, loaded: LoadedProgram, for_suspects: bool) -> None:
        self._loaded, self._gpu, self._for_suspects = loaded, loaded.gpu, for_suspects

    async def run(self, resources: Sequence[Resource]) -> list[Array]:
        """For each resource, a word for each tile."""
        tiles = [tile_count(resource) for resource in resources]
        found = np.zeros(sum(tiles), np.uint32)
        starts = np.cumsum([0, *tiles[:-1]]).tolist()
        async with self._gpu.borrow(found.nbytes) as findings:
            self._gpu.backend.write_buffer(findings.handle, found.view(np.uint8))
            for resource, slot in zip(resources, starts, strict=True):
                await self._look_at(resource, findings, slot)
            staging = await self._gpu.staging(found.nbytes)
            copy = encoder_call("copy", findings.handle, 0, staging.handle, 0, found.nbytes)
            await self._gpu.fetch([copy], staging, found.view(np.uint8))
        return np.split(found, starts[1:])

    async def _look_at(self, resource: Resource, findings: Allocation, slot: int) -> None:
        gpu, loaded = self._gpu, self._loaded
        earlier = contents_before(resource, loaded.poison) if self._for_suspects else None
        on_host = earlier if isinstance(earlier, np.ndarray) else None
        generated = earlier if isinstance(earlier, Generated) else None
        row_bytes, pitch = resource.rows or (4, 4)
        masks = _field_masks(resource.dtype)
        irregular = pitch != row_bytes or bool((masks != 0xFFFFFFFF).any())
        body = _UPLOADED if on_host is not None else generated and generated.wgsl
        kernel = _kernel(body, irregular, bytewise=row_bytes % 4 != 0)
        last, tail = divmod(_data_bytes(resource) - 1, 4)
        word_bands = list(_bands(resource, on_host, gpu.room))
        first_band = 4 * len(word_bands[0])
        is_texture = isinstance(resource, MipLevel)
        async with (
            gpu.borrow(64, Usage.UNIFORM | Usage.COPY_DST) as parameters,
            gpu.borrow(masks.nbytes) as mask_buffer,
            gpu.borrow(first_band // row_bytes * pitch if is_texture else 0) as rows,
            gpu.borrow(0 if on_host is None else first_band) as uploaded,
        ):
            source = rows.handle if is_texture else loaded.handle(resource)
            bound = parameters.handle, source, findings.handle, mask_buffer.handle, uploaded.handle
            handles = {(0, number): handle for number, handle in enumerate(bound)}
            if irregular:
                gpu.backend.write_buffer(mask_buffer.handle, masks.view(np.uint8))
            for band in word_bands:
                # In the order of `Pass` in inspection.wgsl.
                given = [
                    *(generated.parameters if generated else (0, 0, 0, 0)),
                    loaded.contents.key(resource),
                    band.start,
                    band.stop,
                    band.start if is_texture else 0,
                    row_bytes,
                    0 if pitch == row_bytes else pitch,
                    last,
                    0xFFFFFFFF >> 8 * (3 - tail),
                    slot,
                    _salt(loaded),
                    masks.size,
                    resource.dtype.itemsize == 2,
                ]
                gpu.backend.write_buffer(parameters.handle, as_bytes(np.array(given, np.uint32), 0))
                if on_host is not None:
                    part = as_bytes(on_host, 0)[4 * band.start : 4 * band.stop]
                    gpu.backend.write_buffer(uploaded.handle, as_bytes(part, 4 * len(band)))
                commands: list[Command] = []
                if isinstance(resource, MipLevel):
                    texture, which = loaded.handle(resource), _rows_of(resource, band)
                    use = loaded.program.textures[resource.texture]
                    commands = await move_rows(gpu, resource, use, texture, which, source, False)
                x, y = fold(band[-1] // TILE_WORDS - band.start // TILE_WORDS + 1)
                gpu.submit([*commands, await gpu.launch(kernel, handles, (x, y, 1))])


def _bands(resource: Resource, on_host: Data | None, room: int) -> Iterator[range]:
    """The words that each dispatch looks at: all at once, unless they pass through a buffer."""
    if isinstance(resource, MipLevel):
        size = resource.rows.size
        return (
            range(r.start * size // 4, ceil_div(r.stop * size, 4)) for r in bands(resource, room)
        )
    words = ceil_div(_data_bytes(resource), 4)
    step = words if on_host is None else band_bytes(room) // 4
    return (range(first, min(first + step, words)) for first in range(0, words, step))


def _rows_of(level: MipLevel, words: range) -> range:
    """The rows that a band of words stands for."""
    last = min(4 * words.stop, _data_bytes(level))
    return range(4 * words.start // level.rows.size, last // level.rows.size)
