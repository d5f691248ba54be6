"""What a server says about everyone's results. Values are in the benchmark's unit."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from ..base import Model, Name, Unit, Value, Values, at_most
from ..platforms import DeviceClass
from ..result import Amount, Cache, Status
from ..run import BenchmarkInfo, Run
from .filters import Filters
from .public import numbers_of
from .uploads import API, JSON_HEADERS, MAX_UPLOAD_RESULTS, Request


class AxisInfo(Model):
    """One parameter of a benchmark."""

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
    """False where a browser hid the model, and `device` is a vendor, architecture and OS."""


class BenchmarkStats(Model):
    """The rankings of one benchmark."""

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

    device_class: list[str]
    vendor: list[str]
    device: list[str]
    backend: list[str]
    os: list[str]
    browser: list[str]
    host: list[str]
    version: list[int] = []
    params: dict[str, list[Value]] = {}


class Score(Model):
    """How one value of an axis does, as a share of each device's best: 1 is the best."""

    value: Value
    median: float | None
    p10: float | None
    """Nine devices in ten do at least this well. Null, like the median, if it never ran."""
    skipped: float
    """The share of a device's points at which it never had a rate; the mean over devices."""
    runs: int
    """The runs behind it, counted at each device's most measured point."""
    devices: int


class DeviceShares(Model):
    """How each value does on one device."""

    device: str
    model_known: bool
    device_class: DeviceClass
    voted: bool
    """False if all its sweeps were set aside."""
    shares: list[float | Literal["skipped", "failed"] | None]
    """For each score, the share of this device's best. Null if it did not try the value."""


class Recommendation(Model):
    """Which value of an axis to ship. Each device has one vote."""

    benchmark: str
    axis: str
    """Several are joined by commas, and a value then reads `tile=8 unroll=2`."""
    held: Values
    """The other parameters that it is for: those of `param`, and each choice's default."""
    runs: int
    """The runs behind the votes, counted at each device's most measured point."""
    devices: int
    """The devices that voted."""
    scores: list[Score]
    recommended: Value | None
    config: Values = {}
    """The recommended value of each axis."""
    by_class: dict[DeviceClass, Value] = {}
    """What the phones alone would choose, and the desktops, if both kinds have a vote."""
    by_device: list[DeviceShares] = []
    """Those that the recommended value suits least come first."""


class Device(Model):
    """One device's results in the headline benchmarks."""

    device: str
    model_known: bool
    device_class: DeviceClass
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
    devices: int = 0
    """How many devices have results, with or without a run here."""


class RunSummary(Model):
    """A stored run, as a list shows it."""

    id: UUID
    received_at: datetime
    device: str
    model_known: bool
    device_class: DeviceClass
    host: Literal["native", "browser"]
    backend: str
    os: str
    browser: str
    software: bool
    results: int


class RecentRuns(Model):
    total: int
    """Of the runs that the filters select."""
    runs: list[RunSummary]
    """The newest first."""


class Health(Model):
    status: Literal["ok"] = "ok"


class Entry(Model):
    """As much of a result as it takes to place it."""

    benchmark: Name
    version: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    params: Values = {}
    resolved: Values = {}
    quick: bool = False
    unchecked: bool = False
    status: Status = "ok"
    cache: Cache | None = None
    amount: Amount | None = None
    value: Annotated[float, Field(ge=0, le=1e40)] | None


class Entries(Model):
    """Values to be placed. The server stores nothing of them."""

    software: bool = False
    """Whether a software adapter measured them."""
    entries: Annotated[list[Entry], at_most(MAX_UPLOAD_RESULTS)]

    @classmethod
    def of(cls, run: Run) -> "Entries":
        entries = [Entry.model_validate(result, from_attributes=True) for result in run.results]
        for entry in entries:
            entry.resolved = numbers_of(entry.resolved)
        return cls(software=run.platform.adapter_type == "software", entries=entries)


class Rank(Model):
    """A value among other runs' results with the same benchmark, version and parameters."""

    position: int | None = None
    """1 is the fastest; equal values share a position. Null if the value is not ranked."""
    out_of: int | None = None
    """The others, and this one."""
    beats: float | None = None
    """The share of the others that are slower, from 0 to 1. Null if there is no other."""
    reason: str | None = None
    """Why the value is not ranked."""


class Ranks(Model):
    ranks: list[Rank]
    """One for each result or entry, in their order."""


def ranks_request(run: Run, filters: Filters | None = None) -> Request:
    """Asks for a run's ranks. Sends its values and parameters, but no id, platform or samples."""
    query = filters.to_query() if filters else ""
    path = f"{API}/ranks?{query}" if query else f"{API}/ranks"
    return Request("POST", path, dict(JSON_HEADERS), Entries.of(run).model_dump_json())
