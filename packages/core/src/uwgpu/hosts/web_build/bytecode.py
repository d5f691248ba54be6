"""Our own modules as bytecode in a release build, which spares each visitor compiling them.

Bytecode is stored under the hash of its source. A module that has changed since the build finds
none, and is compiled in the browser as before.
"""

import hashlib
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from ...files import write_atomically
from ..cache import run_tool
from .libraries import TARGET, archive

FILE = "bytecode.zip"
_TAG = f"cpython-{TARGET['python'].replace('.', '')}"
_HEADER_BYTES = 16
_UNCHECKED = (1).to_bytes(4, "little") + bytes(8)
"""What follows the magic number of a `.pyc` that Python is not to compare with its source."""


def _modules(contents: Mapping[str, bytes]) -> dict[str, str]:
    """The hash of each Python file, by its path."""
    sources = {path: data for path, data in contents.items() if path.endswith(".py")}
    return {path: hashlib.sha256(data).hexdigest() for path, data in sources.items()}


def compile_into(build: Path, contents: Mapping[str, bytes]) -> None:
    """Stores the bytecode of a payload's modules in a build, unless that has it all."""
    sources = {digest: contents[path] for path, digest in _modules(contents).items()}
    if sources.keys() <= read(build).keys():
        return
    with TemporaryDirectory() as work:
        file = Path(work, FILE)
        file.write_bytes(archive({f"{digest}.py": data for digest, data in sources.items()}))
        pyodide = os.environ.get("UWGPU_PYODIDE") or "pyodide"
        run_tool("pyodide py-compile", Path(work), pyodide, "py-compile", "--silent", file)
        write_atomically(build / FILE, file.read_bytes())


def read(build: Path) -> dict[str, bytes]:
    """A build's `.pyc` files by the hashes of their sources. Only a release build has any."""
    if not (build / FILE).is_file():
        return {}
    with zipfile.ZipFile(build / FILE) as stored:
        return {name.removesuffix(".pyc"): stored.read(name) for name in stored.namelist()}


def archive_with(contents: Mapping[str, bytes], compiled: Mapping[str, bytes]) -> bytes:
    """A payload's zip, with the files of `__pycache__` for those modules that were compiled."""
    files = dict(contents)
    for path, digest in _modules(contents).items():
        if code := compiled.get(digest):
            module = PurePosixPath(path)
            name = module.parent / "__pycache__" / f"{module.stem}.{_TAG}.pyc"
            files[str(name)] = code[:4] + _UNCHECKED + code[_HEADER_BYTES:]
    return archive(files)
