"""The few figures that say most about a run."""

from collections.abc import Sequence
from dataclasses import dataclass

from uwgpu_api_types import Result, Run

from ..results import describe_point, format_outcome
from .labels import by_benchmark, one_line

MAX_HEADLINES = 8

_SHAPES = ("scalar", "vec4", "mat4", "matvec")
_CEILINGS = {
    "Copy bandwidth": ["buffer-to-buffer"],
    "Read bandwidth": ["read-bandwidth"],
    "f32 peak": [f"flops-f32-{shape}" for shape in _SHAPES],
    "f16 peak": [f"flops-f16-{shape}" for shape in _SHAPES],
    "int8 dot product": ["flops-i8-dp4a", "flops-i8-matvec-dp4a"],
    "f32 matmul": ["matmul"],
    "4-bit matvec": ["matvec-q4"],
    "Dispatch overhead": ["dispatch-overhead"],
}


@dataclass(frozen=True)
class Headline:
    name: str
    result: Result
    source: str
    """The benchmark, unless that is the name, and its axes: `matmul n=4096 variant=tiled`."""

    @property
    def text(self) -> str:
        """The rate, labelled if it is unverified."""
        return format_outcome(self.result)


def headlines(run: Run) -> list[Headline]:
    """The device's ceilings that the run measured, then its other benchmarks: eight at most."""
    rated = by_benchmark(result for result in run.results if result.value)
    chosen = []
    for name, benchmarks in _CEILINGS.items():
        if results := [result for each in benchmarks for result in rated.pop(each, ())]:
            chosen.append(_headline(run, name, results))
    for name, results in rated.items():
        info = run.benchmarks.get(name)
        # A probe's curve is its finding, and no one point of it stands for the device.
        if not info or info.group != "architecture":
            chosen.append(_headline(run, name, results))
    return chosen[:MAX_HEADLINES]


def _headline(run: Run, name: str, results: Sequence[Result]) -> Headline:
    """The fastest; for a bandwidth, of those on the most bytes, as fewer measure a cache."""
    best = max(results, key=lambda r: (r.status == "ok", r.unit == "B/s" and r.amount, r.speed))
    sizes = {axis: value for axis, value in best.resolved.items() if axis in best.params}
    point = describe_point(run, best.model_copy(update={"resolved": sizes}))
    words = [best.benchmark * (best.benchmark != name), point, "--quick" * best.quick]
    words.append("--unchecked" * best.unchecked)
    return Headline(name, best, one_line(" ".join(filter(None, words))))
