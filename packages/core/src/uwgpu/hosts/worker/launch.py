"""Starts a worker process, and is the script that it runs.

This file needs only the standard library. So the command line can run it without importing
`uwgpu`, and the worker's imports, which take longest, go on while the command line does its own.
"""

import gc
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

STDIN, STDOUT, STDERR = 0, 1, 2


def start(
    folder: Path | None = None, import_first: Sequence[Path] = ()
) -> "subprocess.Popen[bytes]":
    """A worker that runs in `folder`, and looks for modules in `import_first` before all else."""
    # With -P, a file beside this one cannot stand in for a library.
    return subprocess.Popen(
        [sys.executable, "-P", "-u", __file__, *import_first],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def _main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's business.
    # The two pipes move to descriptors of their own, out of reach of print() and input().
    plans, answers = os.fdopen(os.dup(STDIN), "rb"), os.fdopen(os.dup(STDOUT), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), STDIN)
    os.dup2(STDERR, STDOUT)
    sys.path[:0] = sys.argv[1:]
    del sys.argv[1:]
    gc.disable()  # Imports make much that lasts and little garbage.
    from uwgpu.hosts.worker.serving import serve

    serve(plans, answers)


if __name__ == "__main__":
    _main()
