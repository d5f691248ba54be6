"""Textures, views of them, and samplers."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, get_args

import numpy as np

from ..errors import WorkloadError, unknown
from ..quantities import round_up
from .formats import DRAWN_FORMATS, FORMATS
from .generated import Generated, Random
from .resources import Data, Part, Resource, Role, Rows, whole_number

_ROW_ALIGNMENT = 256
"""WebGPU copies the rows of a texture to places that are a multiple of this many bytes apart."""


class MipLevel(Resource):
    """One mip level of a texture, with a role and contents of its own.

    It is an array of (height, width, channels), or of (slices, height, width, channels) if the
    texture has several layers or a depth.
    """

    rows: Rows

    def __init__(self, texture: "Texture", mip: int, data: Data | None, role: Role) -> None:
        self.texture, self.mip = texture, mip
        width, height, depth = (max(side >> mip, 1) for side in texture.size)
        self.width, self.height, self.slices = width, height, depth * texture.layers
        format = FORMATS[texture.format]
        shape: tuple[int, ...] = (height, width, format.channels)
        if texture.depth * texture.layers > 1:
            shape = (self.slices, *shape)
        super().__init__(role, format.dtype, shape, data)
        row_bytes = width * format.channels * format.dtype.itemsize
        self.rows = Rows(row_bytes, round_up(row_bytes, _ROW_ALIGNMENT))
        if data is not None:
            self._check(data)

    def _check(self, data: Data) -> None:
        format = self.texture.format
        # A flat array will do, but (width, height) for (height, width) would be another picture.
        sides, wanted = ([s for s in shape if s > 1] for shape in (data.shape, self.shape))
        is_transposed = (
            isinstance(data, np.ndarray) and sides != wanted and len(sides) == len(wanted)
        )
        if data.dtype != self.dtype or math.prod(data.shape) != self.count or is_transposed:
            level = f"mip {self.mip} of " if self.mip else ""
            raise WorkloadError(
                f"{level}a {self.texture.size[0]}x{self.texture.size[1]} {format} texture takes "
                f"{self.dtype} data of shape {self.shape}, not {data.dtype} of shape {data.shape}"
            )
        if format in DRAWN_FORMATS and not _is_from_zero_to_one(data):
            raise WorkloadError(f"a {format} texture holds depths from 0 to 1")


def _is_from_zero_to_one(data: Data) -> bool:
    if isinstance(data, Random):
        return data.low >= 0 and data.high <= 1
    return isinstance(data, Generated) or bool(np.all((data >= 0) & (data <= 1)))


class Texture(MipLevel):
    """A texture: 3-D if it has a `depth`, and an array or a cube if it has `layers`.

    `data` is the contents of mip 0, or a list of those of the first mips. A mip is an input if
    it has data, and otherwise an output, unless `role` says more. In a check the texture stands
    for its mip 0, and `view(mip=n)` for another.
    """

    def __init__(
        self,
        format: str,
        width: int,
        height: int,
        data: Data | Sequence[Data] | None = None,
        depth: int = 1,
        layers: int = 1,
        mips: int = 1,
        *,
        role: Role | None = None,
    ) -> None:
        if format not in FORMATS:
            raise WorkloadError(unknown("texture format", format, FORMATS))
        if role not in (None, *get_args(Role)):
            raise WorkloadError(unknown("role", str(role), get_args(Role)))
        sides = {"width": width, "height": height, "depth": depth}
        self.format = format
        self.size = [whole_number(name, side, least=1) for name, side in sides.items()]
        """The width, height and depth of mip 0."""
        self.depth, self.layers = self.size[2], whole_number("layers", layers, least=1)
        if self.depth > 1 and self.layers > 1:
            raise WorkloadError("a texture has a depth or layers, but not both")
        if whole_number("mips", mips, least=1) > (most := max(self.size).bit_length()):
            raise WorkloadError(f"a texture of this size has at most {most} mips, not {mips}")
        given: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
        if data is None:
            given = []
        if len(given) > mips or not all(isinstance(d, np.ndarray | Generated) for d in given):
            raise WorkloadError(
                "a texture's data is a NumPy array or Random, or a list of one for each mip"
            )
        self.levels: list[MipLevel] = [self]
        contents = [*given, *[None] * (mips - len(given))]
        super().__init__(self, 0, contents[0], role or ("input" if given else "output"))
        for mip, content in enumerate(contents[1:], 1):
            is_like_first = content is not None or not given
            self.levels.append(
                MipLevel(self, mip, content, self.role if is_like_first else "output")
            )

    def view(
        self, mip: int = 0, layer: int | None = None, *, mips: int = 1, layers: int | None = None
    ) -> "TextureView":
        """`mips` levels from `mip` on. Of the layers it has all, or just `layer`, or `layers` from
        there on; a `texture_2d` takes the first of them, and a cube the first six.
        """
        first = whole_number("layer", layer or 0)
        if layers is None:
            layers = self.layers if layer is None else 1
        mip_range = range(whole_number("mip", mip), mip + whole_number("mips", mips, least=1))
        layer_range = range(first, first + whole_number("layers", layers, least=1))
        if mip_range.stop > len(self.levels):
            raise WorkloadError(f"the texture has no mip {mip_range[-1]}: mips={len(self.levels)}")
        if layer_range.stop > self.layers:
            raise WorkloadError(f"the texture has no layer {layer_range[-1]}: layers={self.layers}")
        return TextureView(self, mip_range, layer_range)


@dataclass(frozen=True)
class TextureView:
    """Some mips and layers of a texture, to bind or to check."""

    texture: Texture
    mips: range
    layers: range

    @property
    def part(self) -> Part:
        """The elements that a check of it sees."""
        if len(self.mips) > 1:
            raise WorkloadError("a check looks at one mip at a time")
        level = self.texture.levels[self.mips.start]
        if len(self.layers) == self.texture.layers:
            return Part.whole(level)
        each = level.count // self.texture.layers
        shape = level.shape[1:] if len(self.layers) == 1 else (len(self.layers), *level.shape[1:])
        return Part(level, range(self.layers.start * each, self.layers.stop * each), shape)


Filter = Literal["linear", "nearest"]
Address = Literal["clamp-to-edge", "repeat", "mirror-repeat"]
Comparison = Literal[
    "never", "less", "equal", "less-equal", "greater", "not-equal", "greater-equal", "always"
]


@dataclass(frozen=True)
class Sampler:
    """How a texture is sampled. With `compare`, it is for a `sampler_comparison`."""

    filter: Filter = "linear"
    address: Address = "clamp-to-edge"
    _: KW_ONLY
    mip_filter: Filter = "nearest"
    compare: Comparison | None = None

    def __post_init__(self) -> None:
        for what, given, allowed in (
            ("filter", self.filter, Filter),
            ("filter", self.mip_filter, Filter),
            ("address mode", self.address, Address),
            ("comparison", self.compare or "never", Comparison),
        ):
            if given not in get_args(allowed):
                raise WorkloadError(unknown(what, str(given), get_args(allowed)))

    @property
    def descriptor(self) -> dict[str, object]:
        """Its `GPUSamplerDescriptor`."""
        return {
            **dict.fromkeys(("addressModeU", "addressModeV", "addressModeW"), self.address),
            **dict.fromkeys(("magFilter", "minFilter"), self.filter),
            "mipmapFilter": self.mip_filter,
            **({"compare": self.compare} if self.compare else {}),
        }
