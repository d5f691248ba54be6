"""What fails a gate. `compare --fail-over` and `gate` share these rules."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from uwgpu_api_types import Result, Run

from ...errors import UsageError
from .pairs import Pair


@dataclass(frozen=True)
class Failure:
    """One reason why a gate fails."""

    result: Result | None
    """The baseline's result, if it has one. None if the fault is the whole run's."""
    reason: str


def is_broken(result: Result) -> bool:
    return result.status in ("wrong", "error")


def check_gate(base: Run, fail_over: float) -> None:
    """Refuses a gate that could not do its job."""
    if not 0 <= fail_over < math.inf:
        raise UsageError(f"fail-over takes a percentage of 0 or more, not {fail_over:g}")
    if not base.complete:
        raise UsageError(
            "the baseline was interrupted, so it cannot guard the kernels that it never reached; "
            "record it again"
        )


def lowest_ratio(fail_over: float) -> float:
    """The speed, as a ratio, below which a result fails."""
    return 1 - fail_over / 100


def find_failures(
    pairs: Sequence[Pair], missing: Sequence[Result], added: Sequence[Result], fail_over: float
) -> Iterator[Failure]:
    for pair in pairs:
        if reason := _why_it_fails(pair, fail_over):
            yield Failure(pair.base, reason)
    for result in missing:
        if result.value:
            yield Failure(result, f"was {result.status}, is now missing")
    for result in added:
        if is_broken(result):
            yield Failure(result, f"was absent, is now {result.status}")


def _why_it_fails(pair: Pair, fail_over: float) -> str | None:
    was, now = pair.base.status, pair.new.status
    if is_broken(pair.new) and was == now:
        return f"is still {now}"
    lost_rate = pair.base.value and not pair.new.value
    if is_broken(pair.new) or lost_rate or (was == "ok" and now != "ok"):
        return f"was {was}, is now {now}"
    if pair.base.value and not pair.ratio:
        return "has a cold figure in one run and a warm one in the other, which do not compare"
    if pair.ratio and pair.ratio.high < lowest_ratio(fail_over):
        return f"at least {100 * (1 - pair.ratio.high):.1f}% slower"
    return None
