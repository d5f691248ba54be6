"""WGSL templates, for the unrolling that compilers do not do by themselves.

`${expression}` is replaced by its Python value. A line that starts with `#for x in ...`,
`#if ...`, `#elif ...`, `#else`, `#end`, `#let name = ...` or `#include file` is a directive.
Plain WGSL has neither, and passes unchanged. (Jinja needs MarkupSafe, which has no wasm wheel.)
"""

import functools
import re
from pathlib import Path
from types import CodeType

from ..errors import WorkloadError

_DIRECTIVE = re.compile(r"\s*#(for|if|elif|else|end|let|include)\b\s*(.*?)\s*$")
_FIELD = re.compile(r"\$\{([^{}]+)\}")


@functools.lru_cache(maxsize=256)
def _compile(text: str, name: str) -> CodeType:
    """Python whose lines are the template's lines, each indented by its depth of directives."""
    lines, depth = [], 0
    for number, line in enumerate(text.splitlines(), 1):
        directive = _DIRECTIVE.match(line)
        word, rest = directive.groups() if directive else ("", "")
        if word in ("elif", "else", "end") and not depth:
            raise WorkloadError(f"{Path(name).name}, line {number}: #{word} without #for or #if")
        indent = " " * (depth - (word in ("elif", "else")))
        if word == "end":
            code, depth = "pass", depth - 1
        elif word == "let":
            code = rest
        elif word == "include":
            code = f"_include({rest!r})"
        elif word:
            code, depth = f"{word} {rest}:", depth + (word in ("for", "if"))
        else:
            parts = enumerate(_FIELD.split(line))
            code = f"_emit({' + '.join(f'str(({p}))' if i % 2 else repr(p) for i, p in parts)})"
        lines.append(indent + code)
    if depth:
        raise WorkloadError(f"{Path(name).name}: a #for or #if has no #end")
    return compile("\n".join(lines), name, "exec")


class Shaders:
    """The WGSL files beside a Python file: `Shaders(__file__)("copy.wgsl", workgroup=256)`."""

    def __init__(self, beside: str | Path) -> None:
        self._folder = Path(beside).parent

    def __call__(self, name: str | Path, /, **values: object) -> str:
        lines: list[str] = []

        def include(file: str | Path) -> None:
            path = self._folder / file
            exec(_compile(path.read_text(encoding="utf-8-sig"), str(path)), scope)

        scope = {**values, "_emit": lines.append, "_include": include}
        include(name)
        return "\n".join(lines) + "\n"


def render(template: str, /, **values: object) -> str:
    """A template that is given as a string."""
    lines: list[str] = []
    exec(_compile(template, "template"), {**values, "_emit": lines.append})
    return "\n".join(lines) + "\n"


SCRAMBLE = Path(__file__).with_name("scramble.wgsl").read_text(encoding="utf-8").rstrip()
"""The WGSL of `scramble(index, key)`, whose twin in NumPy is `uwgpu.scramble`."""
