"""What the recorder sends. An id is a number that is unique in one page or worker."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from pydantic.alias_generators import to_camel


class _Message(BaseModel):
    model_config = ConfigDict(frozen=True, val_json_bytes="base64")


class _Descriptor(_Message):
    """One of WebGPU's dictionaries, as the page gave it."""

    model_config = ConfigDict(alias_generator=to_camel)


class Resource(_Message):
    """A buffer, which has a size, or else a texture."""

    id: int
    size: int = 0
    format: str = ""
    dimension: str = "2d"
    width: int = 1
    height: int = 1
    slices: int = 1
    """Its depth, or its number of layers."""
    mips: int = 1


class View(_Descriptor):
    format: str | None = None
    swizzle: str = "rgba"
    base_mip_level: int = 0
    mip_level_count: int | None = None
    base_array_layer: int = 0
    array_layer_count: int | None = None


class Sampler(_Descriptor):
    address_mode_u: str = "clamp-to-edge"
    address_mode_v: str = "clamp-to-edge"
    address_mode_w: str = "clamp-to-edge"
    mag_filter: str = "nearest"
    min_filter: str = "nearest"
    mipmap_filter: str = "nearest"
    lod_min_clamp: float = 0
    lod_max_clamp: float = 32
    max_anisotropy: int = 1
    compare: str | None = None


class Binding(_Message):
    """A range of a buffer, a view of a texture or a sampler. An external texture is none."""

    group: int = 0
    binding: int = 0
    resource: Resource | None = None
    offset: int = 0
    size: int = 0
    view: View | None = None
    sampler: Sampler | None = None


class Dispatch(_Message):
    kind: Literal["dispatch"]
    kernel: int
    grid: tuple[int, int, int] | None = None
    indirect: Binding | None = None
    bindings: tuple[Binding, ...]
    immediates: bytes


class Load(_Message):
    """From here on a resource holds this snapshot, of which a texture has one for each mip."""

    kind: Literal["load"]
    resource: Resource
    data: list[int]


class Write(_Message):
    kind: Literal["write"]
    target: int
    offset: int
    data: int


class Copy(_Message):
    kind: Literal["copy"]
    source: int
    source_offset: int
    target: int
    offset: int
    size: int


class Clear(_Message):
    kind: Literal["clear"]
    target: int
    offset: int
    size: int


class Readback(_Message):
    """The page copied this range to a buffer that it can map, and so got `data`."""

    kind: Literal["readback"]
    source: int
    source_offset: int
    size: int
    data: int


class Final(_Message):
    """What a resource held when it was destroyed, or at the end."""

    kind: Literal["final"]
    target: int
    data: list[int]


Step: TypeAlias = Dispatch | Load | Write | Copy | Clear | Readback | Final


class Steps(_Message):
    kind: Literal["steps"]
    device: int
    steps: list[Annotated[Step, Field(discriminator="kind")]]


class Cut(_Message):
    """A device's sequence has reached a limit, and ends here."""

    kind: Literal["cut"]
    device: int
    limit: Literal["steps", "size"]


class Shader(_Message):
    kind: Literal["shader"]
    id: int
    code: str


class Kernel(_Message):
    kind: Literal["kernel"]
    id: int
    shader: int
    entry: str | None = None
    constants: dict[str, float]
    label: str
    shape: str
    """Equal for calls with the same grid and sizes."""


class Sample(_Message):
    """One call of a kernel, with the snapshots of each binding, and of an indirect grid."""

    kind: Literal["sample"]
    dispatch: Dispatch
    before: list[list[int]]
    after: list[list[int]]
    grid: list[int]


class Submit(_Message):
    kind: Literal["submit"]
    calls: dict[int, int]
    """How often each kernel is dispatched."""
    unreplayable: list[Literal["render-pass", "texture-copy", "empty"]]


class Data(_Message):
    """A part of a snapshot."""

    kind: Literal["data"]
    id: int
    data: bytes
    last: bool


class Filled(_Message):
    """A snapshot that repeats one u32."""

    kind: Literal["filled"]
    id: int
    word: int
    count: int


class Missing(_Message):
    kind: Literal["missing"]
    id: int
    cause: str


class Problem(_Message):
    """An `error` is one that WebGPU gave the page, and a `fault` is the recorder's own."""

    kind: Literal["error", "fault"]
    text: str


Message: TypeAlias = (
    Steps | Cut | Shader | Kernel | Sample | Submit | Data | Filled | Missing | Problem
)
_PARSER: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="kind")])


def parse_message(text: str) -> Message:
    return _PARSER.validate_json(text)
