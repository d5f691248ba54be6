@group(0) @binding(0) var<storage, read> image: array<f32>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;
@group(0) @binding(2) var<uniform> n: i32;

// Beyond an edge, the edge repeats.
fn pixel(at: vec2i) -> f32 {
    let inside = clamp(at, vec2i(), vec2i(n - 1));
    return image[inside.y * n + inside.x];
}

#let threads, span = side * side // run, side + 2 * radius
#if tile != "direct"
// The tile and its halo. With an odd pitch, the threads of neighbouring rows meet different banks.
const PITCH = ${span + (tile == "padded")};
var<workgroup> shared_tile: array<f32, ${span} * PITCH>;

#end
@compute @workgroup_size(${side // run}, ${side})
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(local_invocation_id) local: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let corner = vec2i(id.xy) * ${side};
    let own = vec2i(local.xy) * vec2i(${run}, 1);
    #if tile != "direct"
    #for first in range(0, span * span, threads)
    if thread + ${first}u < ${span * span}u {
        let at = vec2i((vec2u(thread + ${first}u) / vec2u(1u, ${span}u)) % ${span}u);
        shared_tile[at.y * PITCH + at.x] = pixel(corner + at - ${radius});
    }
    #end
    workgroupBarrier();
    #end
    // The sums of the columns that this thread's windows cover.
    #for x in range(run + 2 * radius)
    var column${x} = 0.0;
    #for y in range(2 * radius + 1)
    #if tile == "direct"
    column${x} += pixel(corner + own + vec2i(${x - radius}, ${y - radius}));
    #else
    column${x} += shared_tile[(own.y + ${y}) * PITCH + own.x + ${x}];
    #end
    #end
    #end
    let at = corner + own;
    #for k in range(run)
    if at.y < n && at.x + ${k} < n {
        sums[at.y * n + at.x + ${k}] = ${" + ".join("column%d" % (k + x) for x in range(2 * radius + 1))};
    }
    #end
}
