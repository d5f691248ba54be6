"""Points and options as JSON, for measuring in another process or in a browser."""

from collections.abc import Sequence

from uwgpu_api_types import Model, Value

from ..options import Options
from . import registry
from .contest import Contest
from .definition import Benchmark
from .parcel import Parcel
from .selection import Point


class PlannedPoint(Model):
    """A `Point` whose benchmark is a name, or a position in the worker's parcel."""

    benchmark: str | int
    params: dict[str, Value]
    sweep: int = 0
    pinned: dict[str, Value] = {}
    samples: int | None = None
    contest: Contest | None = None
    value_only: bool = False


class Plan(Model):
    """One batch of work. A worker's first plan also brings the users' benchmarks."""

    files: list[str] = []
    """The Python files that define benchmarks, as the worker can open them."""
    parcel: Parcel | None = None
    points: list[PlannedPoint]
    options: Options

    @classmethod
    def of(
        cls, points: Sequence[Point], options: Options, packed: Sequence[Benchmark] = ()
    ) -> "Plan":
        """`packed` lists the benchmarks in the worker's parcel. It finds the others by name."""
        positions = {benchmark: position for position, benchmark in enumerate(packed)}
        planned = [
            PlannedPoint(
                benchmark=positions.get(point.benchmark, point.benchmark.name),
                params=dict(point.params),
                sweep=point.sweep,
                pinned=dict(point.pinned),
                samples=point.samples,
                contest=point.contest,
                value_only=point.value_only,
            )
            for point in points
        ]
        return cls(points=planned, options=options)


class PlanLoader:
    """Turns a worker's plans back into points, and remembers the benchmarks that they brought."""

    def __init__(self) -> None:
        self._known: dict[str | int, Benchmark] = {}

    def load(self, plan: Plan) -> list[Point]:
        if plan.parcel:
            self._known.update(enumerate(plan.parcel.unpack()))
        for file in plan.files:
            registry.load_file(file)
        return list(map(self._point, plan.points))

    def _point(self, planned: PlannedPoint) -> Point:
        fields = dict(planned)
        fields["benchmark"] = self._find(planned.benchmark)
        return Point(**fields)

    def _find(self, key: str | int) -> Benchmark:
        if key not in self._known:
            self._known[key] = registry.find(str(key))
        return self._known[key]
