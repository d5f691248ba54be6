"""Markdown in which users' text stays text."""

import re
import sys
from collections.abc import Iterable, Sequence

from uwgpu.analysis.text import one_line

_PLAIN = re.compile(
    r"""(?: [^\W_] | [ .,;()%=^/+'"×-]   # letters, digits and punctuation without a meaning
          | :(?=[ \d])                   # a colon that starts no link or emoji
          | (?<=[^\W_])_(?=[^\W_])       # an underscore within a word
          | (?<=\ -)>                    # our arrow
        )*""",
    re.VERBOSE,
)


def print_as_utf8(markdown: str) -> None:
    """Prints in UTF-8, whatever the console's or the pipe's own encoding is."""
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{markdown}\n".encode())
    sys.stdout.buffer.flush()


def text(words: str) -> str:
    """As it is if that is safe. Otherwise as code, where no tag, link or @mention is live."""
    words = one_line(words)
    if _PLAIN.fullmatch(words) and "www." not in words.lower():
        return words
    fence = "`" * (max(map(len, re.findall("`+", words)), default=0) + 1)
    pad = " " if "`" in words else ""
    return f"{fence}{pad}{words}{pad}{fence}"


def table(head: Sequence[str], rows: Iterable[Sequence[str]], right: Sequence[str] = ()) -> str:
    """A table without its empty columns. Those named in `right` are aligned to the right."""
    rows = list(rows)
    used = [index for index in range(len(head)) if any(row[index] for row in rows)]
    lines = [[text(row[index]).replace("|", r"\|") for index in used] for row in [head, *rows]]
    lines.insert(1, ["---:" if head[index] in right else "---" for index in used])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {text(item)}" for item in items)


def folded(summary: str, body: str) -> str:
    """`body` behind a summary that holds no user's text."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
