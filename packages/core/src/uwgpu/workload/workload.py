"""A workload: plain data that says what one iteration does, counts and must produce."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from uwgpu_api_types import Value, Work

from .checks import Check, Expect
from .steps import Dispatch, Step


@dataclass(frozen=True, eq=False)
class Workload:
    """The steps of one iteration, the work that they amount to, and the check of their output.

    Without a check the result is `unverified`. `resolved` records what the benchmark chose; it
    also tells candidates apart, when a benchmark returns several. `before` runs ahead of each
    sample, untimed, to put caches in a known state.
    """

    steps: Step | Sequence[Step]
    amount: float
    check: Expect | Check | Sequence[Expect | Check] | None = None
    resolved: Mapping[str, Value] = field(default_factory=dict)
    before: Sequence[Dispatch] = ()
    _: KW_ONLY
    flop: float | None = None
    """The floating-point operations of one iteration. With `bytes`, its place on the roofline."""
    bytes: float | None = None
    """The bytes that one iteration cannot avoid reading and writing."""
    cold: bool = True
    """Whether to measure it out of the cache too, if its buffers may fit one. False suits a
    kernel that works in registers."""

    @property
    def step_list(self) -> Sequence[Step]:
        return self.steps if isinstance(self.steps, Sequence) else [self.steps]

    @property
    def work(self) -> Work | None:
        """`flop` and `bytes` as a result holds them, if either is stated."""
        if not (self.flop or self.bytes):
            return None
        return Work(flop=self.flop or None, bytes=self.bytes or None)
