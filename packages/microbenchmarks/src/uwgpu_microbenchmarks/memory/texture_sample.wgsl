@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;
#if variant == "hardware"
@group(0) @binding(2) var linear: sampler;
#end

// The colour at a position in texels, where whole numbers are texel centres.
fn bilinear(at: vec2f, side: u32) -> vec4f {
    #if variant == "hardware"
    return textureSampleLevel(image, linear, (at + 0.5) / f32(side), 0.0);
    #else
    let low = min(vec2u(at), vec2u(side - 1u));
    let high = min(low + 1u, vec2u(side - 1u));
    let part = fract(at);
    let top = mix(textureLoad(image, low, 0), textureLoad(image, vec2u(high.x, low.y), 0), part.x);
    let end = mix(textureLoad(image, vec2u(low.x, high.y), 0), textureLoad(image, high, 0), part.x);
    return mix(top, end, part.y);
    #end
}

@compute @workgroup_size(${workgroup[0]}, ${workgroup[1]})
fn main(@builtin(global_invocation_id) id: vec3u) {
    let side = textureDimensions(image).x;
    if any(id.xy >= vec2u(side)) {
        return;
    }
    var sum = vec4f();
    #for x, y in taps
    sum += bilinear(vec2f(id.xy) + vec2f(${x}, ${y}), side);
    #end
    sums[id.y * side + id.x] = sum.r + sum.g + sum.b + sum.a;
}
