"""Python dicts, lists and numbers as the bytes of a WGSL type."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ..errors import WorkloadError
from .types import Layout


def pack(layout: Layout, value: Any, path: str, used_members: Collection[str]) -> bytes:
    """A dict as a struct, a list as a vector, array or matrix (of columns), or a number.

    `path` names the value in errors. A member that is only padding may be left out: one whose
    name starts with `_` or `pad`, unless it is among the `used_members` of the shader.
    """
    if layout.kind == "bytes":
        raise WorkloadError(f"{path} is a {layout.name}: give it bytes or a NumPy array")
    if layout.members:
        return _pack_struct(layout, value, path, used_members)
    if not layout.element:
        return _pack_scalar(layout, value, path)
    if isinstance(value, Mapping | str) or not hasattr(value, "__len__") or not _length(value):
        raise WorkloadError(f"{path} is {layout.name}, which takes a list, not {value!r:.80}")
    if layout.count not in (0, len(value)):
        raise WorkloadError(f"{path} takes {layout.count} values, not {len(value)}")
    items = (
        pack(layout.element, item, f"{path}[{i}]", used_members) for i, item in enumerate(value)
    )
    return b"".join(item.ljust(layout.stride, b"\0") for item in items)


def _length(value: Any) -> int:
    return 0 if isinstance(value, np.ndarray) and not value.ndim else len(value)


def _pack_struct(layout: Layout, value: Any, path: str, used_members: Collection[str]) -> bytes:
    names = ", ".join(layout.members)
    if not isinstance(value, Mapping):
        raise WorkloadError(f"{path} takes a dict of {names}")
    if extra := [name for name in value if name not in layout.members]:
        raise WorkloadError(f"{path} has no field {extra[0]!r}; it has {names}")
    data = b""
    for name, (offset, member) in layout.members.items():
        if name in value:
            packed = pack(member, value[name], f"{path}.{name}", used_members)
            data = data.ljust(offset, b"\0") + packed
        elif name in used_members or not name.startswith(("_", "pad")):
            raise WorkloadError(f"{path} needs a value for {name!r}")
    # Bytes after an array of run-time size would add to its `arrayLength`.
    return data if layout.runtime_sized else data.ljust(layout.size, b"\0")


def _pack_scalar(layout: Layout, value: Any, path: str) -> bytes:
    dtype = layout.dtype
    assert dtype
    if isinstance(value, np.ndarray | np.generic) and not value.ndim:
        value = value.item()
    if not isinstance(value, int | float):
        fits = False
    elif dtype.kind == "f":
        is_special = isinstance(value, float) and not math.isfinite(value)
        # The margin lets through a rounded spelling of the largest value, such as 3.4028235e38.
        info = np.finfo(dtype)
        fits = is_special or abs(value) <= float(info.max) * (1 + float(info.eps) / 8)
    else:
        fits = value % 1 == 0 and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
    if not fits:
        raise WorkloadError(f"{path} is {layout.name}, which cannot hold {value!r:.80}")
    return np.array(value, dtype).tobytes()
