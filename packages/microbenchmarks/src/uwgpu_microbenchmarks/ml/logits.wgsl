#if subgroups and team == workgroup
enable subgroups;

#end
alias Cell = ${"vec4f" if lanes > 1 else "f32"};
const CELLS = ${cells}u; // in a row
const THREADS = ${team}u; // on a row
const LOWEST = -3e38f;

@group(0) @binding(0) var<storage, read> logits: array<Cell>;

#if team == workgroup
#include ../collectives.wgsl
#else
var<private> team_start: u32;

#include teams.wgsl
#end

fn row_count() -> u32 {
    return arrayLength(&logits) / CELLS;
}

// Past the row's end, a value that neither wins nor weighs anything.
fn load(row: u32, cell: u32) -> Cell {
    return select(Cell(LOWEST), logits[${"row" if team == workgroup else "min(row, row_count() - 1u)"} * CELLS + min(cell, CELLS - 1u)], cell < CELLS);
}

fn highest(cell: Cell) -> f32 {
    return ${"max(max(cell.x, cell.y), max(cell.z, cell.w))" if lanes > 1 else "cell"};
}
