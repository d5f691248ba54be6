"""A benchmark's parameters: their defaults, their sweeps, and how typed values are read."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from uwgpu_api_types import Value

from ..errors import UsageError, unknown
from ..quantities import format_setting, parse_integer, parse_number, round_up

AUTO = "auto"


def fold_name(name: object) -> str:
    """What is left of a name when case and separators do not count."""
    return re.sub(r"[-_\s]", "", str(name)).lower()


def _refuse_digit_groups(items: Sequence[object]) -> None:
    """A leading zero in a list shows that its comma was meant to group digits, as in `1,024`."""
    for item in items:
        if len(items) > 1 and isinstance(item, str) and re.match(r"\s*0\d", item):
            raise UsageError(
                f"{item.strip()[:80]!r} has a leading zero, and a comma separates values: write "
                "1024 or 1_024, not 1,024"
            )


@dataclass(frozen=True)
class Auto:
    """A default that the harness grows, by doubling, from `start` to at most `limit`."""

    start: int
    limit: int


class Axis(ABC):
    """One parameter. `sweep` is its grid under `--sweep`, and `quick` that under `--quick`."""

    auto: Auto | None = None
    start: int | None = None
    """Where larger values are approached from, if the work grows with this axis."""

    def __init__(
        self,
        default: object,
        sweep: Iterable[object] = (),
        quick: Iterable[object] = (),
        help: str = "",
    ) -> None:
        self.default = self.parse(default)
        self.sweep = [self.parse(value) for value in sweep] or [self.default]
        self.quick = [self.parse(value) for value in quick] or self.sweep
        self.help = help

    @abstractmethod
    def parse(self, given: object) -> Value:
        """The normal form of one value, as results record it."""

    def parse_all(self, given: object) -> list[Value]:
        """The distinct values of a list, of comma-separated text, or of one value."""
        if isinstance(given, str):
            given = given.split(",")
        items = list(given) if isinstance(given, Iterable) else [given]
        if not isinstance(self, Choice):
            _refuse_digit_groups(items)
        values = [self.parse(item) for item in items]
        if not values:
            raise UsageError("no value was given")
        return list(dict.fromkeys(values))

    def argument(self, value: Value) -> Any:
        """What the benchmark function receives for a normalised value."""
        return value

    def format(self, value: Value) -> str:
        return format_setting(value, isinstance(self, Size))


class Count(Axis):
    """A whole number. Large explicit values are approached from below, to spare the watchdog,
    if the default is `Auto` or if `grows` says that the work grows with them.
    """

    def __init__(
        self,
        default: int | Auto,
        *,
        sweep: Iterable[int] = (),
        quick: Iterable[int] = (),
        minimum: int = 1,
        maximum: int = 2**48,
        grows: bool = False,
        help: str = "",
    ) -> None:
        self.minimum, self.maximum = minimum, maximum
        if isinstance(default, Auto):
            self.auto, self.start = default, default.start
        elif grows:
            self.start = default
        super().__init__(AUTO if self.auto else default, sweep, quick, help)

    def parse(self, given: object) -> Value:
        if self.auto and fold_name(given) == AUTO:
            return AUTO
        value = parse_integer(str(given))
        if not self.minimum <= value <= self.maximum:
            raise UsageError(f"{given} is not from {self.minimum} to {self.format(self.maximum)}")
        return value


class Size(Count):
    """A number of bytes, rounded up to whole 4-byte words."""

    def parse(self, given: object) -> Value:
        value = super().parse(given)
        return round_up(value, 4) if isinstance(value, int) else value


class Real(Axis):
    """A number with a fraction."""

    def parse(self, given: object) -> Value:
        value = float(parse_number(str(given)))
        if abs(value) > 2**53:
            raise UsageError(f"{given} is beyond 2^53")
        return value


class Choice(Axis):
    """One of a few values. The default is the first, unless it is named."""

    def __init__(
        self,
        *choices: Value,
        default: Value | None = None,
        sweep: Iterable[Value] = (),
        quick: Iterable[Value] = (),
        help: str = "",
    ) -> None:
        self.choices = choices
        super().__init__(choices[0] if default is None else default, sweep, quick, help)

    def parse(self, given: object) -> Value:
        # The exact spelling wins, as two choices may differ only in case.
        for spell in (str, fold_name):
            for choice in self.choices:
                if spell(choice) == spell(given):
                    return choice
        raise unknown("value", str(given), map(str, self.choices))


class Workgroup(Axis):
    """A workgroup's shape, which `-w` sets.

    The function receives an int where the default is an int, and otherwise a tuple as long as
    the default. With the default `"auto"` it receives None, and picks a shape of `dimensions`.
    """

    def __init__(
        self,
        default: int | tuple[int, ...] | str,
        *,
        sweep: Iterable[int | tuple[int, ...] | str] = (),
        quick: Iterable[int | tuple[int, ...] | str] = (),
        dimensions: int = 1,
        help: str = "threads in a workgroup",
    ) -> None:
        self.dimensions = len(default) if isinstance(default, tuple) else dimensions
        self._optional = default == AUTO
        super().__init__(default, sweep, quick, help)

    def parse(self, given: object) -> Value:
        if self._optional and fold_name(given) == AUTO:
            return AUTO
        parts = given if isinstance(given, tuple | list) else re.split("[,xX×]", str(given))
        _refuse_digit_groups(parts)
        shape = [parse_integer(str(part)) for part in parts]
        if len(shape) > 3 or not all(1 <= side <= 2**31 for side in shape):
            raise UsageError(f"{given} is not a workgroup shape, such as 256 or 16x16")
        if any(side != 1 for side in shape[self.dimensions :]):
            example = "x".join(["8"] * self.dimensions) if self.dimensions > 1 else "64"
            raise UsageError(
                f"{given} has too many dimensions for this kernel; give a shape such as "
                f"{example}, and repeat -w for several"
            )
        shape = [*shape, 1, 1][: self.dimensions]
        return shape[0] if self.dimensions == 1 else "x".join(map(str, shape))

    def parse_all(self, given: object) -> list[Value]:
        # For a kernel with rows, `16,16` and `(16, 16)` are one shape and not two sizes.
        if isinstance(given, str | tuple):
            parts = given.split(",") if isinstance(given, str) else given
            are_sides = all(str(part).strip().isdigit() for part in parts)
            if are_sides and len(parts) <= self.dimensions:
                return [self.parse(given)]
        return super().parse_all(given)

    def argument(self, value: Value) -> int | tuple[int, ...] | None:
        if isinstance(value, str):
            return None if value == AUTO else tuple(map(int, value.split("x")))
        return int(value)


def as_axis(name: str, given: object) -> Axis:
    """An axis from its short form: a default, or a list to sweep whose first is the default."""
    if isinstance(given, Axis):
        return given
    if isinstance(given, Auto):
        return Count(given)
    values: list[Any] = list(given) if isinstance(given, list | range) else [given]
    if name == "workgroup":
        return Workgroup(values[0], sweep=values)
    if isinstance(values[0], str | bool):
        return Choice(*values, sweep=values)
    if any(isinstance(value, float) for value in values):
        return Real(values[0], values)
    return Count(values[0], sweep=values, minimum=min(1, *values))
