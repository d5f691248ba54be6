"""A run: the one model for the saved file, the POST body and the browser."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Literal, Self
from uuid import UUID, uuid4

from pydantic import AwareDatetime, Field, model_validator

from .base import Key, Label, Model, Name, Seconds, Text, Unit, Value, Values
from .plots import Plot
from .statistics import Stats

SCHEMA_VERSION = 1
MAX_RESULTS = 20_000
MAX_SAMPLES = 1_000
MAX_SHADERS = 64
"""Distinct WGSL texts, and timed passes, that one result records."""
MAX_WGSL = 4_000_000

ROOFLINE_KEYS = ("flop", "intensity")
"""Keys of `resolved` that place a kernel on the roofline, and are no choice of anyone's."""

Status = Literal["ok", "unverified", "skipped", "wrong", "error"]
StopReason = Literal["converged", "max-rounds", "samples", "throttled"]
AdapterType = Literal["discrete", "integrated", "software", "unknown"]
Samples = Annotated[list[Seconds], Field(max_length=MAX_SAMPLES)]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$", max_length=16)]


class Platform(Model):
    """Where a run was measured. What the host does not reveal is the empty string."""

    host: Literal["native", "browser"]
    device: Label = ""
    vendor: Label = ""
    architecture: Label = ""
    backend: Label = ""
    adapter_type: AdapterType = "unknown"
    driver: Label = ""
    os: Label = ""
    browser: Label | None = None
    """Name and major version, such as `Firefox 153`."""
    runtime: Label = ""
    features: Annotated[list[Label], Field(max_length=128)] = []
    limits: Annotated[dict[Key, Annotated[int, Field(ge=0, lt=2**64)]], Field(max_length=64)] = {}

    @property
    def name(self) -> str:
        """The model, or as much as a browser that hides the model tells."""
        return self.device or f"{self.vendor} {self.architecture}".strip() or "unknown GPU"


class PassTime(Model):
    """The best time of one dispatch of a workload, timed on its own."""

    name: Label
    seconds: Seconds


def derive_value(unit: Unit, amount: float, seconds: float) -> float:
    """The headline figure of `amount` work done in `seconds`: a rate, or a latency."""
    return seconds / amount if unit == "s" else amount / seconds


def settings_of(params: Mapping[str, Value], resolved: Mapping[str, Value]) -> dict[str, Value]:
    """The parameters, each `auto` replaced by what was chosen, and any other choices."""
    return {**params, **{k: v for k, v in resolved.items() if k not in ROOFLINE_KEYS}}


class Result(Model):
    """One benchmark at one point of its axes."""

    benchmark: Name
    version: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    params: Values = {}
    """Every axis, normalised. May hold `auto`."""
    quick: bool = False
    unchecked: bool = False
    resolved: Values = {}
    """What `auto` and calibration chose, and what the check observed."""
    status: Status
    message: Text | None = None
    unit: Unit
    amount: Annotated[float, Field(ge=1e-9, le=1e24)] | None = None
    """The work in one iteration."""
    samples: Samples = []
    """Seconds an iteration."""
    throttled_samples: Samples = []
    cpu_samples: Samples = []
    """Seconds an iteration as the host saw them, recording included; one for each sample taken."""
    timer: Literal["gpu", "cpu"] | None = None
    stop_reason: StopReason | None = None
    passes: Annotated[list[PassTime], Field(max_length=MAX_SHADERS)] = []
    shaders: Annotated[list[Digest], Field(max_length=MAX_SHADERS)] = []
    """The executed WGSL, as keys of `Run.shaders`."""
    value: Annotated[float, Field(ge=0, le=1e40)] | None = None
    """Derived from `amount` and `samples`, whatever the input says."""
    stats: Stats | None = None
    """Derived from `samples`, whatever the input says."""

    @model_validator(mode="after")
    def _derive(self) -> Self:
        if self.status not in ("ok", "unverified"):
            self.value = self.stats = None
            return self
        if not self.samples or self.amount is None or self.timer is None:
            raise ValueError(f"a result that is {self.status} needs samples, amount and timer")
        self.stats = Stats.of(self.samples)
        self.value = derive_value(self.unit, self.amount, self.stats.min)
        return self

    @property
    def key(self) -> tuple[str, int, tuple[tuple[str, Value], ...]]:
        """Two results pair when their keys are equal."""
        return self.benchmark, self.version, tuple(sorted(self.params.items()))

    @property
    def settings(self) -> dict[str, Value]:
        return settings_of(self.params, self.resolved)

    @property
    def speed(self) -> float | None:
        """`value`, turned so that higher is always better."""
        return 1 / self.value if self.value and self.unit == "s" else self.value


class BenchmarkInfo(Model):
    """What a report needs to know of a benchmark."""

    group: Name
    description: Annotated[str, Field(max_length=20_000)] = ""
    counts: Text = ""
    """The counting rule."""
    byte_axes: Annotated[list[Key], Field(max_length=32)] = []
    """The axes whose values are sizes in bytes."""
    plots: Annotated[list[Plot], Field(max_length=32)] = []


class Run(Model):
    """Results measured together on one device."""

    schema_version: Annotated[int, Field(ge=1, le=SCHEMA_VERSION)] = SCHEMA_VERSION
    id: UUID = Field(default_factory=uuid4)
    created_at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    platform: Platform
    results: Annotated[list[Result], Field(max_length=MAX_RESULTS)]
    benchmarks: Annotated[dict[Name, BenchmarkInfo], Field(max_length=2_000)] = {}
    """Saved runs only."""
    shaders: Annotated[
        dict[Digest, Annotated[str, Field(max_length=MAX_WGSL)]], Field(max_length=MAX_RESULTS)
    ] = {}
    """Each distinct executed WGSL text. Saved runs only."""
