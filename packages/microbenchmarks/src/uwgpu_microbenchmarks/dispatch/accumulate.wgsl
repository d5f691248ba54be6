@group(0) @binding(0) var<storage, read> a: array<vec4f>;
@group(0) @binding(1) var<storage, read> b: array<vec4i>;
@group(0) @binding(2) var<storage, read_write> sums: array<vec4i>;

#include ../place.wgsl

// The sums are integers, so that they stay exact over any number of dispatches.
@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let i = group_index(place) * ${workgroup}u + place.thread;
    if i < arrayLength(&sums) {
        sums[i] += vec4i(a[i]) + b[i];
    }
}
