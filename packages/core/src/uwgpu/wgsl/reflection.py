"""What a WGSL module declares at its top level.

WebGPU has no reflection. This reads just enough to bind by name, to lay out structs and to name
a broken limit. It never judges a shader: what it cannot read is left to the compiler.
"""

import ast
import functools
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

_COMMENT_MARK = re.compile(r"//[^\n]*|/\*|\*/")
_IDENTIFIER = re.compile(r"(?<![.\w])[^\W\d]\w*")
_DECLARATION = re.compile(
    r"(?<![@\w])(var|fn|struct|alias|const|override|enable|requires)\b\s*(?:<([^>]*)>)?\s*(\w+)"
)
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: lambda value, bits: value << (bits % 64),
    ast.RShift: operator.rshift,
}
_FUNCTIONS: dict[str, Callable[..., int]] = {"u32": int, "i32": int, "min": min, "max": max}
_DIRECTIVE_FEATURES = {"f16": "shader-f16"}


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    space: str
    """`storage`, `uniform`, `workgroup`, `private`, or empty for a texture or sampler."""
    writable: bool
    slot: tuple[int, int] | None
    """Its group and binding."""


def without_comments(source: str) -> str:
    kept, depth, at = [], 0, 0
    while mark := _COMMENT_MARK.search(source, at):
        if not depth:
            kept.append(source[at : mark.start()] + " ")
        at = mark.start() + 2 if depth else mark.end()
        depth = max(0, depth + (mark[0] == "/*") - (mark[0] == "*/"))
    return "".join(kept) + source[at:]


def split_list(text: str) -> list[str]:
    """Splits at the commas that no bracket encloses."""
    parts, depth, start = [], 0, 0
    for mark in re.finditer(r"[(),]|(?<![<\d)])<(?!<)|>", text):
        if mark[0] == "," and not depth:
            parts.append(text[start : mark.start()])
            start = mark.end()
        depth = max(0, depth + (mark[0] in "(<") - (mark[0] in ")>"))
    return [part.strip() for part in [*parts, text[start:]] if part.strip()]


def attribute(text: str, name: str) -> str | None:
    """The arguments of `@name(...)`."""
    found = re.search(rf"@\s*{name}\s*\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)", text)
    return found[1].strip().rstrip(",") if found else None


def _declarations(code: str) -> Iterator[str]:
    depth = start = 0
    for mark in re.finditer(r"[{};]", code):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if not depth:
            yield code[start : mark.end()]
            start = mark.end()


class Module:
    """The declarations of one WGSL text."""

    def __init__(self, source: str) -> None:
        self.features: set[str] = set()
        self.structs: dict[str, list[str]] = {}
        self.aliases: dict[str, str] = {}
        self.entries: dict[str, list[str]] = {}
        """The arguments of each compute entry point's `@workgroup_size`."""
        self.overrides: dict[str, str] = {}
        """The key by which a pipeline sets each override: its `@id`, or else its name."""
        self._constants: dict[str, str] = {}
        self._mentions: dict[str, set[str]] = {}
        variables = []
        for text in _declarations(without_comments(source)):
            if not (head := _DECLARATION.search(text)):
                continue
            keyword, space, name = head.groups()
            before, after = text[: head.start()], text[head.end() : -1]
            if keyword == "var":
                variables.append((name, before, split_list(space or ""), after))
            elif keyword == "fn":
                self._mentions[name] = set(_IDENTIFIER.findall(after))
                if re.search(r"@\s*compute\b", before):
                    self.entries[name] = split_list(attribute(before, "workgroup_size") or "")
            elif keyword == "struct":
                self.structs[name] = split_list(after.partition("{")[2])
            elif keyword == "alias":
                self.aliases[name] = after.partition("=")[2].strip()
            elif keyword in ("const", "override"):
                self._constants[name] = after.partition("=")[2]
                if keyword == "override":
                    number = self.evaluate(attribute(before, "id") or "")
                    self.overrides[name] = name if number is None else str(number)
            elif keyword == "enable" or name.startswith("packed_"):
                self.features |= {_DIRECTIVE_FEATURES.get(n, n) for n in split_list(name + after)}
        self.variables = {parts[0]: self._variable(*parts) for parts in variables}

    def _variable(self, name: str, before: str, space: list[str], after: str) -> Variable:
        group, binding = (self.evaluate(attribute(before, a) or "") for a in ("group", "binding"))
        declared = after.partition(":")[2].partition("=")[0].strip()
        slot = None if group is None or binding is None else (group, binding)
        declared = self.aliases.get(declared, declared)
        return Variable(name, declared, space[0] if space else "", "read_write" in space, slot)

    def used_by(self, entry: str) -> list[Variable]:
        """The variables that an entry point may reach. A local of the same name counts too."""
        reached, waiting = set(), [entry]
        while waiting:
            if (name := waiting.pop()) not in reached:
                reached.add(name)
                waiting += self._mentions.get(name, ())
        return [variable for name, variable in self.variables.items() if name in reached]

    def evaluate(self, text: str, overrides: Mapping[str, float] | None = None) -> int | None:
        """The value of an integer constant expression, or None if it is beyond this reader."""

        def parse(expression: str) -> int:
            plain = re.sub(r"\b(0[xX][0-9a-fA-F]+|\d+)[ui]\b", r"\1", expression)
            return value(ast.parse(f"({plain})", mode="eval").body)

        def value(node: ast.expr) -> int:
            match node:
                case ast.Constant(value=int(number)):
                    return number
                case ast.Name(id=name) if overrides and name in overrides:
                    return int(overrides[name])
                case ast.Name(id=name):
                    return parse(self._constants[name])
                case ast.BinOp(left=left, op=op, right=right):
                    return _OPERATORS[type(op)](value(left), value(right))
                case ast.Call(func=ast.Name(id=name), args=arguments):
                    return _FUNCTIONS[name](*map(value, arguments))
            raise ValueError(node)

        if text.isdecimal():
            return int(text)
        try:
            return parse(text)
        except (ArithmeticError, KeyError, RecursionError, SyntaxError, TypeError, ValueError):
            return None


reflect = functools.lru_cache(maxsize=256)(Module)
