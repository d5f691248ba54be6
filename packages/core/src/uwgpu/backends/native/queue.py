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
    """Leaves waiting to the driver, which ends a wait itself when the GPU hangs."""

    is_stuck = False
    """Whether work was given up on. Freeing such a device would wait for it for ever."""

    def __init__(self, submit: Callable[[Handle], None], block: Callable[[], None]) -> None:
        self._submit, self._block = submit, block

    def submit(self, commands: Handle, passes: int) -> None:
        self._submit(commands)

    def wait(self) -> None:
        self._block()


class MetalQueue(Queue):
    """Never blocks in wgpu, whose wait on Metal sleeps in steps of 1 ms and has no end.

    `watch` gives a function that tells whether the work submitted until then has finished.
    """

    def __init__(
        self,
        submit: Callable[[Handle], None],
        watch: Callable[[], Callable[[], bool]],
        patience: float,
    ) -> None:
        self._submit, self._watch, self._patience = submit, watch, patience
        self._outstanding = 0

    def submit(self, commands: Handle, passes: int) -> None:
        # Even a command buffer without a pass takes one of Metal's.
        if self._outstanding + passes + 1 > MOST_PASSES:
            self.wait()
        self._outstanding += passes + 1
        self._submit(commands)

    def wait(self) -> None:
        start, has_finished = time.perf_counter(), self._watch()
        while not has_finished():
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
