"""Runs the real program, as a user's shell does."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "uwgpu_cli"]
NO_DRIVERS = dict.fromkeys(
    [
        "VK_DRIVER_FILES",
        "VK_ICD_FILENAMES",
        "VK_ADD_DRIVER_FILES",
        "__EGL_VENDOR_LIBRARY_FILENAMES",
    ],
    "/absent.json",
)
"""An environment in which Linux finds no adapter."""


def uwgpu(*arguments, status=0, env=None, cwd=None):
    """The finished process. Asserts its exit status, and that no traceback reached the user.

    `env` adds to the environment, and to PYTHONPATH; a value of None unsets.
    """
    paths = filter(None, [(env or {}).get("PYTHONPATH"), os.environ.get("PYTHONPATH")])
    env = {**os.environ, **(env or {}), "PYTHONPATH": os.pathsep.join(paths) or None}
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env={name: value for name, value in env.items() if value is not None},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def results(*arguments, **more):
    """The results of `uwgpu run`, as its JSON gives them."""
    return json.loads(uwgpu("run", *arguments, "--json", "-", **more).stdout)["results"]


def refusal(*arguments, **more):
    """The one line with which a bad command is refused."""
    done = uwgpu(*arguments, status=2, **more)
    assert done.stdout == ""
    (line,) = done.stderr.splitlines()
    assert line.startswith("error: ")
    return line
