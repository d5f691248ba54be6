"""The key from which this user's secrets derive. A run's secret deletes it from a server."""

import hmac
import os
import secrets
from pathlib import Path
from uuid import UUID

import platformdirs

_KEY_DIGITS = 64
_SECRET_DIGITS = 32


def key_file() -> Path:
    return platformdirs.user_data_path("uwgpu", appauthor=False) / "upload.key"


def secret_for(run_id: UUID, server: str) -> str:
    """The same for this user, run and server each time, so that a lost reply loses nothing.

    Raises `OSError` if the key can be neither read nor stored.
    """
    return hmac.new(_key(), f"{server} {run_id}".encode(), "sha256").hexdigest()[:_SECRET_DIGITS]


def _key() -> bytes:
    file = key_file()
    if not file.exists() or not file.stat().st_size:
        file.parent.mkdir(parents=True, exist_ok=True)
        # If two commands both append a key, they both go on to read the first.
        with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "w") as new:
            new.write(secrets.token_hex(_KEY_DIGITS // 2))
    return file.read_bytes()[:_KEY_DIGITS]
