"""Finds benchmarks: the built-in collection, installed plug-ins and users' files."""

import functools
import hashlib
import importlib
import importlib.util
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from ..errors import UsageError, explain, unknown
from .axes import fold_name
from .declarations import DECLARED, Declaration, Group
from .definition import DEFINED, Benchmark

_COLLECTION = "uwgpu_microbenchmarks"

D = TypeVar("D", bound=Declaration)


@contextmanager
def _all_or_nothing() -> Iterator[dict[str, Benchmark]]:
    """Yields the benchmarks as they were. If the block fails, what it registered is undone."""
    before, declared_before = dict(DEFINED), dict(DECLARED)
    try:
        yield before
    except BaseException:
        DEFINED.clear()
        DEFINED.update(before)
        DECLARED.clear()
        DECLARED.update(declared_before)
        raise


@functools.cache
def _load_installed() -> None:
    # What the caller defined first keeps its name: importing the collection must not fail on it.
    own = {name: b for name, b in DEFINED.items() if not is_built_in(b)}
    for name in own:
        del DEFINED[name]
    # The collection's groups and headlines come first, whoever declared first.
    own_declarations = dict(DECLARED)
    DECLARED.clear()
    if importlib.util.find_spec(_COLLECTION):
        importlib.import_module(_COLLECTION)
    DECLARED.update(own_declarations)
    clashes = [name for name in own if name in DEFINED]
    DEFINED.update({name: b for name, b in own.items() if name not in clashes})
    for name in clashes:
        message = f"{name!r} names a built-in benchmark; rename yours, or pass it as an object"
        warnings.warn(message, stacklevel=1)
    for plugin in entry_points(group="uwgpu.benchmarks"):
        try:
            with _all_or_nothing():
                plugin.load()
        except Exception as error:
            message = f"the plug-in {plugin.name!r} did not load: {explain(error)}"
            warnings.warn(message, stacklevel=1)


def is_built_in(benchmark: Benchmark) -> bool:
    return benchmark.function.__module__.partition(".")[0] == _COLLECTION


def benchmarks() -> dict[str, Benchmark]:
    """Every known benchmark by name, group by group."""
    _load_installed()
    order = [group.name for group in declared(Group)] + [b.group for b in DEFINED.values()]
    return {b.name: b for b in sorted(DEFINED.values(), key=lambda b: order.index(b.group))}


def declared(kind: type[D]) -> list[D]:
    """Every declaration of one kind, such as `Group`, in the order in which they were made."""
    _load_installed()
    return [declaration for declaration in DECLARED.values() if isinstance(declaration, kind)]


def find(name: str) -> Benchmark:
    """The benchmark of this name, whatever its case and separators."""
    known = benchmarks()
    if found := known.get(name) or {fold_name(n): b for n, b in known.items()}.get(fold_name(name)):
        return found
    raise unknown("benchmark", name, [*known, *dict.fromkeys(b.group for b in known.values())])


def load_file(path: str | Path) -> list[Benchmark]:
    """Runs a Python file, as `python FILE` would but for its name, and returns its benchmarks."""
    _load_installed()
    file = Path(path).resolve()
    try:
        source = importlib.util.decode_source(file.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except (UnicodeDecodeError, SyntaxError):  # The latter, for such bytes in the first two lines.
        raise UsageError(f"cannot read {path}: it is not UTF-8; save it as UTF-8") from None
    module = ModuleType(f"uwgpu_file_{hashlib.sha256(bytes(file)).hexdigest()[:12]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    try:
        with _all_or_nothing() as before:
            exec(compile(source, file, "exec", dont_inherit=True), module.__dict__)
    except (Exception, SystemExit) as error:
        named = f"{file.name}: " if isinstance(error, UsageError | SystemExit) else ""
        raise UsageError(named + explain(error)) from None
    found = [b for name, b in DEFINED.items() if before.get(name) is not b]
    found += [b for b in vars(module).values() if isinstance(b, Benchmark) and b not in found]
    if not found:
        raise UsageError(f"{path} defines no benchmark; decorate a function with @uwgpu.benchmark")
    return found
