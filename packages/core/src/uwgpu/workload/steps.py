"""The steps that one iteration of a workload is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeAlias

from ..errors import WorkloadError
from ..quantities import ceil_div
from .generated import Array
from .resources import Buffer, BufferRange
from .source import without_byte_order_marks

BindingKey: TypeAlias = str | int | tuple[int, int]
Bindings: TypeAlias = Mapping[Any, Any] | Sequence[Any]


@dataclass(frozen=True, eq=False)
class Dispatch:
    """One entry point over a grid of workgroups, or over the grid that a buffer holds.

    `bindings` is a list (group 0, in order) or a mapping whose keys are variable names,
    numbers in group 0, or (group, number). A value is a buffer or a range of one; a texture or
    a view of one; a sampler; a NumPy array, generated data or bytes (input, or state if the shader
    may write it); or a dict, list or number, which is laid out as the WGSL declares it. An
    immediate variable is given by its name. Unused bindings are allowed.
    """

    wgsl: str
    bindings: Bindings
    grid: int | Sequence[int] | None = None
    _: KW_ONLY
    entry: str | None = None
    constants: Mapping[Any, float] = field(default_factory=dict)
    """Values for the shader's overrides, each under its name or its `@id`."""
    indirect: Buffer | Array | None = None
    indirect_offset: int = 0
    """Where in `indirect` the grid's three u32 are, in bytes."""
    label: str | None = None
    """Names this step among the times for each pass."""
    zero_workgroup_memory: bool = True
    """False spares a native device the zeroing, for a shader that writes before it reads."""

    def __post_init__(self) -> None:
        if not isinstance(self.wgsl, str):
            raise WorkloadError(
                f"a dispatch takes the text of a shader, not {type(self.wgsl).__name__}; "
                "uwgpu.Shaders and uwgpu.preprocess read files"
            )
        object.__setattr__(self, "wgsl", without_byte_order_marks(self.wgsl))


@dataclass(frozen=True, eq=False)
class Copy:
    """`copyBufferToBuffer` of a whole buffer or range, to the start of another."""

    source: Buffer | BufferRange
    target: Buffer | BufferRange


@dataclass(frozen=True, eq=False)
class Clear:
    """`clearBuffer` of a whole buffer or range."""

    target: Buffer | BufferRange


@dataclass(frozen=True, eq=False)
class Upload:
    """Writes a host array to the start of a buffer.

    `by="queue"` uses `writeBuffer`. The other ways fill a mapped buffer and copy it: `"mapping"`
    maps the same one each time, and `"creation"` makes a new one that is mapped at creation.
    """

    target: Buffer
    data: Array
    _: KW_ONLY
    by: str = "queue"

    def __post_init__(self) -> None:
        if self.by not in ("queue", "mapping", "creation"):
            raise WorkloadError(f"an Upload goes by queue, mapping or creation, not {self.by!r}")


@dataclass(frozen=True, eq=False)
class Stage:
    """The device's part of a `Download`: the copy to a buffer that the host can map.

    It is timed as a `Copy` is. Checks then see what arrived, which is read untimed.
    """

    source: Buffer


@dataclass(frozen=True, eq=False)
class Download:
    """Submits what precedes it and reads a buffer back. Checks then see the host's copy."""

    source: Buffer


@dataclass(frozen=True, eq=False)
class Submit:
    """Ends the command buffer and submits it."""


@dataclass(frozen=True, eq=False)
class Wait:
    """Submits what precedes it and waits until the device has finished."""


@dataclass(frozen=True, eq=False)
class Compile:
    """Makes a dispatch's pipeline afresh, and runs it.

    The WGSL must hold `const SALT = 0u;`. The value changes each time, which defeats driver
    caches as long as the compiler cannot prove it irrelevant.
    """

    dispatch: Dispatch


HostStep: TypeAlias = Upload | Download | Submit | Wait | Compile
"""A workload with one of these is timed by the wall clock, recording included."""

Step: TypeAlias = Dispatch | Copy | Clear | Stage | HostStep


def fold(workgroups: int) -> tuple[int, int]:
    """A 2-D grid of at least this many workgroups, within the 65,535 that a dimension allows.

    The kernel's index is `workgroup_id.y * num_workgroups.x + workgroup_id.x`; it must ignore
    the few past the end.
    """
    rows = 1 if workgroups <= 65535 else ceil_div(workgroups, 32768)
    return ceil_div(workgroups, rows), rows
