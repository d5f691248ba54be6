"""The record of a search for the best configuration of one problem. An upload leaves it out."""

from typing import Annotated, Literal

from pydantic import Field

from .base import Key, Model, Name, Text, Unit, Values, at_most, lower_is_better
from .reasons import Reason
from .result import Status

MAX_TRIALS = 100_000
"""For one problem."""

Rate = Annotated[float, Field(gt=0, le=1e40)]


class Trial(Model):
    """One configuration, and what its measurement gave."""

    config: Values
    """The value of each tuned axis."""
    resolved: Values = Field(default_factory=dict)
    """What the benchmark chose itself, such as one of its candidates."""
    status: Status
    value: Rate | None = None
    samples: Annotated[int, Field(ge=0, le=1_000_000)] = 0
    reason: Reason | None = None
    message: Text | None = None

    @property
    def settings(self) -> Values:
        """All that an application needs in order to build the same kernel."""
        return self.config | self.resolved


class Finalist(Trial):
    """A configuration that was measured afresh and in full. The run holds its result."""

    outcome: Literal["winner", "tie", "slower", "failed"]


class Tuning(Model):
    """One problem's search."""

    benchmark: Name
    version: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    unit: Unit
    problem: Values
    """The value of each axis that was not tuned, with what `auto` chose."""
    space: Annotated[float, Field(ge=0, le=1e300)]
    """The configurations: the valid ones if `listed`, and otherwise all."""
    listed: bool = False
    trials: Annotated[list[Trial], at_most(MAX_TRIALS)] = []
    """In the order in which they were measured."""
    finalists: Annotated[list[Finalist], at_most(MAX_TRIALS)] = []
    """The winner first. There are none if the search was interrupted."""
    default: Trial | None = None
    """The benchmark's default configuration, as it was measured beside the winner."""
    importance: Annotated[dict[Key, Annotated[float, Field(ge=0, le=1)]], at_most(32)] = {}
    """For each axis, the share of the differences between trials that only it explains."""

    @property
    def winner(self) -> Finalist | None:
        return next((each for each in self.finalists if each.outcome == "winner"), None)

    @property
    def ties(self) -> list[Finalist]:
        return [each for each in self.finalists if each.outcome == "tie"]

    @property
    def gain(self) -> float | None:
        """How many times as fast as the default the winner is."""
        if not (self.winner and self.default and self.default.value):
            return None
        return self.speed(self.winner) / self.speed(self.default)

    def speed(self, trial: Trial) -> float:
        """A trial's value, turned so that higher is always better; 0 if it has none."""
        if not trial.value:
            return 0
        return 1 / trial.value if lower_is_better(self.unit) else trial.value

    def merit(self, trial: Trial) -> tuple[bool, float]:
        """Ranks trials by speed, except that one without a check never beats a verified one."""
        return trial.status == "ok", self.speed(trial)
