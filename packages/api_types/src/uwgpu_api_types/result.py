"""A result: one benchmark at one point of its axes."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .base import Label, Model, Name, Seconds, Text, Unit, Value, Values, at_most, lower_is_better
from .reasons import Reason
from .statistics import Stats

MAX_SAMPLES = 1_000
MAX_SHADERS = 64
"""Distinct WGSL texts that one result records."""
MAX_PASSES = 100_000
MIN_AMOUNT, MAX_AMOUNT = 1e-9, 1e24

Status = Literal["ok", "unverified", "skipped", "wrong", "error"]
StopReason = Literal["converged", "max-rounds", "samples", "throttled", "interrupted"]
Cache = Literal["warm", "cold"]
Samples = Annotated[list[Seconds], at_most(MAX_SAMPLES)]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$", max_length=16)]
Amount = Annotated[float, Field(ge=MIN_AMOUNT, le=MAX_AMOUNT)]
Tally = Annotated[int, Field(ge=0, le=2**53)]


class PassTime(Model):
    """The best time of one dispatch of a workload, timed on its own."""

    name: Label
    seconds: Seconds


class Work(Model):
    """What one iteration computes and moves, as its author states it."""

    flop: Amount | None = None
    bytes: Amount | None = None

    @property
    def intensity(self) -> float | None:
        """FLOP for each byte: the kernel's place along the roofline."""
        return self.flop / self.bytes if self.flop and self.bytes else None


class Bound(Model):
    """The roof that limits a result, given its `work`, and how near the result comes to it."""

    roof: Name
    """A key of the run's `ceilings`."""
    share: Annotated[float, Field(ge=0, le=1e40)]
    """The least time that the roof allows, over the time that was measured."""
    cold: bool = False
    """Whether that is the cold time, as a cache may serve the warm one faster than memory can."""


class Checked(Model):
    """How much of a result's output was compared with its reference."""

    elements: Tally
    """The elements that were compared with a reference."""
    of: Tally
    """All the elements of the outputs, and of any other buffer that has a check."""
    iterations: Tally
    """How many times the output was judged."""
    failed: Tally = 0
    """How many of the iterations that `--verify` asked for were wrong."""


def derive_value(unit: Unit, amount: float, seconds: float) -> float:
    """The headline figure of `amount` work done in `seconds`: a rate, or a latency."""
    return seconds / amount if lower_is_better(unit) else amount / seconds


def settings_of(params: Mapping[str, Value], resolved: Mapping[str, Value]) -> dict[str, Value]:
    """The parameters, each `auto` replaced by what was chosen, and any other choices."""
    return {**params, **resolved}


class Result(Model):
    """One benchmark at one point of its axes."""

    # Empty defaults come from factories, which are far quicker than pydantic's copy of a default.
    benchmark: Name
    version: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    params: Values = Field(default_factory=dict)
    """Every axis, normalised. May hold `auto`."""
    quick: bool = False
    unchecked: bool = False
    resolved: Values = Field(default_factory=dict)
    """What was chosen: the size for each `auto`, and the benchmark's own choices."""
    observed: Values = Field(default_factory=dict)
    """What the check found out about the device, such as its subgroup size."""
    status: Status
    reason: Reason | None = None
    """Why there is no rate, as a fixed code. Results of format 1 have none."""
    message: Text | None = None
    unit: Unit
    amount: Amount | None = None
    """The work in one iteration."""
    work: Work | None = None
    bound: Bound | None = None
    checked: Checked | None = None
    samples: Samples = Field(default_factory=list)
    """Seconds an iteration."""
    throttled_samples: Samples = Field(default_factory=list)
    """Those that were far slower than the best."""
    cache: Cache | None = None
    """Which figure `value` is, where the buffers may fit a cache and both were measured."""
    cold_samples: Samples = Field(default_factory=list)
    """Seconds an iteration that finds none of its buffers in a cache."""
    warm_samples: Samples = Field(default_factory=list)
    """Seconds an iteration on cached buffers, where `samples` are the cold ones."""
    cpu_samples: Samples = Field(default_factory=list)
    """Seconds an iteration as the host saw them, recording included; one for each sample taken."""
    timer: Literal["gpu", "cpu"] | None = None
    stop_reason: StopReason | None = None
    passes: Annotated[list[PassTime], at_most(MAX_PASSES)] = Field(default_factory=list)
    shaders: Annotated[list[Digest], at_most(MAX_SHADERS)] = Field(default_factory=list)
    """The executed WGSL, as keys of `Run.shaders`."""
    value: Annotated[float, Field(ge=0, le=1e40)] | None = None
    """Derived from `amount` and `samples`, whatever the input says."""
    stats: Stats | None = None
    """Derived from `samples` and `throttled_samples`, whatever the input says."""

    @model_validator(mode="after")
    def _derive(self) -> Self:
        if self.status not in ("ok", "unverified"):
            self.value = self.stats = None
            return self
        if not self.samples or self.amount is None or self.timer is None:
            raise ValueError(f"a result that is {self.status} needs samples, amount and timer")
        self.stats = Stats.of(self.all_samples)
        self.value = derive_value(self.unit, self.amount, min(self.samples))
        return self

    @property
    def all_samples(self) -> list[float]:
        """Every sample that was taken, the slow ones included."""
        return self.samples + self.throttled_samples

    @property
    def cold_value(self) -> float | None:
        """The figure with nothing in a cache, if it was measured."""
        return self._value_of(self.cold_samples)

    @property
    def warm_value(self) -> float | None:
        """The figure with the buffers in a cache, if a cold one was measured beside it."""
        return self._value_of(self.samples if self.cache == "warm" else self.warm_samples)

    def _value_of(self, samples: list[float]) -> float | None:
        if not (samples and self.amount and self.value):
            return None
        return derive_value(self.unit, self.amount, min(samples))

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
        return 1 / self.value if self.value and lower_is_better(self.unit) else self.value
