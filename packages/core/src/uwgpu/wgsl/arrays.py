"""Whether an array means what a WGSL variable will take it for, and where it needs padding."""

import copy
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import WorkloadError
from ..quantities import round_up
from ..workload.generated import Array
from ..workload.resources import Buffer, Rows
from .types import SCALAR_TYPES, Layout

_LARGEST_RECORD = 4096
"""A struct of more scalars than this is taken to have its padding already."""


def accepts(layout: Layout, buffer: Buffer) -> bool:
    """Whether a variable of this type reads the buffer's elements as what they are."""
    dtype = buffer.dtype
    if buffer.raw or layout.kind == "bytes":
        return True
    if dtype.byteorder == ">" or dtype.kind not in "fiuV":
        return False
    if dtype.names:
        return layout.scalars == {"u32"} or _has_layout(dtype, _record(layout))
    if dtype == layout.dtype:
        return True
    # An array's type is often NumPy's default, whereas any other buffer's was written out.
    is_stated = not isinstance(buffer.data, np.ndarray)
    if layout.scalars == {"u32"}:
        # WGSL has no atomics on floats, so shaders keep their bits in atomics of u32.
        holds_bits = is_stated or (layout.innermost.kind == "atomic" and dtype.kind == "f")
        return dtype.itemsize < 4 or (holds_bits and dtype.itemsize == 4)
    if layout.innermost.members:
        is_words = dtype == np.uint8 or (dtype == np.uint32 and "u32" in layout.scalars)
        return is_words or (is_stated and dtype in map(SCALAR_TYPES.get, layout.scalars))
    return False


def refusal(name: str, layout: Layout, buffer: Buffer) -> WorkloadError:
    """The error for a buffer that a variable does not accept, with what to do about it."""
    dtype = buffer.dtype
    given = f"big-endian {dtype.name}" if dtype.byteorder == ">" else str(dtype)
    if not isinstance(buffer.data, np.ndarray):
        advice = f"make it of {' or '.join(sorted(layout.scalars))}"
    elif dtype.names:
        advice = f"its records must be {numpy_type(_record(layout))}"
    elif layout.dtype:
        wanted = f"numpy.{layout.dtype.name}"
        advice = f"convert it with .astype({wanted}), or pass its bits with .view({wanted})"
    else:
        advice = "give dicts, a structured array with the struct's fields, or bytes"
    return WorkloadError(f"{name} is {layout.name}, and is given {given}: {advice}")


