"""Whether an array means what a WGSL variable will take it for, and where it needs padding."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import WorkloadError
from ..workload.generated import Array
from ..workload.resources import Buffer, Padding
from .types import SCALAR_TYPES, Layout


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


def with_struct_layout(array: Array, layout: Layout) -> Array:
    """A structured array with a struct's padding, if it has just the struct's fields."""
    record = _record(layout)
    if array.dtype.names != tuple(record.members):
        return array
    wanted = numpy_type(record)
    if not np.can_cast(array.dtype, wanted, "equiv") or any(
        scalar.byteorder == ">" for _, scalar in _scalars(array.dtype)
    ):
        return array
    padded = np.zeros(array.shape, wanted)
    padded[...] = array
    return padded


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


def _scalar_count(layout: Layout) -> int:
    if layout.members:
        return sum(_scalar_count(member.layout) for member in layout.members.values())
    return max(layout.count, 1) * _scalar_count(layout.element) if layout.element else 1


def padding_of(layout: Layout) -> Padding | None:
    """The gaps in a type that repeats one record of one scalar type, as `array<vec3f>` does."""
    record, dtype = _record(layout), layout.dtype
    if dtype is None or record.runtime_sized:
        return None
    if _scalar_count(layout) * dtype.itemsize == layout.size:
        return None
    stride = max(record.size, record.align) // dtype.itemsize
    return Padding(tuple((_offsets(record) // dtype.itemsize).tolist()), stride)


def padding_for(name: str, layout: Layout, buffer: Buffer) -> Padding | None:
    """The padding that a buffer's shape leaves out, or None if it is laid out as the type is."""
    padding = None if buffer.raw or buffer.dtype != layout.dtype else padding_of(layout)
    if padding is None:
        return None
    if not layout.runtime_sized:
        return padding if buffer.count == _scalar_count(layout) else None
    values, stride = len(padding.places), padding.stride
    row_lengths = {math.prod(buffer.shape[axis:]) for axis in range(1, len(buffer.shape))}
    if stride in row_lengths:
        return None
    if values in row_lengths:
        return padding
    if buffer.count % stride or not buffer.count % values:
        raise WorkloadError(
            f"{name} is {layout.name}: each {_record(layout).name} has {values} values and, with "
            f"its padding, a stride of {stride}. The shape {buffer.shape} does not tell whether "
            f"the padding is there: use (N, {values}) without it, or (N, {stride}) with it"
        )
    return None
