@group(0) @binding(0) var<storage, read_write> output: array<vec4u>;
@group(0) @binding(1) var<uniform> key: u32;

#include ../place.wgsl

${scramble}

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let i = group_index(place) * ${workgroup}u + place.thread;
    if i < arrayLength(&output) {
        let word = 4u * i;
        output[i] = vec4u(
            scramble(word, key),
            scramble(word + 1u, key),
            scramble(word + 2u, key),
            scramble(word + 3u, key),
        );
    }
}
