"""How much work a search may take."""

import math
from dataclasses import dataclass

from uwgpu_api_types import MAX_TRIALS

from ..errors import UsageError
from ..quantities import parse_seconds

DEFAULT_TRIALS = 100
DEFAULT_CHECK_SECONDS = 10


@dataclass(frozen=True)
class Effort:
    """A search ends at the first of its limits."""

    trials: int
    """For each problem. Those that a study holds already are among them."""
    seconds: float
    """For the trials of all problems together."""
    check_seconds: float
    """For comparing the whole outputs of one problem's finalists."""

    @classmethod
    def of(
        cls, trials: int | None, budget: float | str | None, check_budget: float | str | None
    ) -> "Effort":
        """From a user's words. A budget alone puts no limit on the trials."""
        if trials is None:
            trials = DEFAULT_TRIALS if budget is None else MAX_TRIALS
        if not (isinstance(trials, int) and 1 <= trials <= MAX_TRIALS):
            raise UsageError(f"trials must be a whole number from 1 to {MAX_TRIALS:,}")
        seconds = math.inf if budget is None else parse_seconds("budget", budget)
        if not seconds:
            raise UsageError("budget must be above 0")
        check_budget = DEFAULT_CHECK_SECONDS if check_budget is None else check_budget
        return cls(trials, seconds, parse_seconds("check-budget", check_budget))
