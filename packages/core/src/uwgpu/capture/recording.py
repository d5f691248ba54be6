"""What a page did, gathered from the recorder's messages."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import UwgpuError
from . import messages

OVER_THE_LIMIT = "its data is over the limit on size (--limit)"

_UNREPLAYABLE = {
    "render-pass": "render passes; a kernel that reads their output has it from a snapshot",
    "texture-copy": "copies to or from textures; what they wrote comes from a snapshot",
    "empty": "dispatches of no workgroups",
}
_MOST_PROBLEMS = 20
"""Distinct messages that are kept of a page that fails on and on."""


class NotReplayable(UwgpuError):
    """Why some of the recorded work cannot become a benchmark."""


class Store:
    """Snapshots in a folder, each distinct one once, under a hash of its bytes."""

    def __init__(self, folder: Path, capacity: int) -> None:
        self._folder, self._room = folder, capacity
        self.sizes: dict[str, int] = {}

    def add(self, data: bytes) -> str:
        name = hashlib.sha256(data).hexdigest()[:16]
        if name not in self.sizes:
            if len(data) > self._room:
                raise NotReplayable(OVER_THE_LIMIT)
            (self._folder / name).write_bytes(data)
            self.sizes[name] = len(data)
            self._room -= len(data)
        return name

    def read(self, name: str) -> bytes:
        return (self._folder / name).read_bytes()


@dataclass(eq=False)
class Kernel:
    """The calls that agree in shader, entry point, constants, grid and the sizes of their data."""

    code: str
    entry: str | None
    constants: dict[str, float]
    label: str
    calls: int = 0
    sample: "tuple[Context, messages.Sample] | None" = None
    """The first call that changed something, with its data."""


class Context:
    """A page, a frame or a worker, which has a recorder and ids of its own."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.shaders: dict[int, str] = {}
        self.kernels: dict[int, Kernel] = {}
        self.sequences: dict[int, list[messages.Step]] = defaultdict(list)
        """The steps on each device."""
        self.cuts: dict[int, str] = {}
        """The limit at which a device's sequence was cut short."""
        self._parts: dict[int, list[bytes]] = defaultdict(list)
        self._names: dict[int, str] = {}
        self._missing: dict[int, str] = {}

    def snapshot(self, id: int) -> bytes:
        if id not in self._names:
            raise NotReplayable(self._missing.get(id, "the page ended before its data had come"))
        return self._store.read(self._names[id])

    def add_snapshot(self, message: messages.Data | messages.Filled | messages.Missing) -> None:
        if isinstance(message, messages.Missing):
            self._missing[message.id] = message.cause
        elif isinstance(message, messages.Filled):
            self._keep(message.id, message.word.to_bytes(4, "little") * message.count)
        else:
            self._parts[message.id].append(message.data)
            if message.last:
                self._keep(message.id, b"".join(self._parts.pop(message.id)))

    def _keep(self, id: int, data: bytes) -> None:
        try:
            self._names[id] = self._store.add(data)
        except NotReplayable as refusal:
            self._missing[id] = str(refusal)


@dataclass
class Recording:
    """The compute work of a page and its workers."""

    store: Store
    contexts: dict[object, Context] = field(default_factory=dict)
    unreplayable: Counter[str] = field(default_factory=Counter)
    """How often the page did each thing that no benchmark repeats."""
    problems: list[str] = field(default_factory=list)
    """What went wrong in the page."""
    dispatches: int = 0
    _kernels: dict[object, Kernel] = field(default_factory=dict)

    @property
    def kernels(self) -> list[Kernel]:
        """Those that were submitted, in the order in which they were first encoded."""
        return [kernel for kernel in self._kernels.values() if kernel.calls]

    def note_problem(self, text: str) -> None:
        line = text.strip().partition("\n")[0][:300]
        if line not in self.problems and len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(line)

    def add(self, sender: object, message: messages.Message) -> None:
        if sender not in self.contexts:
            self.contexts[sender] = Context(self.store)
        context = self.contexts[sender]
        match message:
            case messages.Shader():
                context.shaders[message.id] = message.code
            case messages.Kernel(entry=entry, constants=constants):
                code = context.shaders[message.shader]
                key = code, entry, tuple(constants.items()), message.shape
                new = Kernel(code, entry, constants, message.label)
                context.kernels[message.id] = self._kernels.setdefault(key, new)
            case messages.Sample():
                kernel = context.kernels[message.dispatch.kernel]
                # A recorder samples a kernel again only if the last call changed nothing.
                if kernel.sample is None or kernel.sample[0] is context:
                    kernel.sample = context, message
            case messages.Submit():
                for id, calls in message.calls.items():
                    context.kernels[id].calls += calls
                    self.dispatches += calls
                self.unreplayable.update(_UNREPLAYABLE[kind] for kind in message.unreplayable)
            case messages.Steps():
                context.sequences[message.device] += message.steps
            case messages.Cut():
                context.cuts[message.device] = message.limit
            case messages.Problem(kind="error"):
                self.note_problem(f"WebGPU told the page: {message.text}")
            case messages.Problem():
                self.note_problem(f"the recorder failed, so work may be missing: {message.text}")
            case _:
                context.add_snapshot(message)
