"""Finds or fetches Dawn for Node. A build is npm's `webgpu` package, cut down to this system."""

import os
import shutil
import sys
from functools import partial
from pathlib import Path

from .. import cache
from ..cache import BuildError
from ..protocol import OnPrint

PINS = Path(__file__).with_name("pins")
_STAMP = "stamp"
_KEPT = ("index.js", "package.json", "LICENSE.md")


def ensure(on_print: OnPrint) -> Path:
    """The folder that UWGPU_DAWN_BUILD names; or else the one in the cache, fetched if need be."""
    if prebuilt := os.environ.get("UWGPU_DAWN_BUILD"):
        if not _is_current(Path(prebuilt)):
            raise BuildError(
                f"UWGPU_DAWN_BUILD names {prebuilt}, which holds no Dawn of this release for this "
                "system: unset it, or copy the folder dawn-* from another machine's cache"
            )
        return Path(prebuilt).resolve()
    folder = cache.cache_folder() / f"dawn-{_stamp()}"
    if _is_current(folder):
        return folder
    try:
        return cache.publish(folder, partial(_fetch, on_print), _is_current)
    except OSError as error:
        raise BuildError(f"cannot write Dawn to the cache: {error}") from None


def _stamp() -> str:
    return f"{cache.digest_of(PINS / 'package-lock.json')}-{sys.platform}"


def _is_current(folder: Path) -> bool:
    stamp = folder / _STAMP
    is_whole = all((folder / name).is_file() for name in (_STAMP, *_KEPT))
    return is_whole and any(folder.glob("dist/*/dawn.node")) and stamp.read_text() == _stamp()


def _fetch(on_print: OnPrint, work: Path, out: Path) -> None:
    on_print("Fetching Dawn with npm, once...")
    without_npm = (
        f"fetching Dawn needs npm: {cache.INSTALL_NODE}, or set UWGPU_DAWN_BUILD to a copy of "
        "the folder dawn-* from another machine's cache"
    )
    package = cache.fetch_node_modules(PINS, work, without_npm) / "webgpu"
    (out / "dist").mkdir(parents=True)
    for name in _KEPT:
        shutil.copyfile(package / name, out / name)
    # Node and Python call the systems by the same names. Node's processor may not be Python's.
    for binaries in package.glob(f"dist/{sys.platform}-*"):
        binaries.rename(out / "dist" / binaries.name)
    (out / _STAMP).write_text(_stamp())
