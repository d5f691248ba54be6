struct Shape { count: u32, stride: u32 }
@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> sums: array<u32>;
@group(0) @binding(2) var<uniform> shape: Shape;

#include ../place.wgsl

fn load(i: u32) -> u32 {
    return select(0u, source[min(i, shape.count - 1u) * shape.stride], i < shape.count);
}

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let i = group_index(place) * ${workgroup}u + place.thread;
    let threads = arrayLength(&sums);
    if i < threads {
        var sum = 0u;
        #for k in range(loads)
        sum += load(i + ${k}u * threads);
        #end
        sums[i] = sum;
    }
}
