"""Keeps a device open from one batch of points to the next."""

from collections.abc import AsyncGenerator, Callable, Sequence

from ..catalog.selection import Point
from ..options import Options
from .events import Event
from .session import Session


class KeptSession:
    """One session for as long as batches come with the same options, and a new one otherwise."""

    def __init__(self, new_session: Callable[[Options], Session]) -> None:
        self._new_session = new_session
        self._session: Session | None = None
        self._options: Options | None = None

    def measure(self, points: Sequence[Point], options: Options) -> AsyncGenerator[Event, None]:
        if self._session is None or options != self._options:
            self.close()
            self._session, self._options = self._new_session(options), options
        return self._session.measure(points)

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._session = None
