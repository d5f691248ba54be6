"""Chooses the configurations to try next."""

import random
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from .space import Config, Space

if TYPE_CHECKING:
    from .model import SpeedModel

RANDOM_TRIALS = 8
"""The model is asked once this many trials have a speed."""
_LEADERS = 8
"""In a space that is not listed, most candidates are neighbours of this many best trials."""
_NEIGHBOURS, _STRANGERS = 600, 200


def batch_size(done: int) -> int:
    """Small batches learn soonest. Large ones compile side by side, and spare the model work."""
    return 1 if not done else min(max(done // 8, 8), 32)


class Search:
    """Bayesian optimisation: a model of the trials so far picks the most promising candidates.

    With `exhaustive`, every configuration is going to be tried, and so no model is needed.
    """

    def __init__(self, space: Space, seed: int, exhaustive: bool = False) -> None:
        self._space, self._exhaustive = space, exhaustive
        self._rng = random.Random(seed)
        self._shuffled = self._rng.sample(space.listed or [], len(space.listed or []))
        self._model: SpeedModel | None = None

    def propose(self, speeds: Mapping[Config, float], count: int) -> list[Config]:
        """Up to `count` untried configurations. In `speeds`, a trial that failed has 0."""
        if self._exhaustive or sum(map(bool, speeds.values())) < RANDOM_TRIALS:
            return self._at_random(speeds, count)
        candidates = self._candidates(speeds)
        if len(candidates) <= count:
            more = self._at_random(speeds, count - len(candidates))
            return list(dict.fromkeys(candidates + more))
        tried = self._space.features(list(speeds))
        if self._model is None:
            from .model import SpeedModel  # It needs an extra.

            self._model = SpeedModel(self._rng.getrandbits(32), tried.shape[1])
        self._model.fit(tried, np.array(list(speeds.values())))
        rows = self._model.most_promising(self._space.features(candidates), count)
        return [candidates[row] for row in rows]

    def _at_random(self, tried: Mapping[Config, float], count: int) -> list[Config]:
        if self._space.listed is not None:
            return [config for config in self._shuffled if config not in tried][:count]
        found: dict[Config, None] = {}
        for _ in range(10 * count):
            config = self._space.draw(self._rng, persist=True)
            if config is not None and config not in tried:
                found[config] = None
            if config is None or len(found) == count:
                break
        return list(found)

    def _candidates(self, speeds: Mapping[Config, float]) -> list[Config]:
        space, rng = self._space, self._rng
        if space.listed is not None:
            return [config for config in space.listed if config not in speeds]
        leaders = sorted(speeds, key=speeds.__getitem__, reverse=True)[:_LEADERS]
        weights = [1 / rank for rank in range(1, len(leaders) + 1)]
        near = [space.neighbour(each, rng) for each in rng.choices(leaders, weights, k=_NEIGHBOURS)]
        far = [space.draw(rng) for _ in range(_STRANGERS)]
        candidates = dict.fromkeys([*filter(space.allows, near), *filter(None, far)])
        return [config for config in candidates if config not in speeds]
