#include "types.wgsl"

@group(0) @binding(0) var<storage> x: array<ELEMENT>;
@group(0) @binding(1) var<storage> y: array<ELEMENT>;
@group(0) @binding(2) var<storage, read_write> z: array<ELEMENT>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) grid: vec3u) {
    let i = id.y * grid.x * THREADS + id.x;
    if i < arrayLength(&z) {
        z[i] = 2 * x[i] + 3 * y[i];
    }
}
