"""`--fail-under`: a floor for rates, which is a ceiling for latencies."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from uwgpu import Benchmark, Result, UsageError, format_value
from uwgpu_api_types import lower_is_better

from ..arguments import read_number

_RATE = re.compile(
    r"""(?P<number>.+?) \s*
        (?: (?P<unit>b|flop|op|element|dispatch) (?:e?s)? (?:/s)? | (?P<part>[mµμun]?) s )?""",
    re.VERBOSE | re.IGNORECASE,
)
_UNITS = {"b": "B/s", "flop": "FLOP/s", "op": "OP/s"}
_PARTS = {"": 1, "m": 10**3, "µ": 10**6, "μ": 10**6, "u": 10**6, "n": 10**9}


@dataclass(frozen=True)
class Gate:
    limit: float
    unit: str

    @classmethod
    def parse(cls, text: str, benchmarks: Iterable[Benchmark]) -> "Gate":
        """Reads `2.5TB/s`, `40 TFLOPS`, `5us` or `1e12`, for benchmarks that share that unit."""
        malformed = UsageError(
            f"--fail-under: {text[:80]!r} is not a rate; write it as 2.5TB/s, 40TFLOP/s, 5us "
            "or 1e12"
        )
        if len(text) > 80 or not (match := _RATE.fullmatch(text.strip())):
            raise malformed
        try:
            limit = read_number(match["number"])
        except UsageError:
            raise malformed from None
        if limit <= 0:
            raise malformed
        units = {benchmark.unit: benchmark.name for benchmark in benchmarks}
        unit: str = next(iter(units))
        if word := (match["unit"] or "").lower():
            unit = _UNITS.get(word, f"{word}/s")
        elif match["part"] is not None:
            unit, limit = "s", limit / _PARTS[match["part"].lower()]
        elif lower_is_better(unit) and match["number"][-1].isalpha():
            raise malformed  # The m of 5m would be read as mega.
        for other, name in units.items():
            if other != unit:
                raise UsageError(f"--fail-under is in {unit}, but {name} is measured in {other}")
        return cls(float(limit), unit)

    def admits(self, result: Result) -> bool:
        """A result without a rate has not shown that it meets the limit."""
        if result.value is None:
            return False
        return (
            result.value <= self.limit if lower_is_better(self.unit) else result.value >= self.limit
        )

    def __str__(self) -> str:
        kind = "ceiling" if lower_is_better(self.unit) else "floor"
        return f"the {kind} of {format_value(self.limit, self.unit)}"
