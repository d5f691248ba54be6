// A thread an element. Neighbouring threads read neighbours, but write a whole row apart.

@group(0) @binding(0) var<uniform> n: u32;
@group(0) @binding(1) var<storage, read> source: array<f32>;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;

@compute @workgroup_size(${width}, ${height})
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < n && id.y < n {
        result[id.x * n + id.y] = source[id.y * n + id.x];
    }
}
