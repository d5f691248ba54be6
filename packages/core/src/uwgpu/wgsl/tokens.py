"""WGSL's lexical structure: comments, tokens and template lists."""

import re

from ..errors import WorkloadError
from ..workload.source import BYTE_ORDER_MARK, LINE_BREAK, in_authors_lines

OPEN, CLOSE = "template <", "template >"
"""The tokens that stand for the `<` and `>` of a template list, as in `vec4<f32>`."""

END = "the end of the shader"
"""The last token."""

_LINE_COMMENT = "//[^\n\v\f\r\x85\u2028\u2029]*"
_COMMENT_START = re.compile(rf"{_LINE_COMMENT}|/\*")
_BLOCK_MARK = re.compile(r"/\*|\*/")
_NOT_A_LINE_BREAK = re.compile("[^\n\v\f\r\x85\u2028\u2029]")
_UNUSUAL_BLANK = re.compile(f"[\x85\u200e\u200f\u2028\u2029{BYTE_ORDER_MARK}]")

# A name may hold any character beyond ASCII here; the compiler knows which of them are letters.
# `++` and `--` stay apart, as only statements have them and `a--b` is a subtraction.
_TOKEN = re.compile(
    r"""[^\x00-@\[-^`{-\x7f] [^\x00-/:-@\[-^`{-\x7f]*                   # a name
      | 0[xX] [0-9a-fA-F]* \.? [0-9a-fA-F]* (?:[pP][-+]?[0-9]+)? [a-z]*  # a hexadecimal number
      | (?:[0-9]+\.?[0-9]* | \.[0-9]+) (?:[eE][-+]?[0-9]+)? [a-z]*       # a decimal number
      | <<=? | >>=? | && | \|\| | -> | [-+*/%&|^<>=!]=
      | [^ \t-\r]""",
    re.VERBOSE,
)
_BOUNDS_A_TEMPLATE = frozenset(
    ["<", ">", ">>", ">=", ">>=", "(", ")", "[", "]", "=", ";", "{", ":", "&&", "||"]
)


class ParseError(WorkloadError):
    """Something in a shader that cannot be read or worked out, at a line counted from 1."""

    def __init__(self, problem: str, text: str, offset: int) -> None:
        lines = LINE_BREAK.split(text)
        line = len(LINE_BREAK.findall(text, 0, offset)) + 1
        message = f"WGSL line {line}: {problem}\n{line} | {lines[line - 1].strip()[:200]}"
        super().__init__(in_authors_lines(message, text))


def without_comments(text: str) -> str:
    """The text with spaces in place of its comments, so that all else keeps its place."""
    kept, position = [], 0
    while comment := _COMMENT_START.search(text, position):
        start = comment.start()
        end = _end_of_block_comment(text, start) if comment[0] == "/*" else comment.end()
        kept += [text[position:start], _NOT_A_LINE_BREAK.sub(" ", text[start:end])]
        position = end
    return "".join([*kept, text[position:]])


def _end_of_block_comment(text: str, start: int) -> int:
    """Block comments nest, unlike those of C."""
    depth = 0
    for mark in _BLOCK_MARK.finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise ParseError("this comment is never closed", text, start)


def tokenize(text: str) -> tuple[list[str], list[int]]:
    """The tokens of a shader, and the offset of each in the text.

    Template lists are told from comparisons by the specification's "template list discovery":
    a `<` after a name opens one if a `>` follows within the same brackets and expression.
    """
    tokens: list[str] = []
    offsets: list[int] = []
    candidates: list[tuple[int, int]] = []  # The index of each unmatched `<`, and its depth.
    depth = 0
    for match in _TOKEN.finditer(_UNUSUAL_BLANK.sub(" ", without_comments(text))):
        token, offset = match[0], match.start()
        if token in _BOUNDS_A_TEMPLATE:
            # One token may close several lists and leave a rest, as `>>=` does.
            while token.startswith(">") and candidates and candidates[-1][1] == depth:
                tokens[candidates.pop()[0]] = OPEN
                tokens.append(CLOSE)
                offsets.append(offset)
                token, offset = token[1:], offset + 1
            if not token:
                continue
            if token == "<" and tokens and tokens[-1].isidentifier():
                candidates.append((len(tokens), depth))
            elif token in ("(", "["):
                depth += 1
            elif token in ("=", ";", "{", ":"):
                candidates, depth = [], 0
            elif token in (")", "]", "&&", "||"):
                while candidates and candidates[-1][1] >= depth:
                    candidates.pop()
                if token in (")", "]"):
                    depth = max(depth - 1, 0)
        tokens.append(token)
        offsets.append(offset)
    return [*tokens, END], [*offsets, len(text.rstrip())]
