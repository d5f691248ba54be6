"""From names, files and parameters to the list of points that a run measures."""

import fnmatch
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias, TypeGuard

from pydantic import ValidationError

from uwgpu_api_types import MAX_RESULTS, Reason, Result, Run, Status, Value, first_problem
from uwgpu_api_types.base import MAX_MESSAGE

from ..errors import UsageError, unknown
from . import registry
from .axes import Choice, fold_name
from .contest import Contest
from .definition import Benchmark
from .grid import Grid, TooLarge

Target: TypeAlias = str | Path | Benchmark

_MOST_CALLS = 1_000_000
"""How often a constraint is asked, in search of a sweep's points."""


@dataclass(frozen=True, eq=False)
class Point:
    """One result to be measured."""

    benchmark: Benchmark
    params: Mapping[str, Value]
    sweep: int = 0
    """Points of one benchmark with the same number share their `auto` sizes."""
    pinned: Mapping[str, Value] = field(default_factory=dict)
    """An earlier result's `resolved`: its sizes and its choice of candidate are reused."""
    samples: int | None = None
    """Exactly this many are taken, unless the options fix a number."""
    contest: Contest | None = None
    value_only: bool = False
    """Whether to spare the cold figure, unless that is the value."""

    def __post_init__(self) -> None:
        # Found now, a bad declaration costs nothing. Found at the end, it would cost the run.
        try:
            self.without_rate("skipped", "declined", "")
            _ = self.benchmark.info
        except ValidationError as error:
            field, complaint = first_problem(error)
            raise UsageError(f"{self.benchmark.name} declares a bad {field}: {complaint}") from None

    def without_rate(
        self,
        status: Status,
        reason: Reason,
        message: str,
        quick: bool = False,
        unchecked: bool = False,
    ) -> Result:
        """This point's result when it has no rate."""
        return Result(
            benchmark=self.benchmark.name,
            version=self.benchmark.version,
            params=dict(self.params),
            quick=quick,
            unchecked=unchecked,
            status=status,
            reason=reason,
            message=message[:MAX_MESSAGE],
            unit=self.benchmark.unit,
        )


def is_file_target(target: Target) -> TypeGuard[str | Path]:
    """Whether a target is a Python file."""
    return isinstance(target, Path) or (isinstance(target, str) and target.lower().endswith(".py"))


def resolve(target: Target) -> list[Benchmark]:
    """The benchmarks that a name, a group, a glob, `all` or a Python file stands for."""
    if isinstance(target, Benchmark):
        return [target]
    if not isinstance(target, str | Path):
        raise UsageError(f"{type(target).__name__} is not a benchmark, a name or a file")
    if is_file_target(target):
        return registry.load_file(target)
    target = str(target)
    if target.lower().endswith(".wgsl"):
        raise UsageError(
            "a shader needs a Python file that gives its buffers and its check; "
            "see docs/writing-a-kernel.md"
        )
    known = registry.benchmarks()
    folded = fold_name(target)
    if folded == "all":
        return list(known.values())
    if any(mark in target for mark in "*?["):
        return _matching(target, known.values())
    group = [benchmark for benchmark in known.values() if fold_name(benchmark.group) == folded]
    return group if group and target not in known else [registry.find(target)]


def _matching(glob: str, benchmarks: Iterable[Benchmark]) -> list[Benchmark]:
    pattern = glob.lower().replace("_", "-")
    found = [b for b in benchmarks if fnmatch.fnmatch(b.name.replace("_", "-"), pattern)]
    if not found:
        raise UsageError(f"no benchmark matches {glob!r}")
    return found


def named(globs: Iterable[str], benchmarks: Sequence[Benchmark]) -> list[Benchmark]:
    """Those of some benchmarks that any of these names or globs matches. Each must match one."""
    matched = {benchmark for glob in globs for benchmark in _matching(glob, benchmarks)}
    return [benchmark for benchmark in benchmarks if benchmark in matched]


def narrow(points: Sequence[Point], globs: Sequence[str]) -> list[Point]:
    """The points of the benchmarks that `named` gives. With no globs, all of them."""
    if not globs:
        return list(points)
    kept = named(globs, [point.benchmark for point in points])
    return [point for point in points if point.benchmark in kept]


def select(
    targets: Iterable[Target] = (),
    params: Mapping[str, object] | None = None,
    *,
    sweep: bool = False,
    quick: bool = False,
) -> list[Point]:
    """The points of these benchmarks, or of the default suite.

    `params` gives an axis one value, a list, or comma-separated text; lists multiply. It applies
    to every selected benchmark that has the axis. `all` adds every `variant` and `dtype`.
    """
    targets = list(targets)
    chosen, given = choose(targets, params)
    everything = any(isinstance(t, str) and fold_name(t) == "all" for t in targets)
    points: list[Point] = []
    for benchmark in chosen:
        grids = [axis_values(benchmark, given, sweep or benchmark.curve, quick)]
        if everything:
            grids = _with_variants(benchmark, grids[0], given)
        for number, grid in enumerate(grids):
            found = _points(benchmark, grid, given, number, MAX_RESULTS - len(points))
            # Nobody asked for a further variant, so one that the constraint excludes is left out.
            if number == 0 or any(Grid(benchmark, grid).allows(point.params) for point in found):
                points += found
    return points


