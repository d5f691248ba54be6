"""Recorded textures, views and samplers as those of a benchmark."""

from collections.abc import Sequence

import numpy as np

from ..quantities import round_up
from ..workload.formats import FORMATS
from . import messages, tolerances
from .recording import Context, NotReplayable
from .replay import Code, Replay, call

_ROW_ALIGNMENT = 256


class ReplayedTexture:
    """A texture of a replay, from the snapshots of its mips. It is an input until it is written."""

    def __init__(
        self, replay: Replay, context: Context, texture: messages.Resource, data: Sequence[int]
    ) -> None:
        self._replay, self._context, self._texture, self._data = replay, context, texture, data
        self._name: Code | None = None
        self._written_mips: set[int] = set()

    def bind(self, hint: str, view: messages.View, writable: bool) -> Code:
        """The expression for a view of it."""
        texture = self._texture
        if view.format not in (None, texture.format) or view.swizzle != "rgba":
            raise NotReplayable("a view gives a texture another format, or reorders its channels")
        if self._name is None:
            size = sum(map(len, self._mips(self._data)))
            self._name = self._replay.declare(hint, self._expression(), size)
        mips = view.mip_level_count or texture.mips - view.base_mip_level
        if writable and view.base_mip_level not in self._written_mips:
            self._written_mips.add(view.base_mip_level)
            self._replay.variables[self._name] = self._expression()
        all_layers = 1 if texture.dimension == "3d" else texture.slices
        layers = view.array_layer_count or all_layers - view.base_array_layer
        if (mips, layers) == (texture.mips, all_layers):
            return self._name
        place = view.base_mip_level, view.base_array_layer
        return call(f"{self._name}.view", *place, mips=mips, layers=layers)

    def expect(self, data: Sequence[int], choices: dict[str, tuple[float, ...]]) -> None:
        """Checks the mips that are written against these later snapshots."""
        if not self._written_mips:
            return
        format = self._texture.format
        dtype = FORMATS[format].dtype
        befores, afters = self._mips(self._data), self._mips(data)
        is_normalised = "norm" in format and dtype.itemsize < 4
        for mip in sorted(self._written_mips):
            before, after = befores[mip], afters[mip]
            self._replay.can_fail |= tolerances.changes(before, after, dtype)
            self._replay.expect(
                Code(f"{self._name}.view(mip={mip})" if mip else f"{self._name}"),
                after,
                dtype,
                rtol=tolerances.choose_rtol(before, after, dtype, choices),
                atol=tolerances.TEXEL_STEPS if is_normalised else 0,
            )

    def _expression(self) -> Code:
        texture = self._texture
        names = [self._replay.keep(mip) for mip in self._mips(self._data)]
        slices = texture.slices if texture.slices > 1 else None
        return call(
            "uwgpu.Texture",
            texture.format,
            texture.width,
            texture.height,
            call("data.mips", names, FORMATS[texture.format].dtype),
            **{"depth" if texture.dimension == "3d" else "layers": slices},
            mips=texture.mips if texture.mips > 1 else None,
            role="state" if self._written_mips else None,
        )

    def _mips(self, data: Sequence[int]) -> list[bytes]:
        """The texels of each mip, without the padding that a copy gives their rows."""
        mips = []
        for mip, id in enumerate(data):
            padded = np.frombuffer(self._context.snapshot(id), np.uint8)
            format = FORMATS[self._texture.format]
            row = max(self._texture.width >> mip, 1) * format.channels * format.dtype.itemsize
            mips.append(padded.reshape(-1, round_up(row, _ROW_ALIGNMENT))[:, :row].tobytes())
        return mips


def sampler_expression(sampler: messages.Sampler, bindings: Sequence[messages.Binding]) -> Code:
    """A sampler, among the bindings that show which of its settings can matter."""
    textures = [binding.resource for binding in bindings if binding.view and binding.resource]
    modes = {sampler.address_mode_u, sampler.address_mode_v}
    if any(texture.dimension == "3d" for texture in textures):
        modes.add(sampler.address_mode_w)
    has_mips = any(texture.mips > 1 for texture in textures)
    is_clamped = sampler.lod_min_clamp > 0 or (has_mips and sampler.lod_max_clamp < 32)
    has_two_filters = has_mips and sampler.mag_filter != sampler.min_filter
    if len(modes) > 1 or is_clamped or has_two_filters or sampler.max_anisotropy > 1:
        raise NotReplayable(
            "a sampler has several address modes or filters, anisotropy, or clamps on its level"
        )
    return call(
        "uwgpu.Sampler",
        sampler.mag_filter,
        sampler.address_mode_u,
        mip_filter=sampler.mipmap_filter if has_mips else None,
        compare=sampler.compare,
    )
