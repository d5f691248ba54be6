"""Packs for a worker the benchmarks that it cannot find by itself."""

import dis
import io
import linecache
import marshal
import site
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from ..catalog.definition import Benchmark
from ..catalog.parcel import Parcel, body_start, functions_at, load_bytecode, make_path, recompile
from ..errors import UsageError, UwgpuError
from ..quantities import format_bytes
from .definitions import Definitions
from .supervisor import Luggage
from .web_build import references
from .web_build.payload import PACKAGES


def pack_for_python(definitions: Definitions) -> Luggage:
    """For another process of this Python, which sees the same files."""
    parcel = Parcel(
        pickled=_Pickler().pack(definitions.objects),
        working_folder=str(definitions.folder),
        import_path=[str(Path(folder).absolute()) for folder in sys.path],
    )
    return Luggage([str(file) for file in definitions.files], parcel, definitions.objects)


def pack_for_pyodide(definitions: Definitions) -> Luggage:
    """Also holds the source of the functions, and a copy of each file that they refer to."""
    pickler = _SourcePickler()
    pickled = pickler.pack(definitions.objects)
    if len(pickled) > references.MAX_BYTES:
        raise UsageError(
            f"the benchmark holds more than the {format_bytes(references.MAX_BYTES)} of data "
            "that a browser or Dawn can be sent: generate its inputs with uwgpu.Random"
        )
    needed = pickler.needed_files()
    for file in definitions.files:
        needed.update(references.needed_by([file], file.parent, working_folder=definitions.folder))
    parcel = Parcel(
        pickled=pickled,
        working_folder=_in_pyodide(definitions.folder),
        import_path=[_in_pyodide(folder) for folder in _own_import_path()],
        files={_in_pyodide(file): file.read_bytes() for file in needed},
    )
    return Luggage([_in_pyodide(file) for file in definitions.files], parcel, definitions.objects)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles by name what a worker can import, and everything else by value."""

    def __init__(self) -> None:
        self._output = io.BytesIO()
        super().__init__(self._output)
        self._sources: dict[str, str] = {}
        """The text of each script or cell that defines a function, by its name."""
        self._seen: set[str] = set()
        self._by_value: list[ModuleType] = []
        self.imported: list[ModuleType] = []
        """The modules that the worker may have to import."""

    def pack(self, benchmarks: Sequence[Benchmark]) -> bytes:
        try:
            self.dump(list(benchmarks))
        except UwgpuError:
            raise
        except Exception as error:
            names = ", ".join(benchmark.name for benchmark in benchmarks)
            raise UsageError(
                f"{names} cannot be sent to a worker: {error}. "
                "Define it in a file, and give the file's path"
            ) from None
        finally:
            for module in self._by_value:
                cloudpickle.unregister_pickle_by_value(module)
        return self._output.getvalue()

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, CodeType):
            return load_bytecode, (marshal.dumps(value), self._source_of(value))
        if isinstance(value, ModuleType):
            self._note_module(value.__name__)
        elif isinstance(value, FunctionType | type):
            self._note_module(value.__module__)
        return super().reducer_override(value)

    def _source_of(self, code: CodeType) -> str:
        name = code.co_filename
        if name not in self._sources:
            self._sources[name] = "".join(linecache.getlines(name))
        return self._sources[name]

    def _note_module(self, name: str) -> None:
        if name in self._seen or name == "__main__" or name not in sys.modules:
            return
        self._seen.add(name)
        package = name.partition(".")[0]
        if any(finder.find_spec(package, None) for finder in sys.meta_path):
            self.imported.append(sys.modules[name])
        elif name not in cloudpickle.list_registry_pickle_by_value():
            # It was run from a path, as a benchmark file or a test module is.
            cloudpickle.register_pickle_by_value(sys.modules[name])
            self._by_value.append(sys.modules[name])


class _SourcePickler(_Pickler):
    """Pickles a function's source in place of its bytecode, and notes what files it may read."""

    def __init__(self) -> None:
        super().__init__()
        self._paths: set[Path] = set()

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, CodeType):
            return recompile, self._locate(value)
        if isinstance(value, Path):
            self._paths.add(value.absolute())
            text = _in_pyodide(value) if value.is_absolute() else value.as_posix()
            return make_path, (text,)
        return super().reducer_override(value)

    def _locate(self, code: CodeType) -> tuple[str, str, str, int, int]:
        """The arguments with which `parcel.recompile` gives this code."""
        filename, name, line = code.co_filename, code.co_name, code.co_firstlineno
        source = self._source_of(code)
        candidates = functions_at(source, filename, name, line)
        for position, candidate in enumerate(candidates):
            in_place = len(candidates) == 1 or body_start(candidate) == body_start(code)
            if in_place and _words_of(candidate) <= _words_of(code):
                return source, filename, name, line, position
        raise UsageError(
            f"a browser or Dawn needs the source of {code.co_qualname}, which is not to be found "
            "or has changed: define the benchmark in a file, and give the file's path"
        )

    def needed_files(self) -> set[Path]:
        """The user's own modules, and the files that a path or a string of the sources names."""
        needed = {path for path in self._paths if path.is_file()}
        folders = {Path.cwd(), *(path for path in self._paths if path.is_dir())}
        for filename, source in self._sources.items():
            script = Path(filename).absolute()
            for folder in {*folders, script.parent} if script.is_file() else folders:
                needed.update(references.needed_by_text(source, folder / script.name))
        for module in self.imported:
            file = Path(getattr(module, "__file__", None) or "")
            if module.__name__.partition(".")[0] in PACKAGES or is_library(file):
                continue
            for folder in filter(file.is_relative_to, _own_import_path()):
                needed.update(references.needed_by([file], folder))
        return needed


def _words_of(code: CodeType) -> set[object]:
    """The names, constants and operators of a function, by which an edit of its source shows."""
    operators = [step for step in dis.get_instructions(code) if step.opname.endswith("_OP")]
    words: set[object] = {*code.co_names, *(operator.argrepr for operator in operators)}
    for constant in code.co_consts:
        words |= _words_of(constant) if isinstance(constant, CodeType) else {constant}
    return words


def is_library(path: Path) -> bool:
    """Whether a path is in the standard library or among the installed packages."""
    folders = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    return any(path.is_relative_to(folder) for folder in folders)


def _own_import_path() -> list[Path]:
    """The folders from which the user's own modules come."""
    folders = [Path(folder).absolute() for folder in sys.path]
    return [folder for folder in folders if folder.is_dir() and not is_library(folder)]


def _in_pyodide(path: Path) -> str:
    """Where an absolute path is in Pyodide's file system. A Windows drive becomes a folder."""
    return "/" + path.as_posix().lstrip("/")
