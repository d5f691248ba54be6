"""pcpp, the C preprocessor, adapted to WGSL's comments and numbers and to our errors."""

import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import pcpp

from ..errors import WorkloadError
from ..workload.source import BYTE_ORDER_MARK, LINE_BREAK, Origin, Source, read_shader
from . import dialects
from .tokens import without_comments

_DEEPEST_INCLUDE = 64
_NEED_AN_ARGUMENT = ("define", "undef", "ifdef", "ifndef", "if", "elif", "include", "pragma")


class _Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
    """pcpp prints its errors and goes on. This raises at the first."""

    def on_error(self, file: str, line: int, message: str) -> NoReturn:
        if not file and self.lastdirective:
            file, line = self.lastdirective.source, self.lastdirective.lineno
        raise WorkloadError(f"{Origin(Path(file).name, line)}: {message}")

    def on_file_open(self, is_system_include: bool, path: str) -> io.StringIO:
        if self.include_depth > _DEEPEST_INCLUDE:
            raise WorkloadError(f"{Path(path).name} includes itself")
        return io.StringIO(_as_c(read_shader(Path(path)), Path(path).name))

    def on_include_not_found(
        self, is_malformed: bool, is_system: bool, folder: str, name: str
    ) -> NoReturn:
        if is_malformed:
            self.on_error("", 0, f'write the file of an #include in quotes: #include "{name}..."')
        self.on_error("", 0, f"cannot find {name}; name its folder in `include`")

    def on_directive_handle(self, directive: Any, tokens: Sequence[Any], *_: Any) -> bool:
        self.lastdirective = directive
        if directive.value in _NEED_AN_ARGUMENT and not tokens:
            self.on_error("", 0, f"#{directive.value} needs something after it")
        if directive.value == "else" and tokens:
            # Ignoring the rest, as C does, would take naga_oil's `#else ifdef` for `#else`.
            self.on_error("", 0, "nothing may follow #else; for a condition, write #elif")
        return True

    def on_directive_unknown(self, directive: Any, tokens: Sequence[Any], *_: Any) -> bool:
        line = f"#{directive.value} {''.join(token.value for token in tokens)}"
        if directive.value == "error":
            self.on_error("", 0, line)
        if directive.value not in ("pragma", "warning", "line"):
            self.on_error("", 0, dialects.advice(line) or f"#{directive.value} is no directive")
        return True

    def group_lines(self, text: str, source: str) -> Iterator[list[Any]]:
        """pcpp reads the `h` of `1.0h` as a name, which a macro `h` would then replace."""
        for line in super().group_lines(text, source):
            for before, token in itertools.pairwise(line):
                if before.type == self.t_INTEGER and token.type == self.t_ID:
                    token.type = "suffix"
            yield line


def _as_c(text: str, file: str) -> str:
    """WGSL's block comments nest and C's do not, so all comments are taken out beforehand."""
    lines = enumerate(LINE_BREAK.split(text.replace(BYTE_ORDER_MARK, "")), 1)
    return without_comments(Source.from_lines((line, Origin(file, n)) for n, line in lines))


def expand(text: str, path: Path | None, macros: Iterable[str], folders: Iterable[Path]) -> Source:
    preprocessor = _Preprocessor()
    preprocessor.path = [str(folder) for folder in folders]
    for macro in macros:
        preprocessor.define(macro)
    source = str(path.absolute()) if path else "shader"
    preprocessor.parse(_as_c(text, Path(source).name), source)
    try:
        return Source.from_lines(_lines(iter(preprocessor.token, None)))
    except RecursionError:
        raise WorkloadError(f"the macros of {Path(source).name} are nested too deeply") from None


def _lines(tokens: Iterable[Any]) -> Iterator[tuple[str, Origin]]:
    """The lines that are not blank, each with the origin of its first token."""
    for is_break, group in itertools.groupby(tokens, lambda token: token.value == "\n"):
        line = list(group)
        if is_break or not (visible := [token for token in line if token.value.strip()]):
            continue
        text = line[0].value
        for before, token in itertools.pairwise(line):
            # Where N is -1, `-N` must not become the operator `--`.
            text += " " + token.value if before.value == token.value == "-" else token.value
        yield text.rstrip(), Origin(Path(visible[0].source).name, visible[0].lineno)
