"""Finds benchmarks: the built-in collection, installed plug-ins and users' files."""

import hashlib
import importlib
import importlib.util
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from ..errors import UsageError, explain, unknown
from .axes import fold_name
from .declarations import DECLARED, Declaration, Group
from .definition import DEFINED, Benchmark

_COLLECTION = "uwgpu_microbenchmarks"

D = TypeVar("D", bound=Declaration)


_installed_are_loaded = False


def _replace_all(
    defined: Mapping[str, Benchmark], declarations: Mapping[tuple[type, str], Declaration]
) -> None:
    """Changes the two registries in place, as other modules hold on to them."""
    DEFINED.clear()
    DEFINED.update(defined)
    DECLARED.clear()
    DECLARED.update(declarations)


@contextmanager
def _all_or_nothing() -> Iterator[dict[str, Benchmark]]:
    """Yields the benchmarks as they were. If the block fails, what it registered is undone."""
    defined, declarations = dict(DEFINED), dict(DECLARED)
    try:
        yield defined
    except BaseException:
        _replace_all(defined, declarations)
        raise


@contextmanager
def fresh() -> Iterator[None]:
    """An empty registry for the block, such as for the benchmarks of another checkout.

    A module registers its benchmarks only when it is first imported, so the caller must take the
    collection and the plug-ins out of `sys.modules` if they are to be found again.
    """
    global _installed_are_loaded
    defined, declarations, were_loaded = dict(DEFINED), dict(DECLARED), _installed_are_loaded
    _replace_all({}, {})
    _installed_are_loaded = False
    try:
        yield
    finally:
        _replace_all(defined, declarations)
        _installed_are_loaded = were_loaded


def _load_installed() -> None:
    """Imports the built-in collection and the plug-ins, once."""
    global _installed_are_loaded
    if not _installed_are_loaded:
        _load_collection()
        _load_plug_ins()
        _installed_are_loaded = True


def _load_collection() -> None:
    # What the caller registered first is set aside: the collection must not fail on a name that
    # is taken, and its groups and headlines come first.
    own = {name: b for name, b in DEFINED.items() if not is_built_in(b)}
    own_declarations = dict(DECLARED)
    _replace_all({name: b for name, b in DEFINED.items() if name not in own}, {})
    if importlib.util.find_spec(_COLLECTION):
        importlib.import_module(_COLLECTION)
    DECLARED.update(own_declarations)
    for name, benchmark in own.items():
        if DEFINED.setdefault(name, benchmark) is not benchmark:
            message = f"{name!r} names a built-in benchmark; rename yours, or pass it as an object"
            warnings.warn(message, stacklevel=1)


def _load_plug_ins() -> None:
    from importlib.metadata import entry_points  # It is slow to import.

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
    by_folded_name = {fold_name(each): benchmark for each, benchmark in known.items()}
    if found := known.get(name) or by_folded_name.get(fold_name(name)):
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
    if "\0" in source:  # Python's own complaint about it names no file.
        raise UsageError(f"cannot read {path}: it is not UTF-8 text, as it holds a NUL character")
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
