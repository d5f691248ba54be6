"""When a result has enough samples, and when a device is too hot to go on."""

from typing import Literal

from uwgpu_api_types import StopReason

from ..options import Options

_MOST_DISCARDED = 3


class Series:
    """One result's samples in the order taken, in seconds an iteration."""

    def __init__(self, options: Options, exactly: int | None) -> None:
        self._options, self.exactly = options, exactly
        self.taken: list[float] = []
        self.host: list[float] = []
        self._discarded: list[float] = []

    def add(self, seconds: float, host_seconds: float) -> None:
        self.taken.append(seconds)
        self.host.append(host_seconds)
        if (glitch := self._glitch()) is not None:
            self._discarded.append(self.taken.pop(glitch))
            del self.host[glitch]

    def _glitch(self) -> int | None:
        """The place of a best sample that the host's clock did not see, nor any other sample."""
        if len(self.taken) < 3 or len(self._discarded) >= _MOST_DISCARDED:
            return None
        best, second = sorted(range(len(self.taken)), key=self.taken.__getitem__)[:2]
        unseen = self.host[best] > 0.95 * self.host[second]
        again = any(abs(self.taken[best] / other - 1) < 0.1 for other in self._discarded)
        return (
            best if self.taken[best] < 0.9 * self.taken[second] and unseen and not again else None
        )

    @property
    def _slow(self) -> float:
        return min(self.taken) * (1 + self._options.throttle / 100)

    @property
    def kept(self) -> list[float]:
        slow = self._slow
        return [sample for sample in self.taken if sample <= slow]

    @property
    def throttled(self) -> list[float]:
        slow = self._slow
        return [sample for sample in self.taken if sample > slow]

    @property
    def last_was_throttled(self) -> bool:
        return self.taken[-1] > self._slow

    @property
    def _room(self) -> int:
        """How many more samples may be taken."""
        return (self.exactly or self._options.round_limit) - len(self.taken)

    @property
    def stop_reason(self) -> StopReason | None:
        options = self._options
        if self.exactly:
            return None if self._room > 0 else "samples"
        kept = self.kept
        earlier, last = kept[: -options.patience], kept[-options.patience :]
        enough = earlier and len(kept) >= options.min_samples
        if enough and min(last) >= min(earlier) * (1 - options.min_gain / 100):
            return "converged"
        return None if self._room > 0 else "max-rounds"


class Thermostat:
    """Watches the rounds of a whole run for throttling."""

    def __init__(self, options: Options, software: bool) -> None:
        self._options = options
        # A software adapter is slowed by other processes, and no pause cures that.
        self._enabled = not (software or options.quick)
        self._hot_rounds = self._cooldowns = 0

    def start_wave(self) -> None:
        self._hot_rounds = 0

    def after_round(self, throttled: int, sampled: int) -> Literal["go on", "cool down", "give up"]:
        options = self._options
        hot = throttled >= max(options.throttle_results, sampled * options.throttle_share / 100)
        self._hot_rounds = self._hot_rounds + 1 if hot and self._enabled else 0
        if self._hot_rounds < options.throttle_rounds:
            return "go on"
        self._hot_rounds = 0
        if self._cooldowns >= options.max_cooldowns:
            return "give up"
        self._cooldowns += 1
        return "cool down"
