"""Loads benchmarks from one of two copies of a project, with nothing of the other copy."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from uwgpu import UsageError
from uwgpu.catalog import registry
from uwgpu.hosts.packing import is_library

_HARNESS = ("uwgpu", "uwgpu_api_types", "uwgpu_cli")
"""Both sides are measured by the harness that is running, even where it is in the repository."""


@dataclass(frozen=True)
class Checkout:
    """A folder with the project's files: the working tree itself, or a copy of a revision."""

    root: Path
    working_tree: Path
    former_names: Mapping[Path, Path] = field(default_factory=dict)
    """This checkout's paths of the files that have others in the working tree."""

    @property
    def _original(self) -> "Checkout":
        return Checkout(self.working_tree, self.working_tree)

    def counterpart(self, path: Path) -> Path:
        """This checkout's version of a path in the working tree."""
        relative = path.resolve().relative_to(self.working_tree)
        return self.root / self.former_names.get(relative, relative)

    def holds(self, file: Path) -> bool:
        """Whether a file is this checkout's own. A virtual environment within it is not."""
        return file.resolve().is_relative_to(self.root) and not is_library(file)

    def import_folders(self) -> list[Path]:
        """This checkout's versions of the project's folders on the import path.

        An editable install or PYTHONPATH would otherwise give both sides the new code.
        """
        return [
            self.counterpart(folder)
            for folder in map(Path, sys.path)
            if self._original.holds(folder)
            and not any((folder / name).is_dir() for name in _HARNESS)
        ]

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Within it, files and modules come from this checkout. Afterwards they are forgotten."""
        folder, import_path, known = self.counterpart(Path.cwd()), sys.path.copy(), {*sys.modules}
        folder.mkdir(parents=True, exist_ok=True)
        sys.path[:0] = map(str, self.import_folders())
        try:
            with chdir(folder), registry.fresh():
                yield
                self._forget_modules(sys.modules.keys() - known)
        finally:
            sys.path[:] = import_path

    def _forget_modules(self, imported: set[str]) -> None:
        """Drops the project's modules, and those whose import registers benchmarks."""
        registering = {_package(b.function.__module__) for b in registry.benchmarks().values()}
        # A namespace package finds its folders through its parent, so all are looked up first.
        places = {name: _place_of(name) for name in imported if _package(name) not in _HARNESS}
        for name, place in places.items():
            if place and place.is_file() and self._was_missed(place):
                raise UsageError(
                    f"{name} would be imported from the working tree: put the folder that holds "
                    f"{_package(name)} on PYTHONPATH, so that each side has its own"
                )
            if _package(name) in registering or (place and self.holds(place)):
                del sys.modules[name]

    def _was_missed(self, file: Path) -> bool:
        """Whether a file is the working tree's, although this checkout has its own version."""
        return (
            self._original.holds(file) and not self.holds(file) and self.counterpart(file).exists()
        )


def _place_of(name: str) -> Path | None:
    """A module's file, or the folder of a package that has no `__init__.py`."""
    attributes = getattr(sys.modules[name], "__dict__", {})
    place = attributes.get("__file__") or next(iter(attributes.get("__path__", ())), None)
    return Path(place) if place else None


def _package(module: str) -> str:
    return module.partition(".")[0]
