"""The clock of a page, which browsers slow down while its tab is hidden."""

import asyncio

from ..measurement.clock import Clock


class PageClock(Clock):
    """Pauses measuring while the tab is hidden, and spoils the sample that was under way."""

    def __init__(self) -> None:
        self._visible = asyncio.Event()
        self._visible.set()

    def set_hidden(self, hidden: bool) -> None:
        if hidden:
            self.interruptions += 1
            self._visible.clear()
        else:
            self._visible.set()

    async def undisturbed(self) -> None:
        while not self._visible.is_set():
            await self._visible.wait()
