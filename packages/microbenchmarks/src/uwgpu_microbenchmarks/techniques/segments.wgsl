#if subgroups and technique == "workgroup"
enable subgroups;

#end
struct Shape { n: u32, length: u32 }
@group(0) @binding(0) var<storage, read> values: array<u32>;
// Segment s runs from starts[s] to just before starts[s + 1].
@group(0) @binding(1) var<storage, read> starts: array<u32>;
@group(0) @binding(2) var<storage, read_write> sums: array<${"atomic<u32>" if technique == "atomic" else "u32"}>;
@group(0) @binding(3) var<uniform> shape: Shape;

#if technique == "workgroup"
#let reductions = dict(sum="u32")
#include ../collectives.wgsl

#end
@compute @workgroup_size(${workgroup})
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = id.y * grid.x + id.x;
    let segments = arrayLength(&sums);
    #if technique == "thread"
    let segment = group * ${workgroup}u + thread;
    if segment >= segments {
        return;
    }
    let end = starts[segment + 1u];
    var sum = 0u;
    for (var i = starts[segment]; i < end; i++) {
        sum += values[i];
    }
    sums[segment] = sum;
    #elif technique == "workgroup"
    if group >= segments {
        return;
    }
    join_workgroup(thread);
    let end = starts[group + 1u];
    var sum = 0u;
    for (var i = starts[group] + thread; i < end; i += ${workgroup}u) {
        sum += values[i];
    }
    let total = workgroup_sum(thread, sum);
    if thread == 0u {
        sums[group] = total;
    }
    #else
    let i = group * ${workgroup}u + thread;
    if i < shape.n {
        // Segment s starts within the s-th stretch of `length` values, so one look finds it.
        let stretch = min(i / shape.length, segments - 1u);
        atomicAdd(&sums[stretch - u32(i < starts[stretch])], values[i]);
    }
    #end
}
