"""Works out a problem's expected values once, for all the configurations that solve it.

Two checks share their values only if their functions have the same code and have captured equal
values, on equal inputs. A reference that depends on a tuned axis is so never shared.
"""

import copy
import dataclasses
import weakref
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..execution.contents import Contents
from ..execution.linking import Program
from ..quantities import MiB
from ..workload.checks import Expect, Initial, spread
from ..workload.generated import Array, Generated
from . import fingerprints

_MOST_BYTES = 256 * MiB
"""Kept for one reference, indices included."""
_MOST_REFERENCES = 4
_TRIAL_RUNS = 64
"""A trial compares this many runs of 64 elements, and the places that the GPU finds suspect."""


class _KnownValues:
    """The parts of one reference that have been worked out."""

    def __init__(self) -> None:
        self._parts: list[tuple[Array, Array]] = []
        """Sorted indices, and the values there."""
        self._bytes = 0

    def get(self, index: Array) -> Array | None:
        """The values at sorted indices, if all of them are known."""
        if not self._parts:
            return None
        values, found = np.empty(len(index), self._parts[0][1].dtype), np.zeros(len(index), bool)
        for known, known_values in self._parts:
            if np.array_equal(known, index):
                return known_values
            overlap = slice(*np.searchsorted(index, [known[0], known[-1] + 1]))
            places = np.searchsorted(known, index[overlap])
            hits = known[places] == index[overlap]
            values[overlap][hits] = known_values[places[hits]]
            found[overlap] |= hits
        return values if found.all() else None

    def add(self, index: Array, values: Array) -> None:
        same_type = not self._parts or values.dtype == self._parts[0][1].dtype
        if same_type and self._bytes + index.nbytes + values.nbytes <= _MOST_BYTES:
            self._parts.append((index.copy(), values.copy()))
            self._bytes += index.nbytes + values.nbytes


class SharedReferences:
    """Gives the programs of a search checks that remember their expected values."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, int], _KnownValues] = {}
        """By the function's fingerprint and the seed, from the least to the most recently used."""
        self._fingerprints = weakref.WeakKeyDictionary[Expect, str]()
        """Taken before a function first runs, as it may keep things of its own."""

    def for_contest(self, program: Program, briefly: bool) -> Program:
        """The program with sharing checks. With `briefly`, they compare only a sample."""
        shared = copy.copy(program)
        shared.checks = [
            self._share(check, program, briefly) if isinstance(check, Expect) else check
            for check in program.checks
        ]
        return shared

    def _share(self, check: Expect, program: Program, briefly: bool) -> Expect:
        expected, sample = check.expected, check.sample
        if callable(expected):
            if check not in self._fingerprints:
                # Generated inputs get their contents from their order.
                inputs = [r.data for r in program.usage if isinstance(r.data, Generated)]
                self._fingerprints[check] = fingerprints.of_computation((expected, inputs))
            expected = partial(self._expected, expected, self._fingerprints[check])
        if briefly and sample is None and check.at is None:
            sample = partial(spread, program.resource(check.target).count, _TRIAL_RUNS, 64)
        return dataclasses.replace(check, expected=expected, sample=sample)

    def _expected(
        self,
        function: Callable[[Initial, Array], ArrayLike],
        fingerprint: str,
        initial: Initial,
        index: Array,
    ) -> ArrayLike:
        assert isinstance(initial, Contents)
        key = fingerprint, initial.seed
        known = self._known[key] = self._known.pop(key, _KnownValues())
        if len(self._known) > _MOST_REFERENCES:
            del self._known[next(iter(self._known))]
        if (values := known.get(index)) is not None:
            return values
        computed = function(initial, index)
        if isinstance(computed, np.ndarray) and computed.size == len(index):
            known.add(index, computed.ravel())
        return computed
