struct Shape { count: u32, stride: u32, bits: u32 }
@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;
@group(0) @binding(2) var<uniform> shape: Shape;

#include ../place.wgsl

${scramble}

// A random permutation of 0 to count - 1 that reads no table: three Feistel rounds on the
// enclosing power of two, repeated until they land in range.
fn shuffled(index: u32) -> u32 {
    let low_bits = shape.bits / 2u;
    let low_mask = (1u << low_bits) - 1u;
    let high_mask = (1u << (shape.bits - low_bits)) - 1u;
    var at = index;
    loop {
        var low = at & low_mask;
        var high = (at >> low_bits) ^ (scramble(low, ${keys[0]}u) & high_mask);
        low ^= scramble(high, ${keys[1]}u) & low_mask;
        high ^= scramble(low, ${keys[2]}u) & high_mask;
        at = (high << low_bits) | low;
        if at < shape.count {
            break;
        }
    }
    return at;
}

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let i = group_index(place) * ${workgroup}u + place.thread;
    if i < shape.count {
        #if scatter
        output[shuffled(i) * shape.stride] = source[i];
        #else
        output[i] = source[shuffled(i) * shape.stride];
        #end
    }
}