def choose(
    targets: Sequence[Target], params: Mapping[str, object] | None
) -> tuple[list[Benchmark], dict[str, object]]:
    """The benchmarks, and `params` by folded names. Each must name an axis of some benchmark."""
    chosen = list(dict.fromkeys(b for target in targets for b in resolve(target)))
    if not targets:
        chosen = [b for b in registry.benchmarks().values() if b.in_default_suite]
    names = dict.fromkeys(name for b in chosen for name in b.axes)
    for name in params or {}:
        if fold_name(name) not in map(fold_name, names):
            raise unknown("parameter", name, names)
    return chosen, {fold_name(name): value for name, value in (params or {}).items()}


def axis_values(
    benchmark: Benchmark, given: Mapping[str, object], sweep: bool, quick: bool
) -> dict[str, list[Value]]:
    """The values of each axis: those given, or its declared grid, or its default."""
    grid = {}
    for name, axis in benchmark.axes.items():
        if fold_name(name) in given:
            try:
                grid[name] = axis.parse_all(given[fold_name(name)])
            except UsageError as error:
                raise UsageError(f"{name} of {benchmark.name}: {error}") from None
        elif sweep:
            grid[name] = axis.quick if quick else axis.sweep
        else:
            grid[name] = [axis.default]
    return grid


def _with_variants(
    benchmark: Benchmark, grid: dict[str, list[Value]], given: Mapping[str, object]
) -> list[dict[str, list[Value]]]:
    """A grid for each variant, so that a slow one does not shrink the sizes of the others."""
    open_axes = {
        name: axis.choices
        for name in ("variant", "dtype")
        if isinstance(axis := benchmark.axes.get(name), Choice)
        and name not in given
        and len(grid[name]) == 1
    }
    return [
        grid | {name: [value] for name, value in zip(open_axes, values, strict=True)}
        for values in itertools.product(*open_axes.values())
    ]


def _points(
    benchmark: Benchmark,
    grid: Mapping[str, Sequence[Value]],
    given: Mapping[str, object],
    sweep: int,
    room: int,
) -> list[Point]:
    """The combinations of a grid that the constraint allows. `room` is the most there may be."""
    whole = Grid(benchmark, grid)
    try:
        points = whole.allowed(room, _MOST_CALLS)
    except TooLarge:
        raise UsageError(
            f"that is more than the {MAX_RESULTS:,} points that one run may hold, or too large a "
            "grid to list: narrow it with -p, or search it with `uwgpu tune`"
        ) from None
    # A value that was asked for never vanishes: if no allowed point has it, its points are skipped.
    covered = {item for params in points for item in params.items()}
    asked = [name for name in grid if fold_name(name) in given or not covered]
    lost = [(name, value) for name in asked for value in grid[name] if (name, value) not in covered]
    if lost and whole.size <= room:
        every = (dict(zip(grid, each, strict=True)) for each in itertools.product(*grid.values()))
        points = [p for p in every if whole.allows(p) or not set(p.items()).isdisjoint(lost)]
    elif lost:  # In a large grid, one point stands for each such value.
        first = {name: values[0] for name, values in grid.items()}
        skipped = dict.fromkeys(tuple((first | {name: value}).items()) for name, value in lost)
        points += map(dict, itertools.islice(skipped, room - len(points)))
    return [Point(benchmark, params, sweep) for params in points]


def pinned_options(baseline: Run, in_browser: bool = False) -> dict[str, object]:
    """The options that a saved run shows signs of, and that change what is measured."""
    options: dict[str, object] = {
        "quick": any(result.quick for result in baseline.results),
        # A browser always checks bounds.
        "unchecked": not in_browser and any(result.unchecked for result in baseline.results),
    }
    if {result.timer for result in baseline.results} - {None} == {"cpu"}:
        options["timer"] = "cpu"
    if any(result.cache == "cold" for result in baseline.results):
        options["cache"] = "cold"
    return options


def pin(baseline: Run, targets: Iterable[Target] = ()) -> list[Point]:
    """The points of a saved run, with its resolved sizes and sample counts.

    `targets` supplies the files of users' benchmarks, and narrows the run to what it names.
    """
    if not baseline.complete:
        raise UsageError(
            "the baseline is incomplete: it was interrupted before all its points had a result, "
            "so measure it again"
        )
    named = {b.name: b for target in targets for b in resolve(target)}
    points = []
    for result in baseline.results:
        if named and result.benchmark not in named:
            continue
        known = named or registry.benchmarks()
        if result.benchmark not in known:
            raise UsageError(
                f"the baseline has {result.benchmark!r}: name the file that defines it"
            )
        benchmark = known[result.benchmark]
        try:
            params = benchmark.defaults | {
                name: axis.parse(result.params[name])
                for name, axis in benchmark.axes.items()
                if name in result.params
            }
        except UsageError as error:
            raise UsageError(f"the baseline's {benchmark.name} no longer runs: {error}") from None
        taken = len(result.all_samples)
        points.append(Point(benchmark, params, 0, result.resolved, taken or None))
    if not points:
        raise UsageError("the baseline has no result of these benchmarks")
    return points
