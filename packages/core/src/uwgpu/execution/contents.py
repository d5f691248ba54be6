"""What a program's resources hold before an iteration, recomputed on the host."""

import numpy as np

from ..errors import WorkloadError
from ..workload.checks import Target
from ..workload.generated import Array, Generated, scramble
from .linking import Program


class Contents:
    """The `Initial` that checks receive, for one seed."""

    def __init__(self, program: Program, seed: int) -> None:
        self._program, self.seed = program, seed
        sources = dict.fromkeys(r.data for r in program.usage if isinstance(r.data, Generated))
        base = int(scramble(np.array([seed]), 0x51ED270B)[0])
        keys = scramble(np.arange(len(sources)), base).tolist()
        self._keys: dict[Generated, int] = dict(zip(sources, keys, strict=True))

    def key(self, target: Target) -> int:
        data = self._program.resource(target).data
        return self._keys[data] if isinstance(data, Generated) else 0

    def __call__(self, target: Target, index: Array | None = None) -> Array:
        resource, places, shape = self._program.part(target)
        data = resource.data
        if data is None:
            raise WorkloadError(f"a check asks for the initial contents of {resource.role}")
        if index is not None and places.start:
            index = np.asarray(index) + places.start
        if isinstance(data, Generated):
            asked = np.arange(places.start, places.stop).reshape(shape) if index is None else index
            values = data.values(np.asarray(asked), self._keys[data])
        elif index is None:
            values = data.ravel()[places.start : places.stop].reshape(shape)
        else:
            values = data.ravel()[index]
        if values.dtype.kind == "f":
            return values.astype(np.float64)
        # A check may sort or sum in place, which must not reach the data that State comes from.
        return values if isinstance(data, Generated) else values.copy()
