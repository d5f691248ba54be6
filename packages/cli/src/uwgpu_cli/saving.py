"""Where `--json` puts a run, and `-o` what is made of runs."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from uwgpu import Results, UsageError, UwgpuError
from uwgpu.files import check_can_create_in, write_atomically

from .terminal import console, printable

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
            check_can_create_in(path.resolve().parent)
    except OSError as error:
        raise UsageError(f"cannot write {destination}: {error.strerror}") from None


def check_output(output: Path, suffixes: Sequence[str], inputs: Sequence[Path]) -> str:
    """The suffix of what `-o` names, once it is known to be a file that may be written."""
    suffix = output.suffix.lower()
    if suffix not in suffixes:
        raise UsageError(f"cannot write {output}: its name must end in {', '.join(suffixes)}")
    check_writable(str(output))
    if output.exists() and any(path.exists() and path.samefile(output) for path in inputs):
        raise UsageError(f"cannot write {output}: it is one of the runs")
    return suffix


def write_output(output: Path, data: bytes) -> None:
    try:
        write_atomically(output, data)
    except OSError as error:
        raise UwgpuError(f"cannot write {output}: {error.strerror}") from None
    console(stderr=True).print(printable(f"Wrote {output}"))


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
