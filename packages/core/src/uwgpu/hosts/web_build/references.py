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

_INCLUDE = re.compile(
    r"""^[ \t]*#[ \t]*include[ \t]*["<]?([^">\r\n]+?)[">]?[ \t]*(?:/[/*].*)?\r?$""", re.M
)
"""`#include a.wgsl` as our templates write it, or `"a.tmpl"` and `<a.tmpl>` as C does."""
_RELATIVE_PATH = re.compile(r"(?![/~])[^\x00-\x1f:*?\"<>|\\]{1,200}")
_DEEPEST_FOLDER = 3
"""How many strings of a file may be joined into the path of a folder."""


def needed_by(
    files: Iterable[Path], folder: Path, imports: bool = True, working_folder: Path | None = None
) -> list[Path]:
    """These files, and all that they refer to in `folder`. Shaders may also lie outside it.

    With `working_folder`, a string may also be a path that is relative to that.
    """
    search = _Search(folder, imports, working_folder)
    search.found += files
    return search.finish()


def needed_by_text(source: str, file: Path) -> list[Path]:
    """What Python text would refer to if it were this file, such as a notebook's cell."""
    search = _Search(file.parent, imports=True)
    search.scan_python(list(ast.walk(ast.parse(source))), file)
    return search.finish()


class _Search:
    """Follows references from file to file, until no new one turns up."""

    def __init__(self, folder: Path, imports: bool, working_folder: Path | None = None) -> None:
        self._folder, self._imports, self._working_folder = folder, imports, working_folder
        self.found: list[Path] = []
        self._included: set[str] = set()
        """What any `#include` has named."""
        self._include_folders = {folder}
        """Where those may be: the folders that a Python file names."""

    def finish(self) -> list[Path]:
        size = 0
        for file in self.found:  # The list grows as the loop goes.
            try:
                size += file.stat().st_size
                if size > MAX_BYTES or len(self.found) > MAX_FILES:
                    raise UsageError(
                        f"{self.found[0].name} and the files that it names are too much for a "
                        f"browser: the limit is {MAX_FILES} files and {format_bytes(MAX_BYTES)}"
                    )
                content = file.read_bytes()
                if file.suffix == ".py":
                    self.scan_python(list(_walk(ast.parse(content, file.name))), file)
                elif b"include" in content:
                    self._scan_shader(content.decode("utf-8-sig", "replace"), file.parent)
            except OSError as error:
                raise UsageError(f"cannot read {file}: {error.strerror}") from None
            except SyntaxError as error:
                raise UsageError(explain(error)) from None
        return self.found

    def scan_python(self, nodes: list[ast.AST], file: Path) -> None:
        constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
        strings = {value for value in constants if isinstance(value, str)}
        words = {text for text in strings if _RELATIVE_PATH.fullmatch(text)}
        folders = _named_folders(file.parent, words)
        if self._working_folder:
            folders += _named_folders(self._working_folder, words)
        self._add(filter(self._may_travel, _normal(_named_files(nodes, file, words, folders))))
        if self._imports:
            self._add(filter(self._may_travel, _normal(_imported(nodes, file, self._folder))))
        # Included files are often in a folder beside this one: `HERE.parent / "common"`.
        self._include_folders.update(folders, _named_folders(file.parent.parent, words)[1:])
        self._scan_shader("\n".join(strings), file.parent)

    def _scan_shader(self, text: str, folder: Path) -> None:
        names = _INCLUDE.findall(text)
        self._included.update(names)
        beside = [folder / name for name in names]
        elsewhere = [place / name for place in self._include_folders for name in self._included]
        self._add(filter(_may_be_included, _normal([*beside, *elsewhere])))

    def _add(self, files: Iterable[Path]) -> None:
        self.found += [file for file in files if file not in self.found]

    def _may_travel(self, file: Path) -> bool:
        if not _is_file(file):
            return False
        if file.resolve().suffix == ".wgsl":
            return True
        folders = filter(None, (self._folder, self._working_folder))
        # Without a suffix, a string such as a benchmark's name may match a file by chance.
        return bool(file.suffix) and any(_is_visible_in(folder, file) for folder in folders)


def _is_visible_in(folder: Path, file: Path) -> bool:
    """Whether a file is below a folder, not by a link that leaves it, and not hidden."""
    inside = file.is_relative_to(folder) and file.resolve().is_relative_to(folder.resolve())
    return inside and not any(part.startswith(".") for part in file.relative_to(folder).parts)


def _may_be_included(file: Path) -> bool:
    """An included file is a shader whatever its suffix, unless it is hidden or has none."""
    if not _is_file(file):
        return False
    real = file.resolve()
    return bool(real.suffix) and real.suffix == file.suffix and not real.name.startswith(".")


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for an overlong name)


def _normal(paths: Iterable[Path]) -> list[Path]:
    """The distinct paths in order, without any `..`."""
    return sorted({Path(os.path.normpath(path)) for path in paths})


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    """Every node but those that only run when the file is a script."""
    yield node
    if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
        return
    for child in ast.iter_child_nodes(node):
        yield from _walk(child)


def _imported(nodes: Iterable[ast.AST], file: Path, folder: Path) -> Iterator[Path]:
    """The files that the import statements would load, if those exist."""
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


def _named_folders(start: Path, words: set[str]) -> list[Path]:
    """`start`, and then the folders whose path from there is made of these strings."""
    folders = [start]
    for _ in range(_DEEPEST_FOLDER):
        inner = {folder / word for folder in folders for word in words if word.strip("./")}
        folders += filter(os.path.isdir, inner.difference(folders))
    return folders


def _named_files(
    nodes: list[ast.AST], file: Path, words: set[str], folders: list[Path]
) -> Iterator[Path]:
    """Files whose path is made of the file's own strings, such as `HERE / "data" / "a.npy"`."""
    patterns = [_pattern(node, words) for node in nodes if isinstance(node, ast.JoinedStr)]
    if ".wgsl" in words:  # As in `with_suffix(".wgsl")` and `variant + ".wgsl"`.
        words = words | {f"{stem}.wgsl" for stem in (*words, file.stem)}
    for folder in folders:
        yield from (folder / word for word in words)
        for glob, pattern in filter(None, patterns):
            yield from (found for found in folder.glob(glob) if pattern.search(found.as_posix()))


def _pattern(text: ast.JoinedStr, words: set[str]) -> tuple[str, re.Pattern[str]] | None:
    """What `f"scan_{variant}.wgsl"` may be, where a field is a number or one of the strings."""
    fixed = [str(part.value) if isinstance(part, ast.Constant) else None for part in text.values]
    name = "".join(part or "x" for part in fixed)
    if not (name.endswith(".wgsl") and _RELATIVE_PATH.fullmatch(name)):
        return None
    field = "(?:" + "|".join([r"\d+", *map(re.escape, words)]) + ")"
    glob = re.sub(r"\*+", "*", "".join(part or "*" for part in fixed))
    return glob, re.compile("/" + "".join(re.escape(p) if p else field for p in fixed) + "$")
