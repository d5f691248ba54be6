"""Keeps what other people's code prints away from standard output, which is for results."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

STDIN, STDOUT, STDERR = 0, 1, 2


@contextmanager
def redirected(descriptor: int, target: int) -> Iterator[None]:
    """Sends a file descriptor to another, so C libraries and child processes follow too."""
    sys.stdout.flush()
    saved = os.dup(descriptor)
    os.dup2(target, descriptor)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, descriptor)
        os.close(saved)


def quieten_mesa() -> None:
    """Mesa looks for a Wayland socket in XDG_RUNTIME_DIR, and complains aloud if that is unset."""
    if sys.platform == "linux" and not os.environ.get("XDG_RUNTIME_DIR"):
        os.environ["XDG_RUNTIME_DIR"] = os.devnull
