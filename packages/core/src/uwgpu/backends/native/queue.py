"""Submits to a native device and waits for it. Metal needs more care in both than the others."""

import time
from collections.abc import Callable

from ...errors import DeviceLost
from ..metal import MOST_PASSES
from ..protocol import Handle

_EAGER_SECONDS = 2.0
"""No timed wait is longer. Beyond it, a wait need not keep a core busy."""
_NAP_SECONDS = 0.001


class Queue:
    """Leaves waiting to the driver, which ends a wait itself when the GPU hangs.

    `poll(block)` lets wgpu look for finished work, and tells whether none is left.
    """

    def __init__(self, submit: Callable[[Handle], None], poll: Callable[[bool], bool]) -> None:
        self._submit, self._poll = submit, poll
        self.is_stuck = False
        """Whether work was given up on. Freeing such a device would wait for it for ever."""

    def submit(self, commands: Handle, passes: int) -> None:
        self._submit(commands)

    def wait(self) -> None:
        self._poll(True)


class MetalQueue(Queue):
    """Never blocks in wgpu, whose wait on Metal sleeps in steps of 1 ms and has no end."""

    def __init__(
        self, submit: Callable[[Handle], None], poll: Callable[[bool], bool], patience: float
    ) -> None:
        super().__init__(submit, poll)
        self._patience = patience
        self._outstanding = 0

    def submit(self, commands: Handle, passes: int) -> None:
        # Even a command buffer without a pass takes one of Metal's.
        if self._outstanding + passes + 1 > MOST_PASSES:
            self.wait()
        self._outstanding += passes + 1
        self._submit(commands)

    def wait(self) -> None:
        start = time.perf_counter()
        while not self._poll(False):
            waited = time.perf_counter() - start
            if waited > self._patience:
                self.is_stuck = True
                raise DeviceLost(
                    f"the GPU did not finish in {self._patience:g} s; macOS ends a command buffer "
                    "that runs too long, and does not tell",
                    "hang",
                )
            if waited > _EAGER_SECONDS:
                time.sleep(_NAP_SECONDS)
        self._outstanding = 0
