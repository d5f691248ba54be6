@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;
@group(0) @binding(2) var<uniform> window: u32; // in words: a power of two

#include ../place.wgsl

${scramble}

// A random place within the same window. The last window may be short.
fn shuffled(index: u32) -> u32 {
    var at = index & (window - 1u);
    let start = index - at;
    let count = min(window, arrayLength(&source) - start);
    let bits = 32u - countLeadingZeros(count - 1u);
    #include ../permutation.wgsl
    return start + at;
}

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let i = group_index(place) * ${workgroup}u + place.thread;
    if i < arrayLength(&source) {
        #if scatter
        output[shuffled(i)] = source[i];
        #else
        output[i] = source[shuffled(i)];
        #end
    }
}
