// Moves a band of a texture's rows to or from a buffer, a word for each texel.
struct Band { first_row: u32, rows: u32, pitch: u32 }
@group(0) @binding(0) var<uniform> band: Band;
@group(0) @binding(1) var<storage, read_write> words: array<u32>;
#if to_texture
@group(0) @binding(2) var image: texture_storage_2d<${format}, write>;
#else
@group(0) @binding(2) var image: texture_2d<${"f32" if format.endswith("unorm") else "u32"}>;
#end

const SHIFTS = vec4u(0u, 8u, 16u, 24u);

@compute @workgroup_size(32, 8)
fn move_rows(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= textureDimensions(image).x || id.y >= band.rows {
        return;
    }
    let at = vec2u(id.x, band.first_row + id.y);
    #if to_texture
    let word = words[id.y * band.pitch + id.x];
    textureStore(image, at, ${texel_of_word});
    #else
    let texel = textureLoad(image, at, 0);
    words[id.y * band.pitch + id.x] = ${word_of_texel};
    #end
}
