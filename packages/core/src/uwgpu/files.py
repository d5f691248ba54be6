"""Writing a file so that it is whole or unchanged."""

import os
import shutil
from pathlib import Path
from uuid import uuid4


def check_can_create_in(folder: Path) -> None:
    """Raises `OSError` unless a file can be made there.

    On Windows, `tempfile` takes a refusal for a name that is in use, and tries others for hours.
    """
    trial = _draft_in(folder)
    trial.touch(exist_ok=False)
    trial.unlink()


def _draft_in(folder: Path) -> Path:
    return folder / f".{uuid4().hex}.tmp"


def write_atomically(path: str | Path, data: bytes) -> None:
    if Path(path).exists() and not Path(path).is_file():
        Path(path).write_bytes(data)  # A pipe or a device cannot be replaced, only written.
        return
    target = Path(path).resolve()
    draft = _draft_in(target.parent)
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
