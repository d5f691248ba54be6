#if subgroups
enable subgroups;

#end
@group(0) @binding(0) var<storage, read> source: array<vec4<${scalar}>>;
@group(0) @binding(1) var<storage, read_write> sums: array<${scalar}>;
@group(0) @binding(2) var<uniform> n: u32;

#let reductions = dict(sum=scalar)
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
    var sum = vec4<${scalar}>();
    if (tile + 1u) * ${4 * loads * workgroup}u <= n {
        // A whole tile: every load is in flight before the first is needed.
        #for k in range(loads)
        sum += source[first + ${k * workgroup}u];
        #end
    } else {
        for (var i = first; 4u * i < n; i += ${workgroup}u) {
            let inside = 4u * i + vec4u(0u, 1u, 2u, 3u) < vec4u(n);
            sum += select(vec4<${scalar}>(), source[i], inside);
        }
    }
    let total = workgroup_sum(thread, sum.x + sum.y + sum.z + sum.w);
    if thread == 0u {
        sums[tile] = total;
    }
}
