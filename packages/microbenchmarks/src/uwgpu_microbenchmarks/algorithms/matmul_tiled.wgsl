#let across, down = tiling.workgroup
#let threads, depth = across * down, tiling.depth
#let rows, a_blocks, b_blocks = tiling.each[0], tiling.each[0] // 4, tiling.each[1] // per_block
#let a_steps, b_width = depth // a_lanes, tiling.columns // per_block
#let a_loads, b_loads = tiling.rows // 4 * a_steps // threads, b_width * depth // threads
#if scalar == "f16"
enable f16;

#end
// A workgroup makes a tile of C, a few terms at a time, and each thread a part of that in its
// registers.
#include matmul_blocks.wgsl

alias Terms = ${"vec%d<%s>" % (a_lanes, scalar) if a_lanes > 1 else scalar};
@group(0) @binding(0) var<storage, read> a: array<Terms>;
@group(0) @binding(1) var<storage, read> b: array<${"vec4u" if aligned else scalar}>;
@group(0) @binding(2) var<storage, read_write> c: array<${"vec4u" if aligned else scalar}>;
@group(0) @binding(3) var<uniform> n: u32;

// A is stored transposed, so that a block is four rows of one term; the padding keeps the stores
// off one memory bank. Only the last index of a read varies, so one bounds check serves them all.
struct Transposed {
    terms: array<array<array<Block, ${down}>, ${a_blocks}>, ${a_lanes}>,
    padding: array<Block, ${max(1, 8 // a_steps)}>,
}
var<workgroup> a_tile: array<Transposed, ${a_steps}>;
var<workgroup> b_tile: array<array<array<Block, ${across}>, ${b_blocks}>, ${depth}>;

var<private> sums: array<array<Block, ${b_blocks}>, ${rows}>;
// The next terms, on their way from device memory while the current ones are multiplied.
var<private> a_next: array<array<Terms, 4>, ${a_loads}>;
var<private> b_next: array<Block, ${b_loads}>;

// Rows and columns past the edge repeat the last one, and feed only sums that nobody stores.
fn load_a(row: u32, term: u32) -> Terms {
    return a[min(row, n - 1u) * (n / ${a_lanes}u) + term / ${a_lanes}u];
}

// Where n keeps rows from being aligned, a block's columns lie apart, so that loads coalesce.
fn load_b(term: u32, left: u32, block: u32) -> Block {
    #if aligned
    let width = n / ${per_block}u;
    return unpacked(b[term * width + min(left / ${per_block}u + block, width - 1u)]);
    #else
    return block_of(array<${scalar}, ${per_block}>(
        #for lane in range(per_block)
        b[term * n + min(left + block + ${lane * b_width}u, n - 1u)],
        #end
    ));
    #end
}

fn store_c(row: u32, left: u32, block: u32, sum: Block) {
    #if aligned
    let column = left + ${per_block}u * block;
    if row < n && column < n { c[(row * n + column) / ${per_block}u] = packed(sum); }
    #else
    let column = left + block;
    #for lane in range(per_block)
    if row < n && column + ${lane * b_width}u < n { c[row * n + column + ${lane * b_width}u] = sum.${lanes[lane]}; }
    #end
    #end
}

// Loads this thread's share of the terms from `first` on. Those before term 0 count as zero.
fn fetch(thread: u32, corner: vec2u, first: u32, ragged: bool) {
    let a_term = first + thread % ${a_steps}u * ${a_lanes}u;
    let outside = ragged && a_term >= n;
    let row = corner.y + thread / ${a_steps}u * 4u;
    #for load in range(a_loads)
    #for i in range(4)
    a_next[${load}][${i}] = select(load_a(row + ${4 * load * threads // a_steps + i}u, select(a_term, 0u, outside)), Terms(), outside);
    #end
    #end
    #for load in range(b_loads)
    {
        let term = first + thread / ${b_width}u + ${load * threads // b_width}u;
        b_next[${load}] = load_b(select(term, 0u, ragged && term >= n), corner.x, thread % ${b_width}u);
    }
    #end
}

fn stage(thread: u32) {
    #for load in range(a_loads)
    {
        let block = thread / ${a_steps}u + ${load * threads // a_steps}u;
        let next = a_next[${load}];
        #for lane in range(a_lanes)
        #let parts = ", ".join("next[%d]" % i + ("." + "xyzw"[lane]) * (a_lanes > 1) for i in range(4))
        a_tile[thread % ${a_steps}u].terms[${lane}][block / ${down}u][block % ${down}u] = factors(vec4(${parts}));
        #end
    }
    #end
    let block = thread % ${b_width}u;
    #for load in range(b_loads)
    b_tile[thread / ${b_width}u + ${load * threads // b_width}u][block / ${across}u][block % ${across}u] = b_next[${load}];
    #end
}

// Adds one term to each of this thread's sums: an outer product. Wide rows go back and forth, so
// that each begins with the operand that the last one ended on.
fn multiply(own: vec2u, term: u32) {
    #for i in range(a_blocks)
    let a${i} = a_tile[term / ${a_lanes}u].terms[term % ${a_lanes}u][${i}][own.y];
    #end
    #for j in range(b_blocks)
    let b${j} = b_tile[term][${j}][own.x];
    #end
    #for i in range(rows)
    #for j in range(b_blocks)[::-1 if i % 2 and b_blocks > 2 else 1]
    #for line in multiply_add("a%d.%s" % (i // 4, "xyzw"[i % 4]), "b%d" % j, "sums[%d][%d]" % (i, j))
    ${line}
    #end
    #end
    #end
}

@compute @workgroup_size(${across}, ${down})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    // The mask changes nothing, but shows the compiler the range.
    let thread = index & ${threads - 1}u;
    // Threads lie in 2x2 quads within 8x4 areas, so that neighbours share their reads.
    let area = thread / 32u;
    let own = vec2u(
        (thread & 1u) | ((thread >> 1u) & 6u) | ((area % ${across // 8}u) << 3u),
        ((thread >> 1u) & 1u) | ((thread >> 3u) & 2u) | ((area / ${across // 8}u) << 2u),
    );
    let corner = group.xy * vec2u(${tiling.columns}u, ${tiling.rows}u);

    // The step that is short of terms comes first, so that the loop has no edge to test.
    var next = (n - 1u) % ${depth}u + 1u;
    fetch(thread, corner, next - ${depth}u, true);
    loop {
        stage(thread);
        workgroupBarrier();
        // The branch also keeps the compiler from moving these loads down to their use.
        if next < n {
            fetch(thread, corner, next, false);
        }
        #if unrolled
        #for term in range(depth)
        multiply(own, ${term}u);
        #end
        #else
        for (var pair = 0u; pair < ${depth // 2}u; pair++) {
            multiply(own, 2u * pair);
            multiply(own, 2u * pair + 1u);
        }
        #end
        if next >= n {
            break;
        }
        next += ${depth}u;
        workgroupBarrier();
    }

    let row = corner.y + 4u * own.y;
    #for i in range(rows)
    #for j in range(b_blocks)
    store_c(row + ${i // 4 * 4 * down + i % 4}u, corner.x, own.x + ${j * across}u, sums[${i}][${j}]);
    #end
    #end
}
