// A workgroup turns a square tile in workgroup memory, so it both reads and writes along rows.

@group(0) @binding(0) var<uniform> n: u32;
@group(0) @binding(1) var<storage, read> source: array<f32>;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;

const SIDE = ${width}u;

// The spare column puts the elements of each column in different memory banks.
var<workgroup> tile: array<array<f32, SIDE + 1u>, SIDE>;

@compute @workgroup_size(${width}, ${height})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    let here = group.xy * SIDE + thread.xy;
#for row in range(0, width, height)
    if here.x < n && here.y + ${row}u < n {
        tile[thread.y + ${row}u][thread.x] = source[(here.y + ${row}u) * n + here.x];
    }
#end
    workgroupBarrier();
    let there = group.yx * SIDE + thread.xy;
#for row in range(0, width, height)
    if there.x < n && there.y + ${row}u < n {
        result[(there.y + ${row}u) * n + there.x] = tile[thread.x][thread.y + ${row}u];
    }
#end
}
