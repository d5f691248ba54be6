// Each holds a row of `head_size` values for each head and position.
@group(0) @binding(0) var<storage, read> queries: array<vec4u>;
@group(0) @binding(1) var<storage, read> keys: array<vec4u>;
@group(0) @binding(2) var<storage, read> values: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> output: array<vec4u>;
@group(0) @binding(4) var<uniform> n: u32;

const LOWEST = -1e30f;
// From a dot product to a power of two: log2(e) over the root of the head's size.
const TO_EXPONENT = ${1.4426950408889634 / head_size**0.5}f;

// Positions past the end repeat the last one. They get no weight, and are not stored.
fn row_start(head: u32, position: u32) -> u32 {
    return (head * n + min(position, n - 1u)) * ${width}u;
}

// A thread's share of the next tile of keys or values, on its way to workgroup memory.
var<private> next: array<vec4u, ${loads}>;

#for name in ("keys", "values")
fn fetch_${name}(thread: u32, head: u32, first: u32) {
    #for load in range(loads)
    next[${load}] = ${name}[row_start(head, first + (thread + ${load * threads}u) / ${width}u % ${keys}u) + (thread + ${load * threads}u) % ${width}u];
    #end
}

#end
// Tiles go out from the last to the first, as under a causal mask the last have most to do.
fn first_query_of(tile: u32, size: u32) -> u32 {
    return ((n - 1u) / size - tile) * size;
}

// The number of keys that the last of `count` queries attends to.
fn end_of_keys(first_query: u32, count: u32) -> u32 {
    return ${"min(first_query + count, n)" if causal else "n"};
}

fn weight(score: f32, peak: f32) -> f32 {
    return exp2((score - peak) * TO_EXPONENT);
}
