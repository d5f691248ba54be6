"""How far a replay's output may be from the page's."""

from typing import Any

import numpy as np

from ..workload.generated import Array
from ..workload.tolerance import Tolerance
from .snapshots import fields_of

FOR_A_KERNEL = {"float32": (1e-3, 1e-4, 1e-5, 1e-6), "float16": (2e-2, 4e-3, 1e-3)}
"""Relative tolerances, loosest first. WGSL allows `sin` and `cos` an error of 2^-11, and another
compiler may also add in another order or fuse a multiplication."""
FOR_A_SEQUENCE = {"float32": (1e-2, *FOR_A_KERNEL["float32"]), "float16": (5e-2, 2e-2, 4e-3, 1e-3)}
"""Errors add up from step to step."""
TEXEL_STEPS = 2
"""By how many steps a normalised texel may differ: one for its rounding, and one for a filter."""
_SURVEYED = 2**16


def changes(before: bytes, after: bytes, dtype: np.dtype[Any]) -> bool:
    """Whether a check of `after` would notice that nothing was done."""
    return any(_changed(old, new).any() for old, new in _fields(before, after, dtype))


def changes_everything(before: bytes, after: bytes, dtype: np.dtype[Any]) -> bool:
    return all(_changed(old, new).all() for old, new in _fields(before, after, dtype))


def choose_rtol(
    before: bytes, after: bytes, dtype: np.dtype[Any], choices: dict[str, tuple[float, ...]]
) -> float:
    """The loosest tolerance that still shows most of what the kernel changed; 0 for integers.

    A step of `x += 0.0001 * v` would pass the usual one by doing nothing.
    """
    chosen = []
    for old, new in _fields(before, after, dtype):
        if new.dtype.kind != "f":
            continue
        places = np.flatnonzero(_changed(old, new))
        places = places[:: 1 + len(places) // _SURVEYED]
        survey = new[:: 1 + len(new) // _SURVEYED]
        for rtol in choices[new.dtype.name]:
            unnoticed = Tolerance(rtol, None).passes(old[places], new[places], survey)
            if 2 * np.count_nonzero(unnoticed) <= len(places):
                break
        chosen.append(rtol)
    return min(chosen, default=0)


def _fields(before: bytes, after: bytes, dtype: np.dtype[Any]) -> list[tuple[Array, Array]]:
    olds, news = (fields_of(np.frombuffer(data, dtype)) for data in (before, after))
    return [(old, new) for (_, old), (_, new) in zip(olds, news, strict=True)]


def _changed(old: Array, new: Array) -> Array:
    changed: Array = (old != new) & ~np.isnan(new)
    return changed
