"""Writes a capture's files, and never over anything but an untouched earlier capture."""

import hashlib
import shutil
import tempfile
import zipfile
from pathlib import Path

from ..errors import UsageError
from ..files import check_can_create_in
from .benchmarks import Capture
from .recording import Store
from .script import ARCHIVE, write_script

SCRIPT = "captured.py"
_MANIFEST = ".captured.sha256"
"""The hash of each file as it was written."""
_DISPOSABLE = ("__pycache__", ".DS_Store", _MANIFEST)


def check_folder(folder: Path) -> None:
    """Refuses a folder in which a capture would lose something, or cannot be written."""
    try:
        existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        check_can_create_in(existing)
        others = _other_things(folder) if folder.exists() else []
    except OSError as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}") from None
    if others:
        raise UsageError(
            f"{folder} holds {others[0].name}, which is no unedited part of a capture: "
            "choose an empty or a new folder"
        )


def _other_things(folder: Path) -> list[Path]:
    manifest = folder / _MANIFEST
    written = manifest.read_text("utf-8", "replace").splitlines() if manifest.exists() else []
    entries = (entry for entry in sorted(folder.iterdir()) if entry.name not in _DISPOSABLE)
    names = {line.partition("  ")[2] for line in written}
    return [e for e in entries if e.name not in names or _manifest_line(e) not in written]


def _manifest_line(file: Path) -> str:
    with file.open("rb") as opened:
        return f"{hashlib.file_digest(opened, 'sha256').hexdigest()}  {file.name}"


def write_folder(capture: Capture, store: Store, folder: Path) -> Path:
    """Returns the path of `captured.py`."""
    check_folder(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = [entry for entry in folder.iterdir() if entry.name not in _DISPOSABLE]
        # The earlier capture goes only once the new one is whole.
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as draft:
            _write_files(capture, store, Path(draft))
            for file in earlier:
                file.unlink()
            shutil.rmtree(folder / "__pycache__", ignore_errors=True)
            for file in Path(draft).iterdir():
                file.replace(folder / file.name)
    except OSError as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}") from None
    return folder / SCRIPT


def _write_files(capture: Capture, store: Store, folder: Path) -> None:
    (folder / SCRIPT).write_text(write_script(capture.replays), "utf-8")
    used = {file for replay in capture.replays for file in replay.shaders}
    for code, file in capture.shaders.names.items():
        if file in used:
            (folder / file).write_bytes(code.encode())
    with zipfile.ZipFile(folder / ARCHIVE, "w") as archive:
        for name in sorted(capture.snapshots):
            # An entry without a date makes equal captures equal files.
            archive.writestr(zipfile.ZipInfo(name), store.read(name), zipfile.ZIP_DEFLATED, 1)
    lines = [f"{_manifest_line(file)}\n" for file in sorted(folder.iterdir())]
    (folder / _MANIFEST).write_text("".join(lines), "utf-8")