def numpy_type(layout: Layout) -> np.dtype[Any]:
    """The structured type that has a struct's layout. A vec3 in an array gets a fourth lane."""
    if layout.members:
        return np.dtype(
            {
                "names": list(layout.members),
                "formats": [numpy_type(member.layout) for member in layout.members.values()],
                "offsets": [member.offset for member in layout.members.values()],
                "itemsize": layout.size,
            }
        )
    if not layout.element:
        return np.dtype(layout.dtype)
    element = numpy_type(layout.element)
    if layout.element.kind == "vector":
        return np.dtype((element.base, (layout.count, layout.stride // element.base.itemsize)))
    return np.dtype((element.base, (layout.count, *element.shape)))


def _has_layout(dtype: np.dtype[Any], layout: Layout) -> bool:
    """Whether each member of a struct has a field of its type at its offset, under any name."""
    wanted = numpy_type(layout)
    return dtype.itemsize == wanted.itemsize and set(_scalars(wanted)) <= set(_scalars(dtype))


def _scalars(dtype: np.dtype[Any], start: int = 0) -> Iterator[tuple[int, np.dtype[Any]]]:
    """The offset and the type of each scalar in a structured type."""
    if dtype.fields:
        for field, offset, *_ in dtype.fields.values():
            yield from _scalars(field, start + offset)
    elif dtype.shape:
        for index in range(math.prod(dtype.shape)):
            yield from _scalars(dtype.base, start + index * dtype.base.itemsize)
    else:
        yield start, dtype


def fitted(name: str, layout: Layout, buffer: Buffer) -> Buffer | None:
    """A copy of a buffer with the padding that its variable's type has, if it lacks that."""
    fitting = copy.copy(buffer)
    if _lacks_struct_padding(buffer.dtype, _record(layout)):
        fitting.dtype = numpy_type(_record(layout))
        fitting.nbytes = round_up(buffer.count * fitting.dtype.itemsize, 4)
        if isinstance(buffer.data, np.ndarray):
            fitting.data = np.zeros(buffer.shape, fitting.dtype)
            fitting.data[...] = buffer.data
        return fitting
    if rows := _missing_gaps(name, layout, buffer):
        fitting.rows = rows
        fitting.nbytes = buffer.count * buffer.dtype.itemsize // rows.size * rows.pitch
        return fitting
    return None


def _lacks_struct_padding(dtype: np.dtype[Any], record: Layout) -> bool:
    """Whether a structured type has just a struct's fields, at other offsets."""
    if dtype.names != tuple(record.members) or record.runtime_sized:
        return False
    wanted = numpy_type(record)
    return dtype != wanted and _same_fields(dtype, wanted)


def _same_fields(one: np.dtype[Any], other: np.dtype[Any]) -> bool:
    if one.shape != other.shape or one.base.names != other.base.names:
        return False
    if names := one.base.names:
        return all(_same_fields(one.base[name], other.base[name]) for name in names)
    return one.base == other.base


def _record(layout: Layout) -> Layout:
    """What a type repeats: the vector, scalar or struct inside its arrays and wrappers."""
    if layout.element and layout.kind != "vector":
        return _record(layout.element)
    if len(layout.members) == 1:
        (only,) = layout.members.values()
        if only.layout.kind in ("array", "matrix") and only.layout.size == layout.size:
            return _record(only.layout)
    return layout


def _offsets(layout: Layout) -> Array:
    """The offset in bytes of each scalar of a type."""
    if layout.members:
        return np.concatenate([at + _offsets(member) for at, member in layout.members.values()])
    if layout.element:
        starts = np.arange(layout.count) * layout.stride
        offsets: Array = np.add.outer(starts, _offsets(layout.element)).ravel()
        return offsets
    return np.zeros(1, np.int64)


def scalar_count(layout: Layout) -> int:
    if layout.members:
        return sum(scalar_count(member.layout) for member in layout.members.values())
    return max(layout.count, 1) * scalar_count(layout.element) if layout.element else 1


def _has_gaps(layout: Layout) -> bool:
    """Whether a type repeats one modest record of one scalar type, with padding in it."""
    record = _record(layout)
    if layout.dtype is None or record.runtime_sized or scalar_count(record) > _LARGEST_RECORD:
        return False
    return scalar_count(layout) * layout.dtype.itemsize < layout.size


def _regular_gaps(record: Layout, itemsize: int) -> Rows | None:
    """The gaps of a record as equal rows, as those of two vec3f are; None if they are uneven."""
    offsets = np.append(_offsets(record), round_up(record.size, record.align))
    in_a_row = 1 + int(np.argmax(np.diff(offsets) != itemsize))
    row, column = np.divmod(np.arange(offsets.size), in_a_row)
    pitch = int(offsets[in_a_row])
    is_regular = not pitch % 4 and np.array_equal(offsets, row * pitch + column * itemsize)
    return Rows(in_a_row * itemsize, pitch) if is_regular else None


def _missing_gaps(name: str, layout: Layout, buffer: Buffer) -> Rows | None:
    """The gaps that a buffer's shape leaves out, or None if it is laid out as the type is."""
    if buffer.raw or buffer.dtype != layout.dtype or not _has_gaps(layout):
        return None
    record, itemsize = _record(layout), buffer.dtype.itemsize
    values, stride = scalar_count(record), round_up(record.size, record.align) // itemsize
    if layout.runtime_sized:
        row_lengths = {math.prod(buffer.shape[axis:]) for axis in range(1, len(buffer.shape))}
        has_them = stride in row_lengths or (buffer.count % values and not buffer.count % stride)
        lacks_them = values in row_lengths and stride not in row_lengths
    else:
        lacks_them = buffer.count == scalar_count(layout)
        has_them = not lacks_them
    rows = _regular_gaps(record, itemsize)
    if lacks_them and rows:
        return rows
    if has_them:
        return None
    without = f"(N, {values}) without it" if rows else "dicts or a structured array"
    raise WorkloadError(
        f"{name} is {layout.name}, where padding gives the {values} values of each {record.name} "
        f"a stride of {stride}. In place of the shape {buffer.shape}, give (N, {stride}) with the "
        f"padding, or {without}"
    )


def elements_of(data: bytes, layout: Layout) -> Array | None:
    """Packed bytes as an array of a type's scalars, without padding; None if there is none such."""
    if layout.dtype is None:
        return None
    elements = np.frombuffer(data, layout.dtype)
    if not _has_gaps(layout):
        return elements
    record, itemsize = _record(layout), layout.dtype.itemsize
    if not _regular_gaps(record, itemsize):
        return None
    stride = round_up(record.size, record.align) // itemsize
    return elements.reshape(-1, stride)[:, _offsets(record) // itemsize]
