"""Where `--json` puts a run."""

import os
import sys
import tempfile
from pathlib import Path

from uwgpu import Results, UsageError, UwgpuError

STANDARD_OUTPUT = "-"


class Destination:
    """What `--json` was given: a file, standard output, or nothing. A bad file is refused now."""

    def __init__(self, given: str | None) -> None:
        self.is_standard_output = given == STANDARD_OUTPUT
        self.file: Path | None = None
        if given is not None and not self.is_standard_output:
            check_writable(given)
            self.file = Path(given).absolute()

    def save(self, run: Results) -> None:
        if self.is_standard_output:
            sys.stdout.buffer.write(run.model_dump_json(indent=1).encode() + b"\n")
            sys.stdout.flush()
        elif self.file:
            save(run, self.file)


def check_writable(destination: str) -> None:
    """Refuses now what would fail, or do harm, once the measuring is done."""
    if destination == STANDARD_OUTPUT:
        return
    path = Path(destination)
    if path.suffix.lower() in (".py", ".wgsl"):
        raise UsageError(f"--json takes the file to write, and would overwrite {destination}")
    try:
        if path.is_dir() or destination.endswith(("/", os.sep)):
            raise UsageError(f"cannot write {destination}: it is a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise UsageError(f"cannot write {destination}: Permission denied")
        if path.is_file() or not path.exists():
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise UsageError(f"cannot write {destination}: {error.strerror}") from None


def save(run: Results, destination: Path) -> None:
    """If that fails, the run is kept in another file, which the error names."""
    try:
        run.save(destination)
    except OSError as error:
        problem = f"cannot write {destination}: {error.strerror}"
        refuge = Path(tempfile.gettempdir(), f"uwgpu-{run.id}.json")
        try:
            run.save(refuge)
        except OSError:
            raise UwgpuError(problem) from None
        raise UwgpuError(f"{problem}; the run is in {refuge}") from None
