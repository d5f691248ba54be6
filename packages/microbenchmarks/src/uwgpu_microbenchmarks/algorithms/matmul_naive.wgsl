@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
@group(0) @binding(3) var<uniform> n: u32;

// A thread an output: x is its column and y its row.
@compute @workgroup_size(${workgroup[0]}, ${workgroup[1]})
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= vec2u(n)) {
        return;
    }
    var sum = 0.0;
    for (var k = 0u; k < n; k++) {
        sum = fma(a[id.y * n + k], b[k * n + id.x], sum);
    }
    c[id.y * n + id.x] = sum;
}
