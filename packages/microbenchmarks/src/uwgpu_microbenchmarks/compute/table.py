"""The rows. No step settles on a fixed point, so a chain's result shows how many it took."""

from .chains import register
from .comparisons import COMPARISONS
from .functions import BIT_ROWS, CONVERSIONS, INTEGER_DIVISION, float_functions
from .products import PACKED_ROWS, multiply_add, tile, written_out

# A trip of a peak row is about a thousand instructions, of which the loop takes 1%. More are slow
# to compile, and beyond 2,048 they outgrow an H100's instruction cache.
F32_SCALAR = multiply_add("flops-f32-scalar", "f32", lanes=1, chains=6, unroll=256)
ROWS = {
    row.name: row
    for row in [
        F32_SCALAR,
        written_out("flops-f32-mul-add", F32_SCALAR),
        multiply_add("flops-f32-vec4", "f32", lanes=4, chains=2, unroll=128),
        tile("flops-f32-mat4", "f32", inputs=4, chains=2, unroll=32),
        tile("flops-f32-matvec", "f32", inputs=8, chains=2, unroll=16),
        multiply_add("flops-f16-scalar", "f16", lanes=1, chains=16, unroll=64),
        multiply_add("flops-f16-vec4", "f16", lanes=4, chains=8, unroll=64),
        tile("flops-f16-mat4", "f16", inputs=4, chains=2, unroll=32),
        tile("flops-f16-matvec", "f16", inputs=8, chains=2, unroll=16),
        multiply_add("flops-i8-scalar", "i32", lanes=1, chains=8, unroll=64),
        multiply_add("flops-i8-vec4", "i32", lanes=4, chains=2, unroll=64),
        tile("flops-i8-mat4", "i32", inputs=4, chains=2, unroll=16),
        tile("flops-i8-matvec", "i32", inputs=8, chains=2, unroll=8),
        *PACKED_ROWS,
        multiply_add("flops-f64", "f64", lanes=1, chains=8, unroll=64),
        multiply_add("flops-i64", "i64", lanes=1, chains=4, unroll=32),
        *float_functions("f32"),
        *float_functions("f16"),
        *COMPARISONS,
        INTEGER_DIVISION,
        *CONVERSIONS,
        *BIT_ROWS,
    ]
}

for _row in ROWS.values():
    register(_row)
