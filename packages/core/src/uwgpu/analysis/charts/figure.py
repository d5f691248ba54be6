"""A chart before it has a size: which results it shows, and how they are told apart."""

from collections.abc import Collection
from dataclasses import dataclass, field

from uwgpu_api_types import Plot, Result, Unit, Value, derive_value, lower_is_better

from ...quantities import format_settings, format_value
from ..text import one_line, other_cache_figure
from .scales import BYTES, Quantity

TIMES = {"gpu_time": "GPU time", "cpu_time": "CPU time", "overhead": "CPU time less GPU time"}
_MEASURED = ("value", "cpu_value", *TIMES)


@dataclass
class Mark:
    """One result as it is drawn. Marks with the same run, series, panel and line are joined."""

    result: Result
    run: str
    x: Value
    y: float
    series: str = ""
    panel: str = ""
    line: int = 0
    origin: str = field(init=False)
    """The run's label as it was given; `run` gains what sets the run apart."""

    def __post_init__(self) -> None:
        self.origin = self.run

    @property
    def line_id(self) -> str:
        """Equal for the marks of one panel that are joined."""
        return f"{self.series}\n{self.run}\n{self.line}"


@dataclass
class Figure:
    """A plot with its marks, its axes' quantities and its notes, ready to be drawn."""

    plot: Plot
    x: Quantity
    y: Quantity
    byte_axes: Collection[str]
    marks: list[Mark]
    """In the order of their series."""
    runs: dict[str, int] = field(default_factory=dict)
    """The marks' runs, each with its place among all, so that it looks alike in every chart."""
    legend: str = ""
    panels: list[str] = field(default_factory=lambda: [""])
    runs_have_panels: bool = False
    """Whether each panel holds one run, and is named for it."""
    landmarks: list[Mark] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def describe(self, mark: Mark) -> str:
        point = format_settings(mark.result.settings, self.byte_axes)
        return one_line(f"{mark.result.benchmark} {point}".strip())

    def reading(self, mark: Mark) -> str:
        """A mark's height in words."""
        text = format_value(mark.y, self.y.unit) if self.y.measured else f"{mark.y:g}"
        if self.plot.y == "value" and (other := other_cache_figure(mark.result)):
            text += f" ({other})"
        return f"{text} (unverified)" if mark.result.status == "unverified" else text


def read(result: Result, channel: str) -> Value | None:
    """What a result with a rate has on a channel; None if it has no such thing."""
    if channel == "benchmark":
        return result.benchmark
    if channel == "intensity" and result.work and channel not in result.settings:
        return result.work.intensity
    if channel not in _MEASURED:
        return (result.observed | result.settings).get(channel)
    assert result.stats and result.amount
    gpu = result.stats.min if result.timer == "gpu" else None
    cpu = min(result.cpu_samples, default=None if gpu else result.stats.min)
    return {
        "value": result.value,
        "cpu_value": cpu and derive_value(result.unit, result.amount, cpu),
        "gpu_time": gpu,
        "cpu_time": cpu,
        "overhead": cpu - gpu if cpu and gpu else None,
    }[channel]


def quantity(channel: str, unit: Unit, byte_axes: Collection[str], log: bool = False) -> Quantity:
    if channel in TIMES:
        return Quantity(TIMES[channel], "s", log)
    if channel in _MEASURED:
        clock = " by the CPU clock" if channel == "cpu_value" else ""
        return Quantity(("time" if lower_is_better(unit) else "rate") + clock, unit, log)
    return Quantity(channel, BYTES if channel in byte_axes else "", log)
