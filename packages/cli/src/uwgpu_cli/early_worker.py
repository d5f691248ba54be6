"""Starts the worker process before the command line has imported anything large."""

import importlib.util
import runpy
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def early_worker() -> Iterator["subprocess.Popen[bytes]"]:
    """A worker process, which is ended afterwards whether or not a host has taken it."""
    # Importing the launcher would import all of `uwgpu` first, which takes a quarter of a second.
    package = importlib.util.find_spec("uwgpu")
    assert package and package.origin
    launcher = Path(package.origin).parent / "hosts" / "worker" / "launch.py"
    process = runpy.run_path(str(launcher))["start"]()
    try:
        yield process
    finally:
        process.kill()
