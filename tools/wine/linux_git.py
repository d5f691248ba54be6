"""Stands in for Git for Windows, by running the Linux git with its paths translated.

Like Git for Windows as it is installed by default, it checks text out with CRLF line endings.
"""

import ctypes
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path


def for_linux(text):
    """Wine's drive Z: is the root of the Linux file system."""
    return re.sub(r"[Zz]:([\\/].*)", lambda path: path[1].replace("\\", "/"), str(text))


def run_on_linux(script):
    """Wine's own call for this. Unlike CreateProcess, it can wait for a Linux program."""
    arguments = (ctypes.c_char_p * 4)(b"/bin/sh", b"-c", script.encode(), None)
    return ctypes.windll.ntdll["__wine_unix_spawnvp"](arguments, True)


def main():
    settings = [f"{name}={value}" for name, value in os.environ.items() if name.startswith("GIT_")]
    git = ["env", *settings, "git", "-c", "core.autocrlf=true", "-C", Path.cwd(), *sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        output, errors = Path(folder, "output"), Path(folder, "errors")
        into = [shlex.quote(for_linux(file)) for file in (output, errors)]
        status = run_on_linux(f"{shlex.join(map(for_linux, git))} >{into[0]} 2>{into[1]}")
        drive = b"Z:" if "--show-toplevel" in sys.argv and status == 0 else b""
        sys.stdout.buffer.write(drive + output.read_bytes())
        sys.stderr.buffer.write(errors.read_bytes())
    return status


if __name__ == "__main__":
    sys.exit(main())
