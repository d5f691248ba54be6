@group(0) @binding(0) var<storage, read> source: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> copy: array<vec4u>;

#include ../place.wgsl

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let i = group_index(place) * ${workgroup}u + place.thread;
    if i < arrayLength(&source) {
        copy[i] = source[i];
    }
}
