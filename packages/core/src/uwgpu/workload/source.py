"""Shader text that remembers which line of which file each of its lines came from."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import WorkloadError

BYTE_ORDER_MARK = "\ufeff"

LINE_BREAK = re.compile("\r\n|[\n\v\f\r\x85\u2028\u2029]")
"""What ends a line in WGSL."""

_COMPILER_LINE = re.compile(r"(?:wgsl:|WGSL line )(\d+)(?::\d+)?")
_QUOTED_LINE = re.compile(r"^( *)(\d+)(?= [│|])", re.MULTILINE)


class Origin(NamedTuple):
    """A line of a file. The file is named without its folders."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


class Source(str):
    """WGSL that a template or the preprocessor made. It is a `str` in every other way."""

    origins: Sequence[Origin | None] = ()
    """One for each line, with None for a line that came from no file."""

    @classmethod
    def from_lines(cls, lines: Iterable[tuple[str, Origin | None]]) -> "Source":
        """Joins lines. A line that has line breaks of its own gives its origin to each part."""
        texts: list[str] = []
        origins: list[Origin | None] = []
        for text, origin in lines:
            texts.append(text)
            origins += [origin] * (1 + text.count("\n"))
        return cls.with_origins("\n".join(texts) + "\n", [*origins, None])

    @classmethod
    def with_origins(cls, text: str, origins: Sequence[Origin | None]) -> "Source":
        source = cls(text)
        source.origins = origins
        return source

    def __add__(self, other: str) -> "Source":
        if not isinstance(other, str):
            return NotImplemented
        return self._join(self, other)

    def __radd__(self, other: str) -> "Source":
        return self._join(other, self)

    @classmethod
    def _join(cls, first: str, second: str) -> "Source":
        before, after = _origins(first), _origins(second)
        shared_line = after[0] or before[-1]
        return cls.with_origins("".join([first, second]), [*before[:-1], shared_line, *after[1:]])


def _origins(text: str) -> Sequence[Origin | None]:
    return text.origins if isinstance(text, Source) else [None] * (1 + text.count("\n"))


def origin_of(wgsl: str, line: int) -> Origin | None:
    """Where a line of a shader, counted from 1, was written."""
    origins = wgsl.origins if isinstance(wgsl, Source) else ()
    return origins[line - 1] if 0 < line <= len(origins) else None


def in_authors_lines(message: str, wgsl: str) -> str:
    """A compiler's message about `wgsl`, with its line numbers turned into the author's."""

    def place(found: re.Match[str]) -> str:
        return str(origin_of(wgsl, int(found[1])) or found[0])

    def margin(found: re.Match[str]) -> str:
        origin = origin_of(wgsl, int(found[2]))
        return str(origin.line).rjust(len(found[0])) if origin else found[0]

    return _QUOTED_LINE.sub(margin, _COMPILER_LINE.sub(place, message))


def without_byte_order_marks(wgsl: str) -> str:
    """Compilers refuse the mark, and joining files can leave one in the middle of a shader."""
    if BYTE_ORDER_MARK not in wgsl:
        return wgsl
    return Source.with_origins(wgsl.replace(BYTE_ORDER_MARK, ""), _origins(wgsl))


def read_shader(path: Path) -> str:
    """The text of a shader file, with or without a byte order mark."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise WorkloadError(
            f"{path.name} is not UTF-8 text ({error.reason} at byte {error.start}); "
            "save it as UTF-8"
        ) from None
