"""From names, files and parameters to the problems that are each tuned on their own."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from uwgpu_api_types import Value

from ..catalog import selection
from ..catalog.axes import AUTO, Choice, Workgroup, fold_name
from ..catalog.definition import Benchmark
from ..catalog.selection import Target
from ..errors import UsageError, unknown

MAX_PROBLEMS = 1000


@dataclass(frozen=True, eq=False)
class Problem:
    """One search to be made."""

    benchmark: Benchmark
    params: Mapping[str, Value]
    """The value of each axis that is not tuned. A size may be `auto`."""
    tuned: Mapping[str, Sequence[Value]]
    """The values that each tuned axis may take."""

    @property
    def default(self) -> dict[str, Value]:
        return {name: self.benchmark.axes[name].default for name in self.tuned}


def select_problems(
    targets: Iterable[Target],
    params: Mapping[str, object] | None = None,
    *,
    axes: Sequence[str] | None = None,
    sweep: bool = False,
    quick: bool = False,
) -> list[Problem]:
    """The problems of these benchmarks. `axes` takes the place of what they declare in `tune`.

    `params` and `sweep` give the other axes their values as they do in a run. A tuned axis takes
    the values of `params`, or else those of its declared sweep.
    """
    targets = list(targets)
    if not targets:
        raise UsageError("name a benchmark to tune, or the file that defines it")
    benchmarks, given = selection.choose(targets, params)
    # A file may hold helpers and references beside the kernel that it declares tunable.
    tunable = [b for b in benchmarks if b.tune] if axes is None else benchmarks
    named = {
        fold_name(target.name if isinstance(target, Benchmark) else target) for target in targets
    }
    problems: list[Problem] = []
    for benchmark in benchmarks:
        if tunable and benchmark not in tunable and fold_name(benchmark.name) not in named:
            continue
        values = selection.axis_values(benchmark, given, sweep, quick)
        swept = selection.axis_values(benchmark, given, sweep=True, quick=quick)
        tuned = {
            name: swept[name] if fold_name(name) in given else _declared(benchmark, name, swept)
            for name in _tuned_axes(benchmark, axes)
        }
        fixed = {name: values[name] for name in values if name not in tuned}
        if len(problems) + math.prod(map(len, fixed.values())) > MAX_PROBLEMS:
            raise UsageError(
                f"that is more than the {MAX_PROBLEMS:,} problems that one run may tune"
            )
        for combination in itertools.product(*fixed.values()):
            problems.append(Problem(benchmark, dict(zip(fixed, combination, strict=True)), tuned))
    return problems


def _tuned_axes(benchmark: Benchmark, asked: Sequence[str] | None) -> list[str]:
    """Those that were asked for, or else declared, or else the workgroup."""
    by_folded_name = {fold_name(name): name for name in benchmark.axes}
    if isinstance(asked, str):
        asked = asked.split(",")
    for name in asked or ():
        if fold_name(name) not in by_folded_name:
            raise UsageError(f"{benchmark.name}: {unknown('axis', name.strip(), benchmark.axes)}")
    names = {by_folded_name[fold_name(name)] for name in asked or benchmark.tune}
    names = names or {name for name, axis in benchmark.axes.items() if isinstance(axis, Workgroup)}
    if not names:
        axes = ", ".join(benchmark.axes) or "none"
        raise UsageError(
            f"{benchmark.name} does not say which axes to search: add tune=[...] to its "
            f"declaration, or name them with --axes (it has: {axes})"
        )
    return [name for name in benchmark.axes if name in names]


def _declared(benchmark: Benchmark, name: str, swept: Mapping[str, list[Value]]) -> list[Value]:
    """The values of a tuned axis that was given none: its sweep or its choices, and its default."""
    axis, values = benchmark.axes[name], swept[name]
    if isinstance(axis, Choice) and len(values) == 1:
        return list(axis.choices)
    values = list(dict.fromkeys([*values, axis.default]))
    if axis.auto:
        values.remove(AUTO)
    if not values:
        raise UsageError(f"{name} of {benchmark.name} has no values to search: give some with -p")
    return values
