struct Shape { count: u32, stride: u32, bits: u32 }
@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;
@group(0) @binding(2) var<uniform> shape: Shape;

#include ../place.wgsl

${scramble}

fn shuffled(index: u32) -> u32 {
    let count = shape.count;
    let bits = shape.bits;
    var at = index;
    #include ../permutation.wgsl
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
