"""Digests of Python objects, which tell whether two workloads or two references are the same."""

import functools
import hashlib
from collections.abc import Mapping
from enum import Enum
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from uuid import uuid4

import numpy as np

_SMALL_ARRAY = 256
"""Bytes. An array up to this size holds parameters, and a larger one data."""
_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes, range, slice, Enum)
_PLAIN_IN_NUMPY = (np.generic, np.dtype, np.ufunc)


def of_work(workloads: object) -> str:
    """Changes with whatever can change a time: shaders, grids, sizes and parameters.

    It is the same in every process. Of data it sees only the shape, and of a check only the code.
    """
    return _Digest(exact=False).of(workloads)


def of_computation(function: object) -> str:
    """Equal within a process for functions that have the same code and the same captured values."""
    return _Digest(exact=True).of(function)


class _Digest:
    def __init__(self, exact: bool) -> None:
        self._exact = exact
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}
        """Each object with an identity, and its number. Holding it keeps its id from reuse."""

    def of(self, thing: object) -> str:
        try:
            self._add(thing)
        except (RecursionError, ValueError):  # Too deep, or a variable that has no value yet.
            self._write(uuid4())
        return self._hash.hexdigest()[:16]

    def _write(self, *parts: object) -> None:
        self._hash.update(repr(parts).encode(errors="replace"))

    def _add(self, thing: object) -> None:
        if isinstance(thing, (*_PLAIN, *_PLAIN_IN_NUMPY, PurePath)):
            self._write(thing)
        elif isinstance(thing, type | ModuleType):
            # A class that a function makes may capture values, and its id may be used again.
            is_local = "<locals>" in getattr(thing, "__qualname__", "")
            self._write(thing.__name__, self._exact and (uuid4() if is_local else id(thing)))
        elif isinstance(thing, tuple | list | set | frozenset):
            self._write(len(thing))
            for item in thing if isinstance(thing, tuple | list) else sorted(thing, key=repr):
                self._add(item)
        elif isinstance(thing, Mapping):
            self._add(list(thing.items()))
        elif isinstance(thing, CodeType):
            self._add((thing.co_code, thing.co_names, thing.co_consts))
        elif id(thing) in self._seen:
            self._write("again", self._seen[id(thing)][0])
        else:
            self._seen[id(thing)] = len(self._seen), thing
            self._write(type(thing).__name__)
            self._add(self._parts(thing))

    def _parts(self, thing: object) -> object:
        exact = self._exact
        match thing:
            case np.ndarray():
                seen = exact or thing.nbytes <= _SMALL_ARRAY
                contents = hashlib.sha256(thing.tobytes()).digest() if seen else None
                return thing.dtype, thing.shape, contents
            case FunctionType() if exact:
                captured = [cell.cell_contents for cell in thing.__closure__ or ()]
                defaults = thing.__defaults__, thing.__kwdefaults__
                return thing.__code__, id(thing.__globals__), captured, defaults
            case FunctionType():
                return thing.__code__
            case MethodType():
                return thing.__func__, thing.__self__ if exact else None
            case BuiltinFunctionType():
                return thing.__name__, thing.__self__ if exact else None
            case functools.partial():
                return thing.func, thing.args, thing.keywords
        has_slots = any(vars(base).get("__slots__") for base in type(thing).__mro__)
        if hasattr(thing, "__dict__") and not has_slots:
            return type(thing), vars(thing)
        # What cannot be seen into equals nothing else, where equality must be certain.
        return uuid4().hex if exact else None
