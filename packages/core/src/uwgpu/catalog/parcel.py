"""Users' benchmarks as they arrive in a worker: a notebook's objects, and copies of files.

`hosts/packing.py` makes the parcel. Pyodide is seldom the caller's version of Python and cannot
run its bytecode, so there a function arrives as its source text and is compiled again.
"""

import functools
import linecache
import marshal
import os
import pickle
import sys
from ast import PyCF_ALLOW_TOP_LEVEL_AWAIT
from collections.abc import Iterator
from pathlib import Path
from types import CodeType

from pydantic import ConfigDict

from uwgpu_api_types import Model

from ..errors import UsageError, explain
from .definition import Benchmark


class Parcel(Model):
    """Pickled benchmarks, with the surroundings that they had in the caller's process."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    pickled: bytes
    working_folder: str
    import_path: list[str]
    files: dict[str, bytes] = {}
    """Copies for Pyodide, whose file system is its own, by the paths that they have outside."""

    def unpack(self) -> list[Benchmark]:
        for name, data in self.files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(data)
        Path(self.working_folder).mkdir(parents=True, exist_ok=True)
        os.chdir(self.working_folder)
        sys.path += [folder for folder in self.import_path if folder not in sys.path]
        try:
            benchmarks: list[Benchmark] = pickle.loads(self.pickled)
        except Exception as error:
            raise UsageError(f"a benchmark did not load in the worker: {explain(error)}") from None
        return benchmarks


def make_path(text: str) -> Path:
    """Stands in a pickle for `Path`, whose class depends on the system."""
    return Path(text)


def recompile(source: str, filename: str, name: str, line: int, position: int) -> CodeType:
    """Stands in a pickle for a function's code: the one at `position` in `functions_at`."""
    _remember_source(filename, source)
    return functions_at(source, filename, name, line)[position]


def load_bytecode(marshalled: bytes, source: str) -> CodeType:
    """Stands in a pickle for a function's code, where the worker is the same Python."""
    code: CodeType = marshal.loads(marshalled)
    _remember_source(code.co_filename, source)
    return code


def _remember_source(filename: str, source: str) -> None:
    """Lets an error's message quote the author's line, though no file holds it."""
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)


def functions_at(source: str, filename: str, name: str, line: int) -> list[CodeType]:
    """The code of each function of this name that starts on this line, from left to right.

    There are several only where lambdas share a line.
    """
    every = _nested_code(_compiled(source, filename))
    found = [code for code in every if (code.co_name, code.co_firstlineno) == (name, line)]
    return sorted(found, key=body_start)


def body_start(code: CodeType) -> tuple[int, int]:
    """The line and the column where a function's body begins."""
    # An instruction that the compiler adds has no place, or one that ends in column 0.
    places = [(line, column) for line, _, column, end in code.co_positions() if end]
    return min(((line or 0, column or 0) for line, column in places), default=(0, 0))


@functools.lru_cache(maxsize=16)
def _compiled(source: str, filename: str) -> CodeType:
    # A notebook's cell may await outside any function.
    code: CodeType = compile(source, filename, "exec", PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
    return code


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested_code(constant)
