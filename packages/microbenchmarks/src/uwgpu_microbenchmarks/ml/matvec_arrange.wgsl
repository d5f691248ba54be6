struct Sizes { rows: u32, columns: u32, blocks: u32, ones: u32 }
@group(0) @binding(0) var<storage, read> x: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> arranged: array<vec4f>;
@group(0) @binding(2) var<uniform> sizes: Sizes;

// Groups x by place within a block, so that threads on neighbouring blocks read neighbouring
// memory, and makes the end of a short last block zero.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&x) {
        let inside = 4u * id.x + vec4u(0u, 1u, 2u, 3u) < vec4u(sizes.columns);
        let place = id.x % ${block // 4}u * sizes.blocks + id.x / ${block // 4}u;
        arranged[place] = select(vec4f(), x[id.x], inside);
    }
}
