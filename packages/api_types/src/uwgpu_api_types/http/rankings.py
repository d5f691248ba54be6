"""What a server says about everyone's results. Values are in the benchmark's unit."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from ..base import Model, Unit, Value, Values
from ..run import BenchmarkInfo, Run


class AxisInfo(Model):
    default: Value
    sweep: list[Value]
    help: str


class BenchmarkEntry(BenchmarkInfo):
    """A benchmark that the server ranks."""

    name: str
    version: int
    unit: Unit
    params: dict[str, AxisInfo]


class Summary(Model):
    """Quartiles are of the values as they are: for a latency, `q1` is the faster one."""

    count: int
    q1: float
    median: float
    q3: float
    best: float


class ParamsStats(Summary):
    """All devices at one point of the axes."""

    params: Values
    sizes: list[Values]
    """The distinct choices that `auto` made, up to 64."""


class DeviceStats(ParamsStats):
    """One device at one point of the axes."""

    device: str
    model_known: bool
    """False where a browser hid the model, and `device` is a vendor and an architecture."""


class BenchmarkStats(Model):
    benchmark: str
    version: int
    unit: Unit
    count: int
    by_params: list[ParamsStats]
    """The default point first, then those with the most results."""
    by_device: list[DeviceStats]
    """In the order of `by_params`; within one point, the fastest median first."""
    truncated: bool
    """Whether `limit` cut a list short."""


class Choices(Model):
    """The values that exist for each filter."""

    vendor: list[str]
    device: list[str]
    backend: list[str]
    os: list[str]
    browser: list[str]
    host: list[str]
    version: list[int] = []
    params: dict[str, list[Value]] = {}


class Score(Model):
    """How one value of an axis does, as a share of each run's best: 1 is the best."""

    value: Value
    median: float | None
    p10: float | None
    """Nine runs in ten do at least this well. Null, like the median, if it never ran."""
    skipped: float
    """The share of a run's points at which it was skipped, wrong or failed; the mean over runs."""
    runs: int


class Recommendation(Model):
    benchmark: str
    axis: str
    held: Values
    """The other parameters that it is for: those of `param`, and each choice's default."""
    runs: int
    """The runs that tried two values or more."""
    scores: list[Score]
    recommended: Value | None


class Device(Model):
    device: str
    model_known: bool
    benchmarks: dict[str, Summary]


class Devices(Model):
    """Devices across benchmarks, each at its default point."""

    benchmarks: list[str]
    devices: list[Device]
    """By their median in the first benchmark, then in the next."""


class Profile(Model):
    """Whatever the filters select, taken together: each benchmark at its default point."""

    benchmarks: dict[str, Summary]


class Curves(Model):
    """What a benchmark's plots are drawn from: a run for each device, cut to those results."""

    runs: list[Run]


class RunSummary(Model):
    id: UUID
    received_at: datetime
    device: str
    model_known: bool
    host: Literal["native", "browser"]
    backend: str
    os: str
    browser: str
    software: bool
    results: int


class RecentRuns(Model):
    total: int
    runs: list[RunSummary]
    """The newest first."""


class Health(Model):
    status: Literal["ok"] = "ok"
