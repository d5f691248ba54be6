"""Points and options as JSON, for measuring in another process or in a browser."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from uwgpu_api_types import Model, Value

from ..options import Options
from . import registry
from .selection import Point


class PlannedPoint(Model):
    benchmark: str
    params: dict[str, Value]
    sweep: int = 0
    pinned: dict[str, Value] = {}
    samples: int | None = None


class Plan(Model):
    files: list[str] = []
    """The Python files that define users' benchmarks, as the measuring side can open them."""
    points: list[PlannedPoint]
    options: Options

    @classmethod
    def of(
        cls, points: Sequence[Point], options: Options, files: Iterable[str | Path] = ()
    ) -> "Plan":
        planned = [
            PlannedPoint(
                benchmark=point.benchmark.name,
                params=dict(point.params),
                sweep=point.sweep,
                pinned=dict(point.pinned),
                samples=point.samples,
            )
            for point in points
        ]
        return cls(files=[str(file) for file in files], points=planned, options=options)

    def load(self) -> list[Point]:
        """Runs the files, and gives the points back."""
        for file in self.files:
            registry.load_file(file)
        known = {name: registry.find(name) for name in {point.benchmark for point in self.points}}
        return [
            Point(known[p.benchmark], p.params, p.sweep, p.pinned, p.samples) for p in self.points
        ]
