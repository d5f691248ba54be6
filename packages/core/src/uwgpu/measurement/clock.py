"""Time, as measurement sees it. Tests and hosts supply their own."""

import time


class Clock:
    """The system's clock, for a caller with an event loop."""

    interruptions = 0
    """How often measuring has been disturbed, as by a hidden tab. A sample that spans a
    change of this number is dropped."""
    is_watched = False
    """Whether someone waits for a first result, which then does not wait for other benchmarks."""
    time_is_up = False
    """Set to end a run early: the points that have a sample are checked, and no other begins."""

    def now(self) -> float:
        return time.perf_counter()

    async def sleep(self, seconds: float) -> None:
        import asyncio  # Slow to import, and the blocking form never needs it.

        await asyncio.sleep(seconds)

    async def undisturbed(self) -> None:
        """Returns when measuring may go on."""


class BlockingClock(Clock):
    """Never suspends, so that measurement needs no event loop."""

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)
