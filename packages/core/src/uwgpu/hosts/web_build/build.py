"""Finds or makes the web build.

Third-party libraries are built once for their pins, and kept in the user's cache. Our own code
is packed from its source at each start, so it is never stale.
"""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TypeAlias

from ..cache import BuildError, cache_folder, publish
from . import bytecode
from . import libraries as recipe
from .assets import Assets
from .payload import Payload

__all__ = ["BuildError", "Progress", "ensure", "libraries"]

Progress: TypeAlias = Callable[[str], object]


def _silent(_text: str) -> None:
    pass


def ensure(
    benchmark_files: Iterable[str | Path] = (),
    progress: Progress | None = None,
    download: bool = True,
) -> Assets:
    """Everything that a page loads. Where the libraries cannot be had, `problem` says why."""
    progress = progress or _silent
    payload = Payload.of(benchmark_files)
    if payload.published:
        progress(f"Visitors' browsers will receive {', '.join(payload.published)}.")
    try:
        folder = libraries(progress) if download else _existing()
    except BuildError as error:
        progress(f"Benchmarks cannot run in browsers, and charts are missing: {error}")
        return Assets(payload, None, str(error))
    return Assets(payload, folder, None if folder else "run `uwgpu-server build`")


def libraries(
    progress: Progress | None = None, release: bool = False, out: Path | None = None
) -> Path:
    """The folder of the libraries, built if it is missing or stale, and copied to `out`."""
    progress = progress or _silent
    try:
        folder = _existing()
        if folder is None:
            folder = publish(_cached(release=False), partial(_fetch, progress), recipe.is_current)
        if release:
            folder = _precompiled(folder, progress)
            bytecode.compile_into(folder, Payload.of().contents)
        if out:
            recipe.copy(folder, out)
            if (folder / bytecode.FILE).is_file():
                (out / bytecode.FILE).write_bytes((folder / bytecode.FILE).read_bytes())
        return out or folder
    except OSError as error:
        raise BuildError(f"cannot write the web build: {error}") from None


def _cached(release: bool) -> Path:
    suffix = "-release" if release else ""
    return cache_folder() / f"web-{recipe.stamp()}{suffix}"


def _existing() -> Path | None:
    """The prebuilt folder if one is set; else the cached build, for choice the precompiled one."""
    if not (prebuilt := os.environ.get("UWGPU_WEB_BUILD")):
        cached = (_cached(release=True), _cached(release=False))
        return next(filter(recipe.is_current, cached), None)
    if not recipe.is_current(Path(prebuilt)):
        raise BuildError(
            f"UWGPU_WEB_BUILD names {prebuilt}, which holds no web build of this release: "
            "unset it, and make one with `uwgpu-server build --out FOLDER`"
        )
    return Path(prebuilt)


def _fetch(progress: Progress, work: Path, out: Path) -> None:
    progress("Making the web build, once. Fetching Pyodide and the chart libraries with npm...")
    node_modules = recipe.fetch_node_modules(work)
    progress("Fetching NumPy and pydantic for WebAssembly...")
    wheels = recipe.fetch_wheels(work)
    progress("Compressing...")
    recipe.assemble(node_modules, wheels, out)


def _precompiled(plain: Path, progress: Progress) -> Path:
    folder = _cached(release=True)
    if recipe.is_current(folder):
        return folder
    progress("Precompiling the Python libraries...")
    return publish(folder, partial(recipe.precompile, plain), recipe.is_current)
