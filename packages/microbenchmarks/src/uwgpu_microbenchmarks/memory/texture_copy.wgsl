#if packed
@group(0) @binding(0) var<storage, read> source: array<u32>;
#else
@group(0) @binding(0) var source: texture_2d<u32>;
#end
@group(0) @binding(1) var copy: texture_storage_2d<rgba8uint, write>;

fn load(x: u32, y: u32, side: u32) -> vec4u {
    let row = min(y, side - 1u);
    #if packed
    return (vec4u(source[row * side + x]) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u);
    #else
    return textureLoad(source, vec2u(x, row), 0);
    #end
}

// A thread copies ${rows} texels of a column, and loads them all before it stores the first.
@compute @workgroup_size(${workgroup[0]}, ${workgroup[1]})
fn main(@builtin(global_invocation_id) id: vec3u) {
    let side = textureDimensions(copy).x;
    let y = id.y * ${rows}u;
    if id.x >= side {
        return;
    }
    #for k in range(rows)
    let texel${k} = load(id.x, y + ${k}u, side);
    #end
    #for k in range(rows)
    if y + ${k}u < side { textureStore(copy, vec2u(id.x, y + ${k}u), texel${k}); }
    #end
}
