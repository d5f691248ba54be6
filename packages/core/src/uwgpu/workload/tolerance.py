"""Which elements of an output are close enough to their expected values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import WorkloadError
from .generated import Array

_DEFAULT_RTOL = {"float16": 4e-3, "float32": 1e-5, "float64": 1e-12}

_SENTINEL = 5e3
"""From this magnitude up, a value that stands apart is taken for a mask, however few are below."""
_CONSTANT_MASK = 100
"""From this magnitude up, so is one that most elements have exactly, such as -1000."""
_POPULATION = 8
"""Fewer small values than this may just be sums that happened to cancel."""
_RESIDUE = 1e-6
"""What a reference leaves of a sum that should be zero, as a share of the typical magnitude."""
_SKIPPED_RUN = 16
"""Rounding may undo the update of a float here and there, but not of this many in a row."""


def typical_magnitude(expected: Array) -> float:
    """The median magnitude of the values that matter: not zeros, masks or sentinels.

    Real data thins out gradually below its median. So where far more values lie below a tenth
    of the median than just under it, the median belongs to another population, which is set
    aside. For 900 masks of -1e9 and 100 scores from 1 to 3, the result is about 2.
    """
    magnitudes = np.abs(expected).astype(np.float64).ravel()
    magnitudes = magnitudes[np.isfinite(magnitudes)]
    zeros = np.count_nonzero(magnitudes == 0)
    magnitudes = np.sort(magnitudes[magnitudes > 0])
    if not magnitudes.size:
        return 0.0
    residue = 0.0
    while magnitudes.size:
        median = float(magnitudes[(magnitudes.size - 1) // 2])
        if median < _SENTINEL:
            residue = residue or _RESIDUE * median
        start, tenth, near = np.searchsorted(magnitudes, [residue, median / 10, 0.9 * median])
        far_below, just_below = tenth - start, near - tenth
        if median >= _SENTINEL:
            stands_apart = far_below > 4 * just_below or (zeros > 0 and just_below == 0)
        else:
            is_constant = 2 * np.count_nonzero(magnitudes == median) > magnitudes.size
            fewest = 1 if is_constant and median >= _CONSTANT_MASK else _POPULATION
            stands_apart = far_below >= fewest and far_below > 4 * just_below
        if not stands_apart:
            return median
        magnitudes = magnitudes[start:tenth]
    # Beside the masks there are only zeros, which have no magnitude of their own.
    return 1.0


def _is_nearest(actual: Array, expected: Array) -> Array:
    """Where floats are as close to a more precise reference as their type lets them be.

    WGSL may flush subnormal numbers to zero. In f16 they reach 6e-5, too much to excuse.
    """
    nearest: Array = actual == expected.astype(actual.dtype)
    if actual.dtype.itemsize > 2:
        nearest |= (actual == 0) & (np.abs(expected) < np.finfo(actual.dtype).smallest_normal)
    return nearest


def skipped_updates(actual: Array, expected: Array, before: Array) -> Array:
    """Where floats were not updated, although the update is so small that a tolerance hides it."""
    if names := actual.dtype.names:
        fields = [skipped_updates(actual[name], expected[name], before[name]) for name in names]
        return np.asarray(np.any(fields, axis=0))
    skipped = np.zeros(actual.size, bool)
    by_element = skipped.reshape(len(actual), -1)  # A field may be a vector or an array.
    if actual.dtype.kind == "f":
        skipped[_in_unmoved_runs(actual.ravel(), expected.ravel(), before.ravel())] = True
    return np.asarray(by_element.any(axis=1))


def _in_unmoved_runs(actual: Array, expected: Array, before: Array) -> Array:
    """The indices in runs of floats that should have moved by more than a step, and did not."""
    with np.errstate(invalid="ignore", over="ignore"):
        step = np.maximum(np.abs(np.spacing(actual)), np.finfo(actual.dtype).smallest_normal)
        due = np.flatnonzero(np.abs(expected - before) > step)
    unmoved_so_far = np.cumsum(np.append(0, actual[due] == before[due]))
    in_each_run = unmoved_so_far[_SKIPPED_RUN:] - unmoved_so_far[:-_SKIPPED_RUN]
    in_a_run = np.zeros(len(due), bool)
    starts = np.flatnonzero(in_each_run == _SKIPPED_RUN)
    for offset in range(_SKIPPED_RUN):
        in_a_run[starts + offset] = True
    return due[in_a_run]


@dataclass(frozen=True)
class Tolerance:
    """An element passes when `|actual - expected| <= atol + rtol * |expected|`.

    None stands for the default of the element's type.
    """

    rtol: float | None
    atol: float | None

    def is_exact(self, dtype: np.dtype[Any]) -> bool:
        """Whether only one pattern of bits can pass. Floats have two zeros, so they never are."""
        if dtype.names:
            return all(_EQUALITY.is_exact(dtype[name].base) for name in dtype.names)
        return dtype.kind not in "fc" and not (self.rtol or self.atol)

    def passes(self, actual: Array, expected: Array, survey: Array) -> Array:
        """For each element of two flat arrays, whether it passes.

        `survey` holds expected values from all over the output. The default `atol` follows it.
        """
        if actual.dtype.names:
            good = self._fields_pass(actual, expected, survey)
        else:
            good = self._numbers_pass(actual, expected, survey)
        # A field that is a vector or an array adds dimensions.
        return good if good.ndim == 1 else np.asarray(good.reshape(len(good), -1).all(axis=1))

    def _fields_pass(self, actual: Array, expected: Array, survey: Array) -> Array:
        names = actual.dtype.names or ()
        if set(names) != set(expected.dtype.names or ()):
            raise WorkloadError(f"the expected values must have the fields {', '.join(names)}")
        good = np.ones(len(actual), bool)
        for name in names:
            # A tolerance that was given for a struct is meant for its floats, not for its ids.
            tolerance = _EQUALITY if _EQUALITY.is_exact(actual.dtype[name].base) else self
            good &= tolerance.passes(actual[name], expected[name], survey[name])
        return good

    def _numbers_pass(self, actual: Array, expected: Array, survey: Array) -> Array:
        rtol = self.rtol
        if rtol is None:
            rtol = _DEFAULT_RTOL[actual.real.dtype.name] if actual.dtype.kind in "fc" else 0
        with np.errstate(invalid="ignore", over="ignore"):
            good: Array = actual == expected
            is_complex = np.iscomplexobj(actual) or np.iscomplexobj(expected)
            if actual.dtype.kind == "f" and not is_complex and not good.all():
                good |= _is_nearest(actual, expected)
            if good.all() or not (rtol or self.atol):
                return good
            wide = np.complex128 if is_complex else np.float64
            expected = expected.astype(wide, copy=False)
            # What is left for `atol` to excuse. It is NaN, and so fails, beside an infinity.
            excess = np.abs(actual - expected) - rtol * np.abs(expected)
            good |= excess <= (self.atol or 0)
            if self.atol is None and not good.all():
                # A few real values among masks may be too rare for a survey to hold any.
                doubted = expected[~good][: survey.size // 256]
                good |= excess <= rtol * typical_magnitude(np.append(survey, doubted))
        return good


_EQUALITY = Tolerance(0, 0)
