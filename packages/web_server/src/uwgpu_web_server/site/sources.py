"""An operator's benchmark files, as visitors download them to run on the command line."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from uwgpu import Benchmark
from uwgpu.hosts.web_build.libraries import archive
from uwgpu.hosts.web_build.references import needed_by


@dataclass(frozen=True)
class Source:
    """A Python file as it was at the server's start: by itself, or zipped with what it needs."""

    name: str
    content: bytes
    commands: Sequence[str]
    """What runs it, in the folder to which it was downloaded."""
    benchmarks: int

    @classmethod
    def of(cls, given: Path, benchmarks: int) -> "Source":
        file = given.resolve()
        needed = needed_by([file], file.parent)
        if needed == [file]:
            return cls(file.name, file.read_bytes(), [_run(file.name)], benchmarks)
        base, folder = Path(os.path.commonpath([path.parent for path in needed])), file.stem
        files = {f"{folder}/{p.relative_to(base).as_posix()}": p.read_bytes() for p in needed}
        name = f"{folder}.zip"
        unpack = f"python -m zipfile -e {_argument(name)} ."
        commands = [unpack, _run(f"{folder}/{file.relative_to(base).as_posix()}")]
        return cls(name, archive(files), commands, benchmarks)


def sources_of(served: Mapping[Path, Sequence[Benchmark]]) -> dict[str, Source]:
    """The source of each benchmark that comes from one of these files."""
    sources: dict[str, Source] = {}
    for file, benchmarks in served.items():
        sources |= dict.fromkeys((b.name for b in benchmarks), Source.of(file, len(benchmarks)))
    return sources


def _argument(path: str) -> str:
    """For an unknown shell. cmd.exe knows only double quotes, within which others expand much."""
    word = f"./{path}" if path.startswith("-") else path
    quoted = shlex.quote(word)
    return f'"{word}"' if quoted != word and re.fullmatch(r"[\w ./&()'-]+", word) else quoted


def _run(path: str) -> str:
    return f"uwgpu run {_argument(path)}"
