@group(0) @binding(0) var<storage, read> image: array<f32>;
@group(0) @binding(1) var<storage, read> weights: array<f32>;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;
@group(0) @binding(3) var<uniform> n: u32;

@compute @workgroup_size(${workgroup[0]}, ${workgroup[1]})
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= vec2u(n)) {
        return;
    }
    var sum = 0.0;
    for (var j = 0u; j < ${side}u; j++) {
        for (var i = 0u; i < ${side}u; i++) {
            // Left of the image or above it, the position wraps around to beyond n.
            let at = id.xy + ${side // 2}u - vec2u(i, j);
            if all(at < vec2u(n)) {
                sum += weights[j * ${side}u + i] * image[at.y * n + at.x];
            }
        }
    }
    result[id.y * n + id.x] = sum;
}
