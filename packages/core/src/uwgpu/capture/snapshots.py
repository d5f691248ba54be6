"""The shaders and the data of a capture, as its `captured.py` uses them."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import DTypeLike

from ..workload.checks import Check, Expect, Initial, Target
from ..workload.generated import Array, as_dtype
from ..workload.resources import Input, Output, State
from ..workload.source import read_shader
from ..workload.tolerance import Tolerance


def fields_of(array: Array, path: str = "") -> Iterator[tuple[str, Array]]:
    """Each field of a structured array that holds plain numbers, flat and with its path."""
    if not array.dtype.names:
        yield path.lstrip("."), array.ravel()
    for name in array.dtype.names or ():
        yield from fields_of(array[name], f"{path}.{name}")


class Snapshots:
    """An archive beside a Python file. It holds what buffers and textures held, as bytes.

    A buffer from here is bound as its bytes lie, whatever type a shader declares for it. Its own
    type only says how a check compares it.
    """

    def __init__(self, beside: str | Path, archive: str) -> None:
        self._folder = Path(beside).absolute().parent
        self._archive = archive

    @functools.cached_property
    def _opened(self) -> ZipFile:
        return ZipFile(self._folder / self._archive)

    def shader(self, file: str) -> str:
        """A shader as the page gave it. It is no template, so nothing in it is run as Python."""
        return read_shader(self._folder / file)

    def array(self, name: str, dtype: DTypeLike = "u1") -> Array:
        return np.frombuffer(self._opened.read(name), as_dtype(dtype))

    def input(self, name: str) -> Input:
        return Input(self._opened.read(name))

    def state(self, name: str, dtype: DTypeLike = "u32") -> State:
        buffer = State(self.array(name, dtype))
        buffer.raw = True
        return buffer

    def output(self, dtype: DTypeLike, count: int) -> Output:
        buffer = Output(dtype, count)
        buffer.raw = True
        return buffer

    def mips(self, names: Sequence[str], dtype: DTypeLike) -> list[Array]:
        return [self.array(name, dtype) for name in names]

    def expect(
        self,
        target: Target,
        name: str,
        dtype: DTypeLike,
        rtol: float = 0,
        atol: float | None = None,
    ) -> Expect | Check:
        """A check that `target` holds what it held in the page, except where that was NaN."""
        expected = self.array(name, dtype)
        if expected.dtype.names:
            return Check(functools.partial(_compare_fields, expected, rtol), target)
        is_number = ~np.isnan(expected)
        places = None if is_number.all() else np.flatnonzero(is_number)
        return Expect(target, expected, rtol=rtol, atol=atol, at=places)


def _compare_fields(expected: Array, rtol: float, _: Initial, words: Array) -> Any:
    """Floats may differ by the tolerance, and integers not at all."""
    actual = words.view(expected.dtype)
    for (path, wanted), (_path, got) in zip(fields_of(expected), fields_of(actual), strict=True):
        tolerance = Tolerance(rtol if wanted.dtype.kind == "f" else 0, None)
        good = tolerance.passes(got, wanted, wanted) | np.isnan(wanted)
        if not good.all():
            at = int(np.argmin(good))
            raise AssertionError(
                f"{path}, index {at}: expected {wanted[at]!s}, got {got[at]!s}; "
                f"{np.count_nonzero(~good):,} of its {good.size:,} values differ"
            )
