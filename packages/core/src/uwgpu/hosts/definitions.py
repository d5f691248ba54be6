"""Where the benchmarks of a run come from, which a worker must know to have them too."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

from ..catalog import registry
from ..catalog.definition import Benchmark
from ..catalog.selection import Target, is_file_target


@dataclass(frozen=True)
class Definitions:
    """The benchmarks that a worker would not find by itself, as it does the installed ones."""

    files: Sequence[Path] = ()
    """The worker runs these."""
    objects: Sequence[Benchmark] = ()
    """The caller has defined these, as in a notebook. They are pickled."""
    folder: Path = dataclasses.field(default_factory=Path.cwd)
    """The worker's working directory."""
    import_first: Sequence[Path] = ()
    """Folders in which the worker looks for modules before all others."""

    @classmethod
    def of(cls, targets: Iterable[Target]) -> "Definitions":
        """Call it before the targets are loaded.

        A file may change the working directory as it loads, and its benchmarks would then look
        like the caller's own.
        """
        targets = list(targets)
        files = [Path(target).resolve() for target in targets if is_file_target(target)]
        registered = registry.benchmarks()
        given = [target for target in targets if isinstance(target, Benchmark)]
        objects = [
            benchmark
            for benchmark in dict.fromkeys([*registered.values(), *given])
            if registered.get(benchmark.name) is not benchmark or not _is_installed(benchmark)
        ]
        return cls(files, objects)

    def narrowed_to(self, benchmarks: Iterable[Benchmark]) -> "Definitions":
        """Without the objects other than these, which need not even be picklable."""
        used = set(benchmarks)
        objects = [benchmark for benchmark in self.objects if benchmark in used]
        return dataclasses.replace(self, objects=objects)


def _is_installed(benchmark: Benchmark) -> bool:
    if registry.is_built_in(benchmark):
        return True
    package = benchmark.function.__module__.partition(".")[0]
    plug_ins = entry_points(group="uwgpu.benchmarks")
    return any(plug_in.module.partition(".")[0] == package for plug_in in plug_ins)
