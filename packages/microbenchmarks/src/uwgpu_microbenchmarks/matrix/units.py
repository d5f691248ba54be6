"""What the kernels on matrix units share: the choice of a shape, and factors with exact sums."""

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities
from uwgpu.capabilities import SUBGROUP_MATRIX, MatrixShape, require_features

wgsl = uwgpu.Shaders(__file__)

GROUP = "matrix"
SUM_TYPES = {"f16": "f32", "i8": "i32"}
SIZES = {"f16": 2, "i8": 1}


def choose_shape(device: Capabilities, component: str) -> tuple[MatrixShape, int]:
    """The largest product that the device lists for these factors, and its largest subgroup."""
    require_features([SUBGROUP_MATRIX], device.features)
    units, result = device.matrix_units, SUM_TYPES[component]
    shapes = units.shapes if units else ()
    # The kernels' tiles are powers of two, and must fit workgroup memory.
    usable = [
        shape
        for shape in shapes
        if (shape.component, shape.result) == (component, result)
        and {shape.m, shape.n} <= {8, 16}
        and shape.k in (8, 16, 32)
    ]
    if not (units and usable):
        raise uwgpu.Skip(f"needs subgroup matrices of {component} with {result} sums", "feature")
    return max(usable, key=lambda s: (s.m * s.n * s.k, s.m == s.n)), units.subgroup_size


class Factors(uwgpu.Generated):
    """A matrix of random factors whose products add up exactly, in any order.

    An i8 takes any value, and an f16 the eighths from -2 to 15/8. Each row holds `columns` of
    them, and then zeros up to its full length.
    """

    def __init__(self, component: str, shape: tuple[int, int], columns: int) -> None:
        super().__init__("<f2" if component == "f16" else "i1", shape)
        size = self.dtype.itemsize
        self.parameters = (shape[1] * size // 4, columns * size, 0, 0)
        value = "bits"
        if component == "f16":
            value = "pack2x16float(vec2f((vec2u(bits, bits >> 16u)) & vec2u(31u)) / 8.0 - 2.0)"
        self.wgsl = f"""let bits = scramble(i, key);
    let kept = min(p.y - min(4u * (i % p.x), p.y), 4u);
    return {value} & select((1u << (8u * kept)) - 1u, 0xFFFFFFFFu, kept == 4u);"""

    def words(self, index: Array, key: int) -> Array:
        row_words, data_bytes = self.parameters[:2]
        words = uwgpu.scramble(index, key)
        if self.dtype.kind == "f":
            words = (_EIGHTHS[words.view(np.uint16) & 31]).view(np.uint32)
        if data_bytes == 4 * row_words:
            return words
        kept = np.clip(data_bytes - 4 * (index % row_words), 0, 4).astype(np.uint64)
        masked: Array = words & ((1 << 8 * kept) - 1).astype(np.uint32)
        return masked


_EIGHTHS = (np.arange(32) / 8 - 2).astype(np.float16)
