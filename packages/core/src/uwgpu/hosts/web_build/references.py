"""Which files a user's benchmark needs: those that it imports or names, and no others.

Whatever is found here is published, so nothing is taken merely for lying in the same folder.
"""

import ast
import itertools
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...errors import UsageError, explain
from ...quantities import MiB, format_bytes

MAX_FILES = 500
MAX_BYTES = 64 * MiB

_INCLUDE = re.compile(r"^\s*#include\s+(.*?)\s*$", re.MULTILINE)
_RELATIVE_PATH = re.compile(r"(?![/~])[^\x00-\x1f:*?\"<>|\\]{1,200}")


def needed_by(files: Iterable[Path], folder: Path, imports: bool = True) -> list[Path]:
    """These files, and all that they refer to in `folder`. Shaders may also lie outside it."""
    found, size = list(files), 0
    for file in found:
        try:
            size += file.stat().st_size
            if size > MAX_BYTES or len(found) > MAX_FILES:
                raise UsageError(
                    f"{found[0].name} and the files that it names are too much for a browser: "
                    f"the limit is {MAX_FILES} files and {format_bytes(MAX_BYTES)}"
                )
            candidates = {Path(os.path.normpath(c)) for c in _candidates(file, folder, imports)}
        except OSError as error:
            raise UsageError(f"cannot read {file}: {error.strerror}") from None
        except SyntaxError as error:
            raise UsageError(explain(error)) from None
        found += sorted(c for c in candidates if c not in found and _may_travel(c, folder))
    return found


def needed_by_text(source: str, file: Path) -> list[Path]:
    """What Python text would refer to if it were this file, such as a notebook's cell."""
    nodes, folder = list(ast.walk(ast.parse(source))), file.parent
    candidates = [*_named(nodes, file), *_imported(nodes, file, folder)]
    paths = {Path(os.path.normpath(candidate)) for candidate in candidates}
    return needed_by(sorted(path for path in paths if _may_travel(path, folder)), folder)


def _may_travel(file: Path, folder: Path) -> bool:
    if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises for an overlong name)
        return False
    real = file.resolve()
    if real.suffix == ".wgsl":
        return True
    inside = file.is_relative_to(folder) and real.is_relative_to(folder.resolve())
    if not inside or any(part.startswith(".") for part in file.relative_to(folder).parts):
        return False
    # Without a suffix, a string such as a benchmark's name may match a file by chance.
    return bool(file.suffix)


def _candidates(file: Path, folder: Path, imports: bool) -> Iterator[Path]:
    if file.suffix == ".wgsl":
        for name in _INCLUDE.findall(file.read_text(encoding="utf-8-sig", errors="replace")):
            yield from (place / name for place in (file.parent, folder))
    elif file.suffix == ".py":
        nodes = list(_walk(ast.parse(file.read_bytes(), file.name)))
        yield from _named(nodes, file)
        if imports:
            yield from _imported(nodes, file, folder)


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    """Every node but those that only run when the file is a script."""
    yield node
    is_main = isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"
    for child in () if is_main else ast.iter_child_nodes(node):
        yield from _walk(child)


def _imported(nodes: Iterable[ast.AST], file: Path, folder: Path) -> Iterator[Path]:
    for node in nodes:
        if isinstance(node, ast.Import):
            base, names = folder, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = file.parent.joinpath(*[".."] * (node.level - 1)) if node.level else folder
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in names:
            if name.partition(".")[0] in sys.stdlib_module_names and base is folder:
                continue  # The standard library wins over a neighbour, such as a secrets.py.
            for module in itertools.accumulate(name.split("."), Path.joinpath, initial=base):
                if module != folder:
                    yield from (module / "__init__.py", module.parent / f"{module.name}.py")


def _named(nodes: list[ast.AST], file: Path) -> Iterator[Path]:
    """Files whose path is made of the file's own strings, such as `HERE / "data" / "a.npy"`."""
    strings = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    words = {text for text in strings if _RELATIVE_PATH.fullmatch(text)}
    places = [file.parent]
    for _ in range(3):
        inner = {place / word for place in places for word in words if word.strip("./")}
        places += filter(os.path.isdir, inner.difference(places))
    shaders = [_pattern(node, words) for node in nodes if isinstance(node, ast.JoinedStr)]
    if ".wgsl" in words:  # As in `with_suffix(".wgsl")` and `variant + ".wgsl"`.
        words |= {f"{stem}.wgsl" for stem in (*words, file.stem)}
    for place in places:
        yield from (place / word for word in words)
        for glob, pattern in filter(None, shaders):
            yield from (f for f in place.glob(glob) if pattern.search(f.as_posix()))


def _pattern(text: ast.JoinedStr, words: set[str]) -> tuple[str, re.Pattern[str]] | None:
    """What `f"scan_{variant}.wgsl"` may be, where a field is a number or one of the strings."""
    fixed = [str(part.value) if isinstance(part, ast.Constant) else None for part in text.values]
    name = "".join(part or "x" for part in fixed)
    if not (name.endswith(".wgsl") and _RELATIVE_PATH.fullmatch(name)):
        return None
    field = "(?:" + "|".join([r"\d+", *map(re.escape, words)]) + ")"
    glob = re.sub(r"\*+", "*", "".join(part or "*" for part in fixed))
    return glob, re.compile("/" + "".join(re.escape(p) if p else field for p in fixed) + "$")
