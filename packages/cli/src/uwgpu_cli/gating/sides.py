"""The two sides of a gate: what each is to measure, and the host that it measures on."""

import inspect
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from uwgpu import Benchmark, Options, Results, UsageError
from uwgpu.catalog import selection
from uwgpu.catalog.axes import fold_name
from uwgpu.catalog.selection import Point
from uwgpu.hosts.definitions import Definitions
from uwgpu.hosts.places import Place, open_host
from uwgpu.hosts.protocol import Host, OnPrint
from uwgpu.hosts.worker import launch
from uwgpu.results import Collector

from ..streams import prints_aside
from .checkouts import Checkout


@dataclass(frozen=True)
class Request:
    """What the user asked of both sides."""

    targets: Sequence[str]
    only: Sequence[str]
    params: Mapping[str, object]
    sweep: bool
    options: Options
    place: Place


@dataclass(frozen=True)
class Side:
    """One version of the benchmarks, on an open host."""

    points: Sequence[Point]
    """What this version selects, with its own defaults."""
    host: Host
    options: Options

    def measure(self, points: Sequence[Point]) -> Results:
        collector = Collector(points)
        with closing(self.host.measure(points, self.options)) as events:
            for event in events:
                collector.add(event)
        return collector.run()


def open_sides(
    request: Request, base: Checkout, new: Checkout, on_print: OnPrint, cleanup: ExitStack
) -> tuple[Side, Side]:
    """The revision's side and the working tree's. `cleanup` closes their hosts."""
    for target in filter(selection.is_file_target, request.targets):
        if not Path(target).resolve().is_relative_to(new.root):
            raise UsageError(f"{target} is outside the repository, so it has no earlier version")
    new_side = _open_side(request, new, on_print, cleanup)
    try:
        return _open_side(request, base, on_print, cleanup), new_side
    except UsageError as error:
        raise UsageError(f"at the revision: {error}") from None


def _open_side(request: Request, checkout: Checkout, on_print: OnPrint, cleanup: ExitStack) -> Side:
    is_base = checkout.root != checkout.working_tree
    targets = [
        checkout.counterpart(Path(target)) if selection.is_file_target(target) else target
        for target in request.targets
    ]
    if is_base:
        targets = [target for target in targets if isinstance(target, str) or target.exists()]
    files = [target for target in targets if isinstance(target, Path)]
    import_first = checkout.import_folders()
    with prints_aside(), checkout.entered():
        folder, started = Path.cwd(), None
        if request.place.is_on_wgpu:
            # Started now, the two workers do their imports at the same time.
            started = launch.start(folder, import_first)
            cleanup.callback(started.kill)
        if is_base:
            points = _narrow_what_existed(_select_what_existed(targets, request), request.only)
        else:
            points = selection.narrow(_select(targets, request.params, request), request.only)
            _refuse_outsiders(request.targets, checkout)
        definitions = Definitions(files, folder=folder, import_first=import_first)
        host = open_host(request.place, definitions, on_print, started)
        cleanup.callback(host.close)
    return Side(points, host, request.options)


def _select(
    targets: Sequence[selection.Target], params: Mapping[str, object], request: Request
) -> list[Point]:
    return selection.select(targets, params, sweep=request.sweep, quick=request.options.quick)


def _narrow_what_existed(points: list[Point], only: Sequence[str]) -> list[Point]:
    """The points of a revision that `--only` keeps. It may name a benchmark that came later."""
    if not only:
        return points
    kept: set[Benchmark] = set()
    for name in only:
        with suppress(UsageError):
            kept.update(selection.named([name], [point.benchmark for point in points]))
    return [point for point in points if point.benchmark in kept]


def _select_what_existed(targets: Sequence[str | Path], request: Request) -> list[Point]:
    """The points of a revision, which may lack benchmarks and axes that have been added since."""
    existing: list[selection.Target] = []
    axes: set[str] = set()
    for target in targets:
        try:
            benchmarks = selection.resolve(target)
        except UsageError:
            if isinstance(target, Path):
                raise
            continue
        # A name is kept, as `all` also selects variants. A file is not run a second time.
        existing += benchmarks if isinstance(target, Path) else [target]
        axes.update(fold_name(axis) for benchmark in benchmarks for axis in benchmark.axes)
    params = {name: value for name, value in request.params.items() if fold_name(name) in axes}
    return _select(existing, params, request) if existing else []


def _refuse_outsiders(targets: Sequence[str], checkout: Checkout) -> None:
    """An installed benchmark would be compared with itself, and could never fail for speed."""
    for target in targets:
        if selection.is_file_target(target):
            continue
        for benchmark in selection.resolve(target):
            if not checkout.holds(Path(inspect.getfile(benchmark.function))):
                raise UsageError(
                    f"{benchmark.name} is not defined in this repository, so both sides would "
                    "measure the same code: name the Python file of your own benchmark"
                )
