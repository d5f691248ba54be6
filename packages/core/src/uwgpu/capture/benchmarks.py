"""From a recording to benchmarks, and to a list of what is left out."""

import functools
from dataclasses import dataclass, field

from ..capabilities import Capabilities
from ..errors import WorkloadError
from ..quantities import format_bytes
from . import messages
from .browsing import MOST_STEPS
from .dispatches import ReflectedKernel
from .kernels import replay_kernel
from .recording import OVER_THE_LIMIT, Context, Kernel, NotReplayable, Recording
from .replay import Names, Replay, ShaderFiles
from .sequence import SequenceBuilder

PREFIX = "captured."
"""Keeps a page's `matmul` apart from the built-in one."""
_LONGEST_LABEL = 100
_CUTS = {"steps": f"{MOST_STEPS:,} steps", "size": "the limit on size (--limit)"}


@dataclass(frozen=True)
class CapturedKernel:
    """A line of the profile."""

    label: str
    calls: int
    benchmark: str | None
    """Its benchmark's name, if it has one."""


@dataclass
class Capture:
    """The benchmarks of a recording."""

    replays: list[Replay] = field(default_factory=list)
    kernels: list[CapturedKernel] = field(default_factory=list)
    shaders: ShaderFiles = field(default_factory=ShaderFiles)
    snapshots: set[str] = field(default_factory=set)
    omissions: list[str] = field(default_factory=list)
    """All that the page did and the benchmarks do not, each with its cause."""


def make_capture(recording: Recording, limit: int) -> Capture:
    """Single kernels have the first claim on the `limit` bytes of distinct data."""
    maker = _Maker(recording, limit)
    for kernel in recording.kernels:
        maker.add_kernel(kernel)
    for context in recording.contexts.values():
        for device in dict.fromkeys([*context.sequences, *context.cuts]):
            maker.add_sequence(context, device)
    maker.capture.omissions += [f"{n:,} {what}" for what, n in recording.unreplayable.items()]
    return maker.capture


def _one_line(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(printable.split())[:_LONGEST_LABEL]


class _Maker:
    def __init__(self, recording: Recording, limit: int) -> None:
        self.capture = Capture()
        self._store, self._limit = recording.store, limit
        self._reflect = functools.cache(lambda k: ReflectedKernel(k, self.capture.shaders))
        self._names = Names("-", ["sequence"])

    def add_kernel(self, kernel: Kernel) -> None:
        label, name = _one_line(kernel.label or kernel.entry or "a kernel"), None
        try:
            reflected = self._reflect(kernel)
            label = _one_line(reflected.label)
            if kernel.sample is None:
                raise NotReplayable(OVER_THE_LIMIT)
            grid = kernel.sample[1].dispatch.grid
            over = f"{'x'.join(map(str, grid))} workgroups" if grid else "an indirect grid"
            description = f"A call of {label}, on {over}. The page made {kernel.calls:,}."
            replay = Replay(self._new_name(label), description, self._store)
            replay_kernel(replay, reflected, *kernel.sample)
            self._admit(replay)
            name = replay.name
        except (NotReplayable, WorkloadError) as cause:
            self.capture.omissions.append(f"{label}: {str(cause).splitlines()[0]}")
        self.capture.kernels.append(CapturedKernel(label, kernel.calls, name))

    def add_sequence(self, context: Context, device: int) -> None:
        steps, cut = context.sequences[device], context.cuts.get(device)
        dispatches = sum(isinstance(step, messages.Dispatch) for step in steps)
        if cut:
            self.capture.omissions.append(
                f"the sequence after its first {dispatches:,} dispatches: it reached {_CUTS[cut]}"
            )
        if dispatches < 2:
            return
        is_first = all(replay.name != f"{PREFIX}sequence" for replay in self.capture.replays)
        name = f"{PREFIX}sequence" if is_first else self._new_name("sequence")
        which = "The page's first" if cut else "All the page's"
        description = f"{which} {dispatches:,} dispatches on one device, with copies and clears."
        replay = Replay(name, description, self._store)
        try:
            SequenceBuilder(replay, context, self._reflect).add(steps)
            if replay.footprint > Capabilities.memory:
                raise NotReplayable(
                    f"it needs {format_bytes(replay.footprint)}, which is over the memory budget"
                )
            self._admit(replay)
        except (NotReplayable, WorkloadError) as cause:
            self.capture.omissions.append(f"the sequence: {str(cause).splitlines()[0]}")
        except KeyError:
            self.capture.omissions.append("the sequence: one of its steps could not be recorded")

    def _new_name(self, label: str) -> str:
        return PREFIX + self._names.new(label)

    def _admit(self, replay: Replay) -> None:
        snapshots = self.capture.snapshots | replay.snapshots
        if sum(self._store.sizes[name] for name in snapshots) > self._limit:
            raise NotReplayable(OVER_THE_LIMIT)
        self.capture.snapshots = snapshots
        self.capture.replays.append(replay)
        if not replay.can_fail:
            self.capture.omissions.append(
                f"a check of {replay.name}: it changed nothing that was recorded, so any shader "
                "would pass"
            )
