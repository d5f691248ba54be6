"""The configurations of one problem: which are valid, which are near, and what a model sees."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from uwgpu_api_types import Value

from ..analysis.text import in_order, is_number, value_order
from ..catalog.definition import Benchmark
from ..catalog.grid import Grid, TooLarge
from ..workload.generated import Array

Config: TypeAlias = tuple[int, ...]
"""For each tuned axis, the position of its value."""

_MOST_LISTED = 10_000
_LISTING_CALLS = 300_000
_BLIND_DRAWS = 20
"""Drawing blindly is uniform. Where it keeps missing, the constraint guides the draw."""
_GUIDED_CALLS = (3_000,) * 30 + (300_000,)
"""A guided draw starts afresh several times, as its first choices may lead nowhere."""
_MOST_WORDS = 32
"""An axis with more words than this is modelled by their order."""


class Space:
    """The valid configurations of a problem. They are listed only if they are few."""

    def __init__(
        self,
        benchmark: Benchmark,
        fixed: Mapping[str, Value],
        tuned: Mapping[str, Sequence[Value]],
    ) -> None:
        self.values = {name: in_order(values) for name, values in tuned.items()}
        self._fixed = fixed
        self._grid = Grid(benchmark, {name: [value] for name, value in fixed.items()} | self.values)
        self._positions = {
            name: {value: position for position, value in enumerate(values)}
            for name, values in self.values.items()
        }
        self._lengths = [len(values) for values in self.values.values()]
        self._features = [_features(values) for values in self.values.values()]
        self.listed: list[Config] | None = None
        try:
            self.listed = list(map(self._config, self._grid.allowed(_MOST_LISTED, _LISTING_CALLS)))
        except TooLarge:
            self.listed = None

    @property
    def size(self) -> int:
        """The valid configurations if they are listed, and otherwise all."""
        return self._grid.size if self.listed is None else len(self.listed)

    def settings(self, config: Config) -> dict[str, Value]:
        return {
            name: values[at] for (name, values), at in zip(self.values.items(), config, strict=True)
        }

    def find(self, settings: Mapping[str, Value]) -> Config | None:
        """The configuration with these values, if it is in this space and valid."""
        if any(settings.get(name) not in positions for name, positions in self._positions.items()):
            return None
        config = self._config(settings)
        return config if self.allows(config) else None

    def allows(self, config: Config) -> bool:
        return self._grid.allows({**self._fixed, **self.settings(config)})

    def draw(self, rng: random.Random, persist: bool = False) -> Config | None:
        """A valid configuration at random. With `persist`, None means that they are very rare."""
        for _ in range(_BLIND_DRAWS if persist else 1):
            if self.allows(config := tuple(map(rng.randrange, self._lengths))):
                return config
        for calls in _GUIDED_CALLS if persist else ():
            if point := self._grid.draw(rng, calls):
                return self._config(point)
        return None

    def neighbour(self, config: Config, rng: random.Random) -> Config:
        """A configuration, valid or not, in which a few axes have moved; mostly by a little."""
        moved = list(config)
        for _ in range(rng.choice((1, 1, 2, 2, 3))):
            axis = rng.randrange(len(moved))
            length = self._lengths[axis]
            step = int(length ** rng.random()) * rng.choice((-1, 1))
            moved[axis] = (moved[axis] + step) % length
        return tuple(moved)

    def features(self, configs: Sequence[Config]) -> Array:
        """A row of numbers from 0 to 1 for each configuration. Similar ones get similar rows."""
        positions = np.array(configs).T
        return np.hstack([table[at] for table, at in zip(self._features, positions, strict=True)])

    def _config(self, settings: Mapping[str, Value]) -> Config:
        return tuple(positions[settings[name]] for name, positions in self._positions.items())


def _features(values: Sequence[Value]) -> Array:
    """A row for each of an axis's values, which are in order."""
    columns: list[Sequence[float]] = []
    shapes = [value_order(value)[1:] for value in values]
    if all(map(is_number, values)) or len(values) <= 2:
        columns.append(range(len(values)))
        # A GPU favours multiples of large powers of two, which the order alone would hide.
        if all(type(v) is int and v > 0 for v in values) and any(
            int(v).bit_count() > 1 for v in values
        ):
            columns.append([(int(v) & -int(v)).bit_length() for v in values])
    elif any(shapes):
        for side in range(max(map(len, shapes))):
            columns.append([math.log2(max(s[side], 1)) if side < len(s) else 0 for s in shapes])
        columns.append([not shape for shape in shapes])
    elif len(values) <= _MOST_WORDS:
        columns += [[value == word for value in values] for word in values]
    else:
        columns.append(range(len(values)))
    table = np.array(columns, float).T
    spans = np.ptp(table, axis=0)
    scaled: Array = ((table - table.min(axis=0)) / np.maximum(spans, 1e-9))[:, spans > 0]
    return scaled
