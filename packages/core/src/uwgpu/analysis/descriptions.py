"""An upload leaves out its benchmarks' declarations, which plots and headlines need."""

from collections.abc import Mapping
from typing import TypeVar

from uwgpu_api_types import Run

from ..catalog import registry
from ..catalog.definition import Benchmark

R = TypeVar("R", bound=Run)


def described(run: R, known: Mapping[str, Benchmark] | None = None) -> R:
    """The run, with the declarations that it lacks taken from `known` or else the registry."""
    missing = dict.fromkeys(r.benchmark for r in run.results if r.benchmark not in run.benchmarks)
    if not missing:
        return run
    known = registry.benchmarks() if known is None else known
    found = {name: known[name].info for name in missing if name in known}
    return run.model_copy(update={"benchmarks": run.benchmarks | found})
