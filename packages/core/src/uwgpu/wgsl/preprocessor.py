"""Shaders that are written for the C preprocessor, as ggml's are."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..errors import WorkloadError
from ..workload.source import read_shader

_FILE_NAME = re.compile(r"[^\n#;{}]+\.\w+")
"""A string that ends in a suffix, and has nothing in it that shader text would have."""


def preprocess(
    text_or_path: str | os.PathLike[str],
    defines: Mapping[str, object] | Iterable[str] = (),
    include: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] = (),
) -> str:
    """WGSL from a text or a file that has `#define`, `#ifdef`, `#if` and `#include`.

    `defines` maps names to values, where True defines a name as 1, and False or None leaves it
    undefined. It may also be a list, as for a compiler: `["F16", "SIDE=4"]`. An included file is
    looked for beside the file that names it, and then in the folders of `include`.
    """
    from .c_preprocessor import expand  # Importing pcpp takes longer than most commands run.

    folders = [include] if isinstance(include, str | os.PathLike) else include
    path: Path | None = None
    if isinstance(text_or_path, str) and not _FILE_NAME.fullmatch(text_or_path):
        text = text_or_path
    else:
        path = Path(text_or_path)
        text = read_shader(path)
    return expand(text, path, _macros(defines), tuple(Path(folder) for folder in folders))


def _macros(defines: Mapping[str, object] | Iterable[str]) -> tuple[str, ...]:
    """Each definition as it would follow `#define`."""
    if not isinstance(defines, Mapping):
        items = [defines] if isinstance(defines, str) else defines
        parts = (item.partition("=") for item in items)
        defines = {name: value if equals else True for name, equals, value in parts}
    macros = []
    for name, value in defines.items():
        if not str(name).partition("(")[0].isidentifier():
            raise WorkloadError(f"{name!r} cannot be the name of a macro")
        if value is not None and value is not False:
            macros.append(f"{name} {1 if value is True else value}")
    return tuple(macros)
