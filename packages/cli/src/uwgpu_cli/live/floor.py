"""`--fail-under`: a floor for rates, which is a ceiling for latencies."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from uwgpu import Benchmark, Result, UsageError, format_value
from uwgpu.quantities import USUAL_RATES, parse_number
from uwgpu_api_types import lower_is_better

_PARTS_OF_A_SECOND = {
    "": 1,
    "m": 10**3,
    "µ": 10**6,  # The micro sign.
    "μ": 10**6,  # The Greek letter.
    "u": 10**6,
    "n": 10**9,
    "p": 10**12,
}
_LONGEST_TEXT = 80
_LARGEST_LIMIT = 10**30


@dataclass(frozen=True)
class Floor:
    """The least that every result of a run must reach."""

    limit: float
    unit: str

    @classmethod
    def parse(cls, text: str, benchmarks: Iterable[Benchmark]) -> "Floor":
        """Reads `2.5TB/s`, `40 TFLOPS`, `5us` or `1e12`, for benchmarks that share that unit."""
        names = {benchmark.unit: benchmark.name for benchmark in benchmarks}
        try:
            limit, unit = _read_limit(text.strip(), list(names))
        except UsageError:
            raise UsageError(
                f"--fail-under: {text[:_LONGEST_TEXT]!r} is not a rate; write it as 2.5TB/s, "
                "40TFLOP/s, 5us or 1e12"
            ) from None
        for other, name in names.items():
            if other != unit:
                raise UsageError(f"--fail-under is in {unit}, but {name} is measured in {other}")
        return cls(float(limit), unit)

    def admits(self, result: Result) -> bool:
        """A result without a rate has not shown that it meets the limit."""
        if result.value is None:
            return False
        if lower_is_better(self.unit):
            return result.value <= self.limit
        return result.value >= self.limit

    def __str__(self) -> str:
        kind = "ceiling" if lower_is_better(self.unit) else "floor"
        return f"the {kind} of {format_value(self.limit, self.unit)}"


def _read_limit(text: str, units: list[str]) -> tuple[Fraction, str]:
    """A positive number and its unit, which is the first of `units` if the text names none."""
    rates = [unit for unit in (*USUAL_RATES, *units) if not lower_is_better(unit)]
    rate_by_word = {unit.removesuffix("/s").lower(): unit for unit in rates}
    words, parts = "|".join(map(re.escape, rate_by_word)), "|".join(_PARTS_OF_A_SECOND)
    pattern = rf"(?P<number>.+?)\s*(?:(?P<word>{words})(?:e?s)?(?:/s)?|(?P<part>{parts})s)?"
    match = len(text) <= _LONGEST_TEXT and re.fullmatch(pattern, text.lower())
    if not match:
        raise UsageError("it is empty or too long")
    limit, unit = parse_number(match["number"]), units[0]
    if match["word"]:
        unit = rate_by_word[match["word"]]
    elif match["part"] is not None:
        limit, unit = limit / _PARTS_OF_A_SECOND[match["part"]], "s"
    # `parse_number` takes prefixes for multiples, so it would read the m of a time as mega.
    if lower_is_better(unit) and match["number"][-1].isalpha():
        raise UsageError("a time has no such prefix")
    if not 0 < limit <= _LARGEST_LIMIT:
        raise UsageError("it is out of range")
    return limit, unit
