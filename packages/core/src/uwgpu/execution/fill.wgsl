// Fills a buffer or a texture with generated words.
struct Fill { parameters: vec4u, key: u32, words: u32 }
@group(0) @binding(0) var<uniform> fill: Fill;

#include ../wgsl/scramble.wgsl

fn word(i: u32, key: u32, p: vec4u) -> u32 {
    ${body}
}

#if format
@group(0) @binding(1) var image: texture_storage_2d<${format}, write>;
var<private> first: u32;

fn w(k: u32) -> u32 {
    return word(first + k, fill.key, fill.parameters);
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(image);
    if all(id.xy < size) {
        first = (id.y * size.x + id.x) * ${texel_words}u;
        textureStore(image, id.xy, ${texel});
    }
}
#else
@group(0) @binding(1) var<storage, read_write> words: array<u32>;

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    var i = (group.y * groups.x + group.x) * ${256 * per_thread}u + thread;
    #for _ in range(per_thread)
    if i < fill.words { words[i] = word(i, fill.key, fill.parameters); }
    i += 256u;
    #end
}
#end
