"""Whether the repeats in a batch do the same work as a first iteration.

They do not when one iteration leaves something for the next: sorted data, a filled slot, a queue
that grows. The output may still be right, so only the time can show it.
"""

import statistics
from dataclasses import dataclass, field
from typing import Literal

_TRIALS = 5
"""Trials that must all point the same way. Noise alone seldom does that, by the margin."""


@dataclass
class RepeatTrials:
    """Times of one iteration, in seconds, taken in three ways."""

    margin: float
    """The ratio from which two times differ by more than noise."""
    resolution: float
    overhead: float
    """How much longer an iteration may read alone than as part of a batch."""
    in_batch: list[float] = field(default_factory=list)
    first: list[float] = field(default_factory=list)
    """Alone, from a clean start."""
    late: list[float] = field(default_factory=list)
    """Alone, straight after a batch. It has the same overhead as `first`."""

    @property
    def verdict(self) -> Literal["same", "different", "unsure"]:
        if not (self._repeats_seem_shorter or self._repeats_seem_longer):
            return "same"
        return "different" if len(self.late) >= _TRIALS else "unsure"

    @property
    def _repeats_seem_shorter(self) -> bool:
        first, in_batch = min(self.first), min(self.in_batch)
        if first > 2 * in_batch + self.overhead:
            return True
        if not self._exceeds(first, statistics.median(self.in_batch)):
            return False
        return not self.late or self._exceeds(first, statistics.median(self.late))

    @property
    def _repeats_seem_longer(self) -> bool:
        # A long run is interrupted more often than a short one, so this asks for more evidence.
        return self._exceeds(min(self.in_batch + self.late), max(self.first))

    def _exceeds(self, longer: float, shorter: float) -> bool:
        return longer > self.margin * shorter + self.resolution
