"""What a collection of benchmarks says about itself. Plug-ins declare as the built-in one does.

Core, the CLI and the server name no benchmark. They read these through `registry.declared`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ..errors import UsageError
from .probes import Probe


@dataclass(frozen=True)
class Group:
    """Declares how a group is presented. Groups are listed in the order of their declarations."""

    name: str
    title: str
    about: str = ""
    in_headlines: bool = True
    """False where a benchmark's curve is its finding, so that no one point stands for it."""


@dataclass(frozen=True)
class HeadlineFigure:
    """Declares a figure that opens a report: the best result of any of these benchmarks.

    The first of them is also a column of the site's table of devices.
    """

    name: str
    benchmarks: Sequence[str]


@dataclass(frozen=True)
class MemoryPeak:
    """Declares that a benchmark claims the bandwidth of device memory.

    A server ranks its results on small buffers apart, as those may have measured a cache.
    """

    name: str


@dataclass(frozen=True)
class Roof:
    """Declares a ceiling of the device: the best rate of any of these benchmarks.

    The roof named `memory` limits a workload's `bytes`, and any other its `flop`.
    """

    name: str
    benchmarks: Sequence[str]
    enable: str | None = None
    """It applies only to kernels whose WGSL enables this extension, such as `f16`."""


Declaration: TypeAlias = Group | HeadlineFigure | MemoryPeak | Probe | Roof

DECLARED: dict[tuple[type, str], Declaration] = {}
"""Every declaration so far, by its kind and name."""


def declare(*declarations: Declaration) -> None:
    """Registers declarations. One with the kind and name of an earlier one takes its place."""
    for declaration in declarations:
        if not isinstance(declaration, Declaration):
            kind = type(declaration).__name__
            raise UsageError(f"a {kind} is no Group, HeadlineFigure, MemoryPeak, Probe or Roof")
        if isinstance(declaration, HeadlineFigure | Probe | Roof):
            names = declaration.benchmarks
            if isinstance(names, str) or not names or not all(isinstance(n, str) for n in names):
                raise UsageError(f"{declaration.name!r} needs a list of the names of benchmarks")
        DECLARED[type(declaration), declaration.name] = declaration
