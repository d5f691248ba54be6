"""What measurement reports as it goes. `index` is a position in the list of points."""

import functools
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, TypeAdapter

from uwgpu_api_types import Model, Platform, Result, Value


class Opened(Model):
    """A device is open: first of all, and again after a loss."""

    kind: Literal["opened"] = "opened"
    platform: Platform
    other_adapters: list[str] = []


class Working(Model):
    """The device is about to work for this point. If the driver dies now, this one is to blame."""

    kind: Literal["working"] = "working"
    index: int
    phase: Literal["calibrating", "warming", "sampling", "checking"]
    iteration_seconds: float = 0
    """What one iteration is known to take, for whoever watches for a hang."""


class Compiling(Model):
    """Several points' shaders are about to be compiled. A crash now is no one point's."""

    kind: Literal["compiling"] = "compiling"


class Built(Model):
    """A point of a search has its workloads. Another fingerprint means another kernel."""

    kind: Literal["built"] = "built"
    index: int
    fingerprint: str


class Started(Model):
    """A point has its sizes and joins a wave."""

    kind: Literal["started"] = "started"
    index: int
    resolved: dict[str, Value] = {}


class Sampled(Model):
    """The best so far. The warm-up's output has passed its check, if there is one."""

    kind: Literal["sampled"] = "sampled"
    index: int
    value: float
    samples: int
    verified: bool
    amount: float = 1
    seconds: float = 1
    """The best sample. With `amount` it gives `value`."""
    timer: Literal["gpu", "cpu"] = "gpu"


class Finished(Model):
    kind: Literal["finished"] = "finished"
    index: int
    result: Result
    shaders: dict[str, str] = {}
    """The result's WGSL texts that no earlier event has carried."""


class Round(Model):
    """Each open result of the wave has had one more turn."""

    kind: Literal["round"] = "round"
    number: int


class Cooldown(Model):
    kind: Literal["cooldown"] = "cooldown"
    seconds: float


class GaveUp(Model):
    """The device stayed hot, so these results stop early."""

    kind: Literal["gave-up"] = "gave-up"
    indices: list[int]


Event: TypeAlias = (
    Opened | Compiling | Working | Built | Started | Sampled | Finished | Round | Cooldown | GaveUp
)


@functools.cache
def _adapter() -> TypeAdapter[Event]:
    return TypeAdapter(Annotated[Event, Field(discriminator="kind")])


def parse_event(line: str | bytes) -> Event:
    """The inverse of `event.model_dump_json()`."""
    return _adapter().validate_json(line)
