#if subgroups
enable subgroups;

#end
#include operation.wgsl

@group(0) @binding(0) var<storage, read> source: array<vec4<T>>;
@group(0) @binding(1) var<storage, read_write> sums: array<T>;
@group(0) @binding(2) var<uniform> n: u32;

#let reductions = {operation: "T"}
#include ../collectives.wgsl

@compute @workgroup_size(${workgroup})
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let tile = id.y * grid.x + id.x;
    if tile * ${4 * loads * workgroup}u >= n {
        return;
    }
    join_workgroup(thread);
    let first = tile * ${loads * workgroup}u + thread;
    var sum = vec4(IDENTITY);
    if (tile + 1u) * ${4 * loads * workgroup}u <= n {
        // A whole tile: every load is in flight before the first is needed.
        #for k in range(loads)
        sum = combine_lanes(sum, source[first + ${k * workgroup}u]);
        #end
    } else {
        for (var i = first; 4u * i < n; i += ${workgroup}u) {
            let inside = 4u * i + vec4u(0u, 1u, 2u, 3u) < vec4u(n);
            sum = combine_lanes(sum, select(vec4(IDENTITY), source[i], inside));
        }
    }
    let total = workgroup_${operation}(thread, running(sum).w);
    if thread == 0u {
        sums[tile] = total;
    }
}
