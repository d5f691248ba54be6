@group(0) @binding(0) var<storage, read> source: array<f32>;
@group(0) @binding(1) var<storage, read_write> output: array<f32>;
#if strided
@group(0) @binding(2) var<uniform> threads: u32;
#end

#include ../place.wgsl

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let n = arrayLength(&source);
    #if strided
    for (var i = place.id.x * ${workgroup}u + place.thread; i < n; i += threads) {
    #else
    let i = group_index(place) * ${workgroup}u + place.thread;
    if i < n {
    #end
        output[i] = source[i] + 1.0;
    }
}
