"""Writing a file so that it is whole or unchanged."""

import os
import shutil
from pathlib import Path
from uuid import uuid4


def write_atomically(path: str | Path, data: bytes) -> None:
    if Path(path).exists() and not Path(path).is_file():
        Path(path).write_bytes(data)  # A pipe or a device cannot be replaced, only written.
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid4().hex}.tmp")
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
