"""WGSL templates, for the unrolling that compilers do not do by themselves.

`${expression}` is replaced by its Python value. A line that starts with `#for x in ...`,
`#if ...`, `#elif ...`, `#else`, `#end`, `#let name = ...` or `#include file` is a directive.
Neither counts inside a comment, so plain WGSL passes unchanged. (Jinja needs MarkupSafe, which
has no wasm wheel.)
"""

import ast
import functools
import re
from collections.abc import Mapping
from pathlib import Path
from types import CodeType

from ..errors import WorkloadError
from ..workload.source import BYTE_ORDER_MARK, LINE_BREAK, Origin, Source, read_shader
from .dialects import foreign_directive

_DIRECTIVE = re.compile(r"\s*#(for|if|elif|else|end|let|include)\b\s*(.*?)\s*$")
_IN_CODE = re.compile(r"\$\{([^{}]+)\}|//.*|/\*")
_IN_COMMENT = re.compile(r"/\*|\*/")
_ANY_COMMENT = re.compile(r"\s*(?://.*|/\*.*\*/)$")
# In Python `//` divides, so after an expression it starts a comment only if words follow.
_WORDY_COMMENT = re.compile(r"\s*(?://\s*[^\W\d]+[,:]? [^\W\d].*|/\*.*\*/)$")
_DEEPEST_INCLUDE = 32


class _Translator:
    """Turns a template into Python, line for line, so that Python's errors name the right line."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._open_blocks: list[Origin] = []
        self._comment_depth = 0

    def translate(self, text: str) -> ast.Module:
        lines = LINE_BREAK.split(text.replace(BYTE_ORDER_MARK, ""))
        if not lines[-1]:
            lines.pop()
        python: list[str] = []
        numbers: list[int] = []
        for number, line in enumerate(lines, 1):
            statements = self._statements(line, Origin(self._file, number))
            python += statements
            numbers += [number] * len(statements)
        if self._open_blocks:
            raise WorkloadError(f"{self._open_blocks[-1]}: this #for or #if has no #end")
        try:
            tree = ast.parse("\n".join(python))
        except SyntaxError as error:
            origin = Origin(self._file, numbers[min(error.lineno or 1, len(numbers)) - 1])
            raise WorkloadError(f"{origin}: SyntaxError: {error.msg}") from None
        for node in ast.walk(tree):
            if hasattr(node, "lineno"):
                number = numbers[node.lineno - 1]
                vars(node).update(lineno=number, end_lineno=number, col_offset=0, end_col_offset=0)
        return tree

    def _statements(self, line: str, origin: Origin) -> list[str]:
        indent = " " * len(self._open_blocks)
        if not self._comment_depth and (advice := foreign_directive(line.lstrip())):
            raise WorkloadError(f"{origin}: {advice}")
        directive = None if self._comment_depth else _DIRECTIVE.match(line)
        if not directive:
            return [f"{indent}_emit({self._text(line)}, {origin.file!r}, {origin.line})"]
        word, rest = directive.groups()
        if word in ("else", "end", "include"):
            rest = _ANY_COMMENT.sub("", rest)
        elif _WORDY_COMMENT.search(rest) and not _is_python(rest):
            rest = _WORDY_COMMENT.sub("", rest)
        if word == "let":
            return [indent + rest]
        if word == "include":
            return [f"{indent}_include({rest!r})"]
        if word in ("for", "if"):
            self._open_blocks.append(origin)
            return [f"{indent}{word} {rest}:", f"{indent} pass"]
        if not self._open_blocks:
            raise WorkloadError(f"{origin}: #{word} without #for or #if")
        if word == "end":
            self._open_blocks.pop()
            return []
        return [f"{indent[1:]}{word} {rest}:", f"{indent}pass"]

    def _text(self, line: str) -> str:
        """A Python expression for a line of WGSL. It also keeps track of block comments."""
        parts, emitted, position = [], 0, 0
        while mark := (_IN_COMMENT if self._comment_depth else _IN_CODE).search(line, position):
            position = mark.end()
            if mark[0] in ("/*", "*/"):
                self._comment_depth += 1 if mark[0] == "/*" else -1
            elif mark[0].startswith("$"):
                parts += [repr(line[emitted : mark.start()]), f"str(({mark[1]}))"]
                emitted = position
        return " + ".join([*parts, repr(line[emitted:])])


def _is_python(code: str) -> bool:
    try:
        ast.parse(code)
    except SyntaxError:
        return False
    return True


@functools.lru_cache(maxsize=256)
def _compile(text: str, path: str) -> CodeType:
    return compile(_Translator(Path(path).name).translate(text), path, "exec")


def _fill_in(text: str, path: str, folder: Path | None, values: Mapping[str, object]) -> Source:
    lines: list[tuple[str, Origin]] = []
    including: list[str] = []

    def emit(line: str, file: str, number: int) -> None:
        lines.append((line, Origin(file, number)))

    def include(file: str) -> None:
        if folder is None:
            raise WorkloadError("#include needs a folder: read the template with uwgpu.Shaders")
        if len(including) == _DEEPEST_INCLUDE:
            raise WorkloadError(f"{file} includes itself")
        including.append(file)
        exec(_compile(read_shader(folder / file), str(folder / file)), scope)
        including.pop()

    scope = {**values, "_emit": emit, "_include": include}
    exec(_compile(text, path), scope)
    return Source.from_lines(lines)


class Shaders:
    """The WGSL files beside a Python file: `Shaders(__file__)("copy.wgsl", workgroup=256)`."""

    def __init__(self, beside: str | Path) -> None:
        self._folder = Path(beside).parent

    def __call__(self, name: str | Path, /, **values: object) -> str:
        path = self._folder / name
        return _fill_in(read_shader(path), str(path), self._folder, values)


def render(template: str, /, **values: object) -> str:
    """Fills in a template that is given as a string."""
    return _fill_in(template, "template", None, values)


SCRAMBLE = Path(__file__).with_name("scramble.wgsl").read_text(encoding="utf-8").rstrip()
"""WGSL for `fn scramble(i: u32, key: u32) -> u32`, the twin of `uwgpu.scramble`."""
