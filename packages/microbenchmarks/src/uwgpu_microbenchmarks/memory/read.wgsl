@group(0) @binding(0) var<storage, read> source: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> sums: array<u32>;
@group(0) @binding(2) var<uniform> words: u32;

var<workgroup> total: atomic<u32>;

#include ../place.wgsl

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let tile = group_index(place);
    let first = tile * ${workgroup * loads}u + place.thread;
    // wgpu-native does not zero workgroup memory.
    if place.thread == 0u {
        atomicStore(&total, 0u);
    }
    workgroupBarrier();
    var sum = vec4u();
    if (tile + 1u) * ${workgroup * loads}u <= words / 4u {
        // A whole tile: every load is in flight before the first is needed.
        #for k in range(loads)
        sum += source[first + ${k * workgroup}u];
        #end
    } else {
        for (var i = first; 4u * i < words; i += ${workgroup}u) {
            sum += select(vec4u(), source[i], 4u * i + vec4u(0u, 1u, 2u, 3u) < vec4u(words));
        }
    }
    atomicAdd(&total, sum.x + sum.y + sum.z + sum.w);
    workgroupBarrier();
    if place.thread == 0u && tile < arrayLength(&sums) {
        sums[tile] = atomicLoad(&total);
    }
}
