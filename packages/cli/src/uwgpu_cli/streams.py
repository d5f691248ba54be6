"""Keeps what other people's code prints away from standard output, which is for results."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from uwgpu.hosts.worker.launch import STDERR, STDOUT
from uwgpu.hosts.worker.streams import redirected


@contextmanager
def prints_aside() -> Iterator[None]:
    """For running users' files and plug-ins in this process."""
    # A Windows console stream cannot write to a descriptor that has become a file.
    with redirected(STDOUT, STDERR), redirect_stdout(sys.stderr):
        yield
