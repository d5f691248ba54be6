"""Keeps what other people's code prints away from standard output, which is for results."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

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


@contextmanager
def prints_aside() -> Iterator[None]:
    """For running users' files and plug-ins in this process."""
    # A Windows console stream cannot write to a descriptor that has become a file.
    with redirected(STDOUT, STDERR), redirect_stdout(sys.stderr):
        yield
