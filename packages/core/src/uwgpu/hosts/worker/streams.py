"""Sends a process's output elsewhere for a while."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .launch import STDERR, STDOUT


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


@contextmanager
def silenced() -> Iterator[None]:
    """Drops whatever is printed."""
    with (
        open(os.devnull, "wb") as nowhere,  # noqa: PTH123
        redirected(STDOUT, nowhere.fileno()),
        redirected(STDERR, nowhere.fileno()),
    ):
        yield
