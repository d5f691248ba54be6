#let across, down = tiling.workgroup
#let threads, depth, stages = across * down, tiling.depth, tiling.stages
#let a_blocks, b_blocks = tiling.each[0] // 4, tiling.each[1] // 4
#let a_width, b_width = tiling.rows // 4, tiling.columns // 4
#let a_steps = depth // a_lanes
#let a_loads, b_loads = a_width * a_steps // threads, b_width * depth // threads
#let vector = lambda lanes: "vec%d<T>" % lanes if lanes > 1 else "T"
#if scalar == "f16"
enable f16;

#end
// A workgroup makes ${tiling.rows}x${tiling.columns} of C, ${depth} terms at a time, and a thread
// ${tiling.each[0]}x${tiling.each[1]} of that in registers.
alias T = ${scalar};
alias V = vec4<T>;

@group(0) @binding(0) var<storage, read> a: array<${vector(a_lanes)}>;
@group(0) @binding(1) var<storage, read> b: array<${vector(b_lanes)}>;
@group(0) @binding(2) var<storage, read_write> c: array<${vector(b_lanes)}>;
@group(0) @binding(3) var<uniform> n: u32;

// A is stored transposed, so that a vec4 is four rows of one term. Its padding keeps the stores
// off one memory bank.
var<workgroup> a_tile: array<array<array<V, ${a_lanes * a_width + max(1, 8 // a_steps)}>, ${a_steps}>, ${stages}>;
var<workgroup> b_tile: array<array<V, ${depth * b_width}>, ${stages}>;

var<private> sums: array<array<V, ${b_blocks}>, ${4 * a_blocks}>;
// The next terms, on their way from device memory while the current ones are multiplied.
var<private> a_next: array<array<${vector(a_lanes)}, 4>, ${a_loads}>;
var<private> b_next: array<V, ${b_loads}>;

// Loads this thread's share of the terms from `first` on. Rows and columns past the edge repeat
// the last one, and feed only sums that nobody stores. Terms before the first count as zero.
fn fetch(thread: u32, corner: vec2u, first: u32, ragged: bool) {
    let a_term = first + thread % ${a_steps}u * ${a_lanes}u;
    let a_outside = ragged && a_term >= n;
    let a_at = select(a_term, 0u, a_outside) / ${a_lanes}u;
    let row = corner.y + thread / ${a_steps}u * 4u;
    #for load in range(a_loads)
    #for i in range(4)
    a_next[${load}][${i}] = a[min(row + ${4 * load * threads // a_steps + i}u, n - 1u) * (n / ${a_lanes}u) + a_at];
    #end
    #end
    let column = corner.x + thread % ${b_width}u * ${b_lanes}u;
    #for load in range(b_loads)
    {
        let term = first + thread / ${b_width}u + ${load * threads // b_width}u;
        let outside = ragged && term >= n;
        let line = select(term, 0u, outside) * (n / ${b_lanes}u);
        #if b_lanes == 4
        let loaded = b[line + min(column, n - 1u) / 4u];
        #else
        let at = line + min(column + ${b_width}u * vec4u(0u, 1u, 2u, 3u), vec4u(n - 1u));
        let loaded = V(b[at.x], b[at.y], b[at.z], b[at.w]);
        #end
        b_next[${load}] = select(loaded, V(), outside);
    }
    #end
}

fn stage(thread: u32, buffer: u32) {
    #for load in range(a_loads)
    #for lane in range(a_lanes)
    #let parts = ", ".join("a_next[%d][%d]%s" % (load, i, "." + "xyzw"[lane] if a_lanes > 1 else "") for i in range(4))
    a_tile[buffer][thread % ${a_steps}u][thread / ${a_steps}u + ${lane * a_width + load * threads // a_steps}u] = V(${parts});
    #end
    #end
    #for load in range(b_loads)
    b_tile[buffer][thread + ${load * threads}u] = b_next[${load}];
    #end
}

// Adds one term to each of this thread's sums: an outer product.
fn multiply(own: vec2u, buffer: u32, term: u32) {
    #for i in range(a_blocks)
    let a${i} = a_tile[buffer][term / ${a_lanes}u][term % ${a_lanes}u * ${a_width}u + ${i * down}u + own.y];
    #end
    #for j in range(b_blocks)
    let b${j} = b_tile[buffer][term * ${b_width}u + ${j * across}u + own.x];
    #end
    #if tiling.order == 0
    #for i in range(4 * a_blocks)
    #for j in range(b_blocks)
    sums[${i}][${j}] = fma(V(a${i // 4}.${"xyzw"[i % 4]}), b${j}, sums[${i}][${j}]);
    #end
    #end
    #else
    #for i in range(4 * a_blocks)
    #for j in list(range(4 * b_blocks))[::-1 if i % 2 else 1]
    sums[${i}][${j // 4}][${j % 4}] = fma(a${i // 4}.${"xyzw"[i % 4]}, b${j // 4}[${j % 4}], sums[${i}][${j // 4}][${j % 4}]);
    #end
    #end
    #end
}

fn store(row: u32, block: u32, left: u32, sum: V) {
    #if b_lanes == 4
    let column = left + 4u * block;
    if row < n && column < n { c[(row * n + column) / 4u] = sum; }
    #else
    #for lane in range(4)
    let column${lane} = left + block + ${lane * b_width}u;
    if row < n && column${lane} < n { c[row * n + column${lane}] = sum.${"xyzw"[lane]}; }
    #end
    #end
}

@compute @workgroup_size(${across}, ${down})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    // The mask changes nothing, but shows the compiler that the bounds checks cannot fail.
    let thread = index & ${threads - 1}u;
    #if tiling.zorder
    // Threads are laid out in 2x2 quads within 8x4 patches, so that neighbours share their reads.
    let patch_index = thread >> 5u;
    let own = vec2u(
        (thread & 1u) | ((thread >> 1u) & 6u) | ((patch_index & ${across // 8 - 1}u) << 3u),
        ((thread >> 1u) & 1u) | ((thread >> 3u) & 2u) | ((patch_index >> ${(across // 8).bit_length() - 1}u) << 2u),
    );
    #else
    let own = vec2u(thread % ${across}u, thread / ${across}u);
    #end
    let corner = group.xy * vec2u(${tiling.columns}u, ${tiling.rows}u);

    // The step that is short of terms comes first, so that the loop has no edge to test.
    var next = (n - 1u) % ${depth}u + 1u;
    fetch(thread, corner, next - ${depth}u, true);
    var buffer = 0u;
    loop {
        stage(thread, buffer);
        workgroupBarrier();
        #if tiling.guard
        if next < n {
            fetch(thread, corner, next, false);
        }
        #else
        fetch(thread, corner, min(next, n - ${depth}u), false);
        #end
        #for term in range(depth)
        multiply(own, buffer, ${term}u);
        #end
        if next >= n {
            break;
        }
        next += ${depth}u;
        #if stages == 2
        buffer ^= 1u;
        #else
        workgroupBarrier();
        #end
    }

    let row = corner.y + 4u * own.y;
    #for i in range(4 * a_blocks)
    #for j in range(b_blocks)
    store(row + ${i // 4 * 4 * down + i % 4}u, own.x + ${j * across}u, corner.x, sums[${i}][${j}]);
    #end
    #end
}
