"""What a point is measured for, when it is one configuration in a search."""

from typing import Literal

from uwgpu_api_types import Model


class Contest(Model):
    """A point's part in a search.

    - `identify`: it is only built, to learn whether a stored time is still its own.
    - `trial`: it is timed briefly, and a sample of its output is checked.
    - `final`: it is measured as in any run, and more of its output is checked.
    """

    stage: Literal["identify", "trial", "final"]
    best: float | None = None
    """The best trial so far, in seconds for one unit of work."""
    check_seconds: float = 0
    """How long a finalist's output may take to compare, beyond the usual check."""
