#if packed
@group(0) @binding(0) var<storage, read> source: array<u32>;
#else
@group(0) @binding(0) var source: texture_2d<u32>;
#end
@group(0) @binding(1) var copy: texture_storage_2d<rgba8uint, write>;

fn load(wanted: vec2u, side: u32) -> vec4u {
    let at = min(wanted, vec2u(side - 1u));
    #if packed
    return (vec4u(source[at.y * side + at.x]) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u);
    #else
    return textureLoad(source, at, 0);
    #end
}

// A workgroup copies a block of patches of its own shape, and loads them all before it stores.
@compute @workgroup_size(${workgroup[0]}, ${workgroup[1]})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    let side = textureDimensions(copy).x;
    let first = group.xy * vec2u(${workgroup[0] * block[0]}u, ${workgroup[1] * block[1]}u) + thread.xy;
    #for k in range(block[0] * block[1])
    let at${k} = first + vec2u(${k % block[0] * workgroup[0]}u, ${k // block[0] * workgroup[1]}u);
    let texel${k} = load(at${k}, side);
    #end
    #for k in range(block[0] * block[1])
    if all(at${k} < vec2u(side)) { textureStore(copy, at${k}, texel${k}); }
    #end
}
