"""The host that measures on wgpu in the caller's own process."""

from collections.abc import Generator, Sequence

from ..backends.native.backend import open_native
from ..blocking import complete
from ..catalog.selection import Point
from ..measurement.clock import BlockingClock
from ..measurement.events import Event
from ..measurement.kept_session import KeptSession
from ..measurement.session import Session
from ..options import Options


class InProcess:
    """The quickest host to start. A driver that aborts takes the caller's process with it."""

    def __init__(self) -> None:
        self._session = KeptSession(lambda options: Session(open_native, options, BlockingClock()))

    def measure(self, points: Sequence[Point], options: Options) -> Generator[Event, None, None]:
        stream = self._session.measure(points, options)
        try:
            while event := complete(anext(stream, None)):
                yield event
        finally:
            complete(stream.aclose())

    def close(self) -> None:
        self._session.close()
