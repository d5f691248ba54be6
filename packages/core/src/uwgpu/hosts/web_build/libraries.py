"""The third-party part of the web build: fetched by its pins, trimmed and compressed.

A build is a folder of `GROUP/NAME.gz`, and a stamp of the pins and the recipe that made it.
"""

import gzip
import io
import json
import os
import re
import shutil
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path

from .. import cache
from ..cache import BuildError, run_tool

PINS = Path(__file__).with_name("pins")
STAMP = "stamp"
TARGET: Mapping[str, str] = json.loads((PINS / "package.json").read_bytes())["config"]
"""The `abi` and the `python` of the pinned Pyodide, which the wheels must share."""

_WHEEL_TAGS = (
    f"--platform=pyemscripten_{TARGET['abi']}_wasm32",
    f"--python-version={TARGET['python']}",
    "--implementation=cp",
)
_FROM_NPM = {
    "pyodide/pyodide.mjs": "pyodide",
    "pyodide/pyodide.asm.mjs": "pyodide",
    "pyodide/pyodide.asm.wasm": "pyodide",
    "charts/vega.min.js": "vega/build",
    "charts/vega-lite.min.js": "vega-lite/build",
    "charts/vega-embed.min.js": "vega-embed/build",
}
_ARCHIVES = ("pyodide/python_stdlib.zip", "pyodide/wheels.zip")
FILES = (*_FROM_NPM, *_ARCHIVES)
_NEVER_IMPORTED = re.compile(
    r"""/tests/ | \.(pyi|pxd|h|c|a|ini|pc)$ | \.dist-info/(?!.*(LICEN[CS]E|COPYING))
      | ^numpy/(f2py|_pyinstaller|random/_examples)/ | ^numpy/_core/_(?!multiarray)\w+_tests\.
      | ^pydantic/(v1/|mypy\.py) | ^(pydoc_data|_pyrepl|xmlrpc|wsgiref|dbm)/""",
    re.VERBOSE,
)


def stamp() -> str:
    """Changes with the pins and with this recipe, and with nothing else."""
    return cache.digest_of(*sorted(PINS.glob("*.*")), Path(__file__))


def is_current(folder: Path) -> bool:
    """Whether a folder holds a whole build of these pins."""
    files = [folder / STAMP, *(folder / f"{name}.gz" for name in FILES)]
    return all(file.is_file() for file in files) and files[0].read_text() == stamp()


def archive(files: Mapping[str, bytes]) -> bytes:
    """A reproducible zip that only stores: it travels compressed as a whole, and unpacks fast."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as target:
        for name in sorted(files):
            target.writestr(zipfile.ZipInfo(name), files[name])
    return packed.getvalue()


def _trimmed(*zips: Path) -> bytes:
    """One archive of what these hold, less the files that nothing imports."""
    files: dict[str, bytes] = {}
    for path in zips:
        with zipfile.ZipFile(path) as source:
            names = [n for n in source.namelist() if not _NEVER_IMPORTED.search(n)]
            files |= {name: source.read(name) for name in names}
    return archive(files)


def _store(folder: Path, name: str, data: bytes) -> None:
    target = folder / f"{name}.gz"
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(gzip.compress(data, 6, mtime=0))


def copy(source: Path, target: Path) -> None:
    """Copies a build without its permissions, as a prebuilt folder may be read-only."""
    for name in (*(f"{file}.gz" for file in FILES), STAMP):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes((source / name).read_bytes())


def fetch_node_modules(work: Path) -> Path:
    without_npm = (
        f"the web build needs npm: {cache.INSTALL_NODE}, or set UWGPU_WEB_BUILD to a folder that "
        "`uwgpu-server build --out` made elsewhere"
    )
    return cache.fetch_node_modules(PINS, work, without_npm)


def fetch_wheels(work: Path) -> Path:
    pip = (sys.executable, "-m", "pip", "download", "--only-binary=:all:", "--no-deps")
    pinned = ("--require-hashes", "--requirement", PINS / "wheels.txt")
    run_tool("pip download", work, *pip, *_WHEEL_TAGS, *pinned, "--dest=wheels")
    return work / "wheels"


def assemble(node_modules: Path, wheels: Path, out: Path) -> None:
    """Makes a build from what was fetched, without the network."""
    for name, folder in _FROM_NPM.items():
        _store(out, name, (node_modules / folder / Path(name).name).read_bytes())
    standard, others = _ARCHIVES
    _store(out, standard, _trimmed(node_modules / standard))
    _store(out, others, _trimmed(*wheels.glob("*.whl")))
    (out / STAMP).write_text(stamp())


def precompile(plain: Path, work: Path, out: Path) -> None:
    """Copies a build, with bytecode in place of its Python sources."""
    pyodide = shutil.which(os.environ.get("UWGPU_PYODIDE") or "pyodide")
    if not pyodide:
        raise BuildError(
            "a release build needs pyodide-build on Python 3.14: install it there, and put its "
            "`pyodide` program on PATH or in UWGPU_PYODIDE"
        )
    copy(plain, out)
    for name in _ARCHIVES:
        file = work / Path(name).name
        file.write_bytes(gzip.decompress((plain / f"{name}.gz").read_bytes()))
        run_tool("pyodide py-compile", work, pyodide, "py-compile", "--silent", file)
        _store(out, name, _trimmed(file))
