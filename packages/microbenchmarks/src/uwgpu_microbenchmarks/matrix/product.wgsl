#let threads, part = 4 * subgroup_size, side // 2
#let lefts, rights = part // shape.m, part // shape.n
#let cells, slice_cells = row_bytes // cell_bytes, shape.k * size // cell_bytes
#let slices, pitch = cells // slice_cells, cells + 1
#let loads, weight_loads = -(-side * cells // threads), -(-side // threads)
#include units.wgsl

// C = A × Bᵀ. A workgroup makes a square tile of C, and each of four subgroups a quarter of that in
// its registers. Rows of A and B move in cells, a few slices at a time. A slice is one matrix deep.
alias Cell = vec${cell_bytes // 4}u;
const SIDE = ${side}u;
const PART = ${part}u;
const CELLS = ${cells}u; // of a row, in one step
const PITCH = ${pitch}u; // It is odd, which keeps rows off one memory bank.

@group(0) @binding(0) var<storage, read> a: array<Cell>;
@group(0) @binding(1) var<storage, read> b: array<Cell>;
@group(0) @binding(2) var<storage, read_write> c: array<Cell>;
// The cells in a row of A, and in a row of C.
@group(0) @binding(3) var<uniform> row_cells: vec2u;

// The two halves of A's rows, then of B's. Each is an array of its own, so that every matrix lies
// at a constant offset, and its bounds check costs nothing.
var<workgroup> halves: array<array<Cell, PART * PITCH>, 4>;

// The next terms, on their way from device memory while the current ones are multiplied.
var<private> a_next: array<Cell, ${loads}>;
#if quantised
var<private> b_next: array<Cell, ${weight_loads}>;
var<private> scale_next: array<f16, ${weight_loads}>;
@group(0) @binding(4) var<storage, read> scales: array<f16>;

// Eight weights. In an f16 of 1024 the low bits count ones, so a mask makes two weights at once.
fn decode(word: u32, scale: f16) -> Cell {
    var pairs: Cell;
    #for pair in range(4)
    pairs[${pair}] = bitcast<u32>((bitcast<vec2h>(((word >> ${4 * pair}u) & 0x000F000Fu) | 0x64006400u) - 1032.0h) * scale);
    #end
    return pairs;
}
#else
var<private> b_next: array<Cell, ${loads}>;
#end

// The row that a thread's load is from. Rows that are stored together lie four apart, and so in
// different banks.
fn row_of(thread: u32, load: u32) -> u32 {
    var row = thread / CELLS;
    #if threads // cells % 8 == 0
    row = row / 8u * 8u + row / 2u % 4u + row % 2u * 4u;
    #end
    return (row + load * (${threads}u / CELLS)) % SIDE;
}

fn fetch(thread: u32, corner: vec2u, first: u32) {
    #for load in range(loads)
    a_next[${load}] = a[(corner.y + row_of(thread, ${load}u)) * row_cells.x + first + thread % CELLS];
    #end
    #if quantised
    #for load in range(weight_loads)
    {
        let at = (corner.x + (thread + ${load * threads}u) % SIDE) * (row_cells.x / CELLS) + first / CELLS;
        b_next[${load}] = b[at];
        scale_next[${load}] = scales[at];
    }
    #end
    #else
    #for load in range(loads)
    b_next[${load}] = b[(corner.x + row_of(thread, ${load}u)) * row_cells.x + first + thread % CELLS];
    #end
    #end
}

// Rows from SIDE on are those of B.
fn put(row: u32, cell: u32, value: Cell) {
    halves[row / PART][row % PART * PITCH + cell] = value;
}

fn stash(thread: u32) {
    #for load in range(loads)
    put(row_of(thread, ${load}u), thread % CELLS, a_next[${load}]);
    #end
    #if quantised
    #for load in range(weight_loads)
    #for word in range(4)
    put(SIDE + (thread + ${load * threads}u) % SIDE, ${word}u, decode(b_next[${load}][${word}], scale_next[${load}]));
    #end
    #end
    #else
    #for load in range(loads)
    put(SIDE + row_of(thread, ${load}u), thread % CELLS, b_next[${load}]);
    #end
    #end
}

// Tiles go out in bands, column by column, so that those in flight share their rows in the cache.
fn corner_of(group: vec2u, grid: vec2u) -> vec2u {
    let top = group.y / ${band}u * ${band}u;
    let height = min(${band}u, grid.y - top);
    let number = (group.y - top) * grid.x + group.x;
    return vec2u(number / height, top + number % height) * SIDE;
}

@compute @workgroup_size(${threads})
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) index: u32,
    @builtin(subgroup_id) subgroup: u32,
) {
    // The remainders show the compiler the ranges. A device that forms smaller subgroups than it
    // may has several of them make the same quarter.
    let thread = index % ${threads}u;
    let quarter = subgroup % 4u;
    let corner = corner_of(group.xy, grid.xy);
    #for at in range(lefts * rights)
    var sum${at} = Sums();
    #end

    fetch(thread, corner, 0u);
    stash(thread);
    fetch(thread, corner, min(CELLS, row_cells.x - CELLS));
    for (var first = 0u; first < row_cells.x; first += CELLS) {
        workgroupBarrier();
        #for s in range(slices)
        #for i in range(lefts)
        let left${s}_${i} = subgroupMatrixLoad<Left, row_major>(&halves[quarter / 2u], ${i * shape.m * pitch + s * slice_cells}u, PITCH);
        #end
        #for j in range(rights)
        let right${s}_${j} = subgroupMatrixLoad<Right, col_major>(&halves[2u + quarter % 2u], ${j * shape.n * pitch + s * slice_cells}u, PITCH);
        #end
        #if s == slices - 1
        // The last slice is in registers, and is multiplied while the next step's terms arrive.
        workgroupBarrier();
        stash(thread);
        // The branch also keeps the compiler from moving these loads down to their use.
        if first + 2u * CELLS < row_cells.x {
            fetch(thread, corner, first + 2u * CELLS);
        }
        #end
        #for i in range(lefts)
        #for j in range(rights)[::-1 if i % 2 else 1]
        sum${i * rights + j} = subgroupMatrixMultiplyAccumulate(left${s}_${i}, right${s}_${j}, sum${i * rights + j});
        #end
        #end
        #end
    }

    // A matrix goes to device memory a word at a time. Through workgroup memory, whole cells do.
    #let piece = min(32, part)
    #let piece_cells, matrix_cells = 4 * piece // cell_bytes, 4 * shape.n // cell_bytes
    #let piece_pitch = piece_cells + 16 // cell_bytes
    let stored = thread / ${subgroup_size}u;
    let start = (corner.y + stored / 2u * PART) * row_cells.y + (corner.x + stored % 2u * PART) / ${cell_bytes // 4}u;
    #for i in range(lefts)
    #for p in range(part // piece)
    workgroupBarrier();
    #for j in range(piece // shape.n)
    subgroupMatrixStore<row_major>(&halves[quarter], ${j * matrix_cells}u, sum${i * rights + p * piece // shape.n + j}, ${piece_pitch}u);
    #end
    workgroupBarrier();
    #for turn in range(0, shape.m * piece_cells, subgroup_size)
    {
        let at = (thread % ${subgroup_size}u + ${turn}u) % ${shape.m * piece_cells}u;
        let cell = halves[stored][at / ${piece_cells}u * ${piece_pitch}u + at % ${piece_cells}u];
        c[start + (${i * shape.m}u + at / ${piece_cells}u) * row_cells.y + ${p * piece_cells}u + at % ${piece_cells}u] = cell;
    }
    #end
    #end
    #end
}
