@group(0) @binding(0) var<storage, read> source: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> copy: array<vec4u>;

// Reads one buffer and writes another, each as large as the cache. That leaves the cache as the
// neighbours of a kernel in a real program would: full of other data, half of it still to be
// written back.
@compute @workgroup_size(256)
fn evict(@builtin(global_invocation_id) id: vec3u) {
    copy[id.x] = source[id.x] + id.x * vec4u(0x9E3779B1u, 0x85EBCA6Bu, 0xC2B2AE35u, 0x27D4EB2Fu);
}
