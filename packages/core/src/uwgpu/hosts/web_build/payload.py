"""The Python that travels to a browser: our packages, installed plug-ins and users' files."""

import dataclasses
import importlib.util
import os
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import entry_points
from pathlib import Path

from ...errors import UsageError
from .references import needed_by

PACKAGES = ("uwgpu_api_types", "uwgpu", "uwgpu_microbenchmarks")
_WORKER = ("uwgpu.page.worker",)
_LEFT_BEHIND = re.compile(r"uwgpu/(hosts/|capture/(?!__init__\.py|snapshots\.py))")
"""A page has no processes or sockets, and only replays a capture, so these parts do not travel."""
_ROOT = "/uwgpu"
"""Where the worker unpacks it all. It is on the import path there."""


def _location(module: str) -> Path:
    """A package's folder, or a module's file."""
    spec = importlib.util.find_spec(module)
    if spec is None:
        raise ModuleNotFoundError(f"no module named {module!r}")
    return Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))


def _sources(location: Path) -> list[Path]:
    if location.is_file():
        return [location]
    return sorted(file for file in location.rglob("*") if file.suffix in (".py", ".wgsl"))


def _read(files: Iterable[Path], base: Path, prefix: str = "") -> dict[str, bytes]:
    return {prefix + file.relative_to(base).as_posix(): file.read_bytes() for file in files}


@dataclasses.dataclass(frozen=True)
class Payload:
    """The files that Pyodide unpacks, by their paths there, and what it runs of them at first."""

    contents: Mapping[str, bytes]
    modules: Sequence[str]
    """Imported when the worker starts."""
    files: Sequence[str]
    """Users' benchmark files, as the worker can open them, in the order given."""
    published: Sequence[str]
    """The names of those files, and of what travels with them."""

    @classmethod
    def of(cls, benchmark_files: Iterable[str | Path] = ()) -> "Payload":
        contents: dict[str, bytes] = {}
        for location in map(_location, PACKAGES):
            contents |= _read(_sources(location), location.parent)
        contents = {name: data for name, data in contents.items() if not _LEFT_BEHIND.match(name)}
        files, published = [], []
        for number, given in enumerate(benchmark_files):
            file = Path(given).resolve()
            needed = needed_by([file], file.parent)
            # Only the folders between these files are named, and none above them.
            base = Path(os.path.commonpath([path.parent for path in needed]))
            contents |= _read(needed, base, f"files/{number}/")
            files.append(f"{_ROOT}/files/{number}/{file.relative_to(base).as_posix()}")
            published += [path.relative_to(base).as_posix() for path in needed]
        return cls(contents | _plug_ins(), [], files, published).with_modules(_WORKER)

    @property
    def start_arguments(self) -> dict[str, Sequence[str]]:
        """The arguments of `uwgpu.page.calls.start`."""
        return {"modules": self.modules, "files": self.files}

    def with_package(self, name: str) -> "Payload":
        """Adds an installed package that is pure Python."""
        location = _location(name)
        added = _read(_sources(location), location.parent)
        return dataclasses.replace(self, contents={**self.contents, **added})

    def with_modules(self, modules: Sequence[str]) -> "Payload":
        """Adds single modules, without the `__init__` of the packages around them."""
        added = {f"{name.replace('.', '/')}.py": _location(name).read_bytes() for name in modules}
        return dataclasses.replace(
            self, contents={**self.contents, **added}, modules=[*self.modules, *modules]
        )


def _plug_ins() -> dict[str, bytes]:
    """Each plug-in's package, with the metadata by which the registry finds it there too."""
    contents: dict[str, bytes] = {}
    for number, plugin in enumerate(entry_points(group="uwgpu.benchmarks")):
        try:
            location = _location(plugin.module.partition(".")[0])
            inside = location if location.is_dir() else location.parent
            needed = needed_by(_sources(location), inside, imports=False)
        except (ModuleNotFoundError, UsageError) as error:
            warnings.warn(
                f"the plug-in {plugin.name!r} cannot run in a browser: {error}", stacklevel=1
            )
            continue
        contents |= _read((f for f in needed if f.is_relative_to(inside)), location.parent)
        metadata = f"plugin{number}-0.dist-info"
        declared = f"[uwgpu.benchmarks]\n{plugin.name} = {plugin.value}\n"
        contents[f"{metadata}/entry_points.txt"] = declared.encode()
        contents[f"{metadata}/METADATA"] = f"Name: plugin{number}\nVersion: 0\n".encode()
    return contents
