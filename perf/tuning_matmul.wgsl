#let threads, height, width = across * down, down * rows, across * columns
#let row_blocks, column_blocks, steps = rows // vector, columns // vector, depth // vector
#let a_count, b_count = height // vector * steps, depth * width // vector
#let a_loads, b_loads = -(-a_count // threads), -(-b_count // threads)
#let lanes = ["." + lane for lane in "xyzw"[:vector]] if vector > 1 else [""]
// C = A × B for square matrices whose side is a multiple of the tile. A workgroup passes tiles of
// A and B through workgroup memory, and each thread keeps a block of C in its registers.
alias Block = ${"vec%df" % vector if vector > 1 else "f32"};
const PITCH = ${n // vector}u;

@group(0) @binding(0) var<storage, read> a: array<Block>;
@group(0) @binding(1) var<storage, read> b: array<Block>;
@group(0) @binding(2) var<storage, read_write> c: array<Block>;

// A is stored transposed. The padding keeps its stores off one memory bank.
var<workgroup> a_tile: array<array<Block, ${height // vector + 1}>, ${depth}>;
var<workgroup> b_tile: array<array<Block, ${width // vector}>, ${depth}>;

var<private> sums: array<array<Block, ${column_blocks}>, ${rows}>;
var<private> a_next: array<array<Block, ${vector}>, ${a_loads}>;
var<private> b_next: array<Block, ${b_loads}>;

// Loads this thread's share of the terms from `first` on. Spare threads repeat others' loads.
fn fetch(thread: u32, corner: vec2u, first: u32) {
    #for load in range(a_loads)
    {
        let at = (thread + ${load * threads}u) % ${a_count}u;
        let start = (corner.y + at / ${steps}u * ${vector}u) * PITCH + first / ${vector}u + at % ${steps}u;
        #for i in range(vector)
        a_next[${load}][${i}] = a[start + ${i}u * PITCH];
        #end
    }
    #end
    #for load in range(b_loads)
    {
        let at = (thread + ${load * threads}u) % ${b_count}u;
        b_next[${load}] = b[(first + at / ${width // vector}u) * PITCH + corner.x + at % ${width // vector}u];
    }
    #end
}

fn stage(thread: u32) {
    #for load in range(a_loads)
    if thread + ${load * threads}u < ${a_count}u {
        let at = thread + ${load * threads}u;
        #for k, lane in enumerate(lanes)
        #let parts = ", ".join("a_next[%d][%d]%s" % (load, i, lane) for i in range(vector))
        a_tile[at % ${steps}u * ${vector}u + ${k}u][at / ${steps}u] = Block(${parts});
        #end
    }
    #end
    #for load in range(b_loads)
    if thread + ${load * threads}u < ${b_count}u {
        let at = thread + ${load * threads}u;
        b_tile[at / ${width // vector}u][at % ${width // vector}u] = b_next[${load}];
    }
    #end
}

fn multiply(own: vec2u, term: u32) {
    #for j in range(column_blocks)
    let b${j} = b_tile[term][own.x + ${j * across}u];
    #end
    #for i in range(row_blocks)
    let a${i} = a_tile[term][own.y + ${i * down}u];
    #for k, lane in enumerate(lanes)
    #for j in range(column_blocks)
    sums[${i * vector + k}][${j}] += a${i}${lane} * b${j};
    #end
    #end
    #end
}

@compute @workgroup_size(${across}, ${down})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    // The mask changes nothing, but shows the compiler the range.
    let thread = index & ${threads - 1}u;
    let own = vec2u(thread % ${across}u, thread / ${across}u);
    let corner = group.xy * vec2u(${width // vector}u, ${height}u);
    #if prefetch
    fetch(thread, corner, 0u);
    #end
    for (var first = 0u; first < ${n}u; first += ${depth}u) {
        #if not prefetch
        fetch(thread, corner, first);
        #end
        stage(thread);
        workgroupBarrier();
        #if prefetch
        if first + ${depth}u < ${n}u { fetch(thread, corner, first + ${depth}u); }
        #end
        for (var term = 0u; term < ${depth}u; term += ${unroll}u) {
            #for more in range(unroll)
            multiply(own, term + ${more}u);
            #end
        }
        workgroupBarrier();
    }
    let start = (corner.y + own.y * ${vector}u) * PITCH + corner.x + own.x;
    #for i in range(rows)
    #for j in range(column_blocks)
    c[start + ${(i // vector * down * vector + i % vector) * (n // vector) + j * across}u] = sums[${i}][${j}];
    #end
    #end
}
