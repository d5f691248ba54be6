#let reductions = dict(max="f32", sum="f32")
#include logits.wgsl

@group(0) @binding(1) var<storage, read_write> shares: array<Cell>;

// The floor keeps a cell past the end from overflowing on its way to zero.
fn power(logit: Cell, peak: f32) -> Cell {
    return exp(max(logit - peak, Cell(-1e4)));
}

fn total(cell: Cell) -> f32 {
    return ${"cell.x + cell.y + cell.z + cell.w" if lanes > 1 else "cell"};
}

fn store(row: u32, cell: u32, share: Cell) {
    if cell < CELLS && row < row_count() { shares[row * CELLS + cell] = share; }
}

@compute @workgroup_size(${workgroup})
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) index: u32,
) {
    #include find_row.wgsl
    #if held
    var top = Cell(LOWEST);
    #for k in range(held)
    let logit${k} = load(row, thread + ${k}u * THREADS);
    top = max(top, logit${k});
    #end
    let peak = workgroup_max(thread, highest(top));
    var sum = Cell();
    #for k in range(held)
    let power${k} = power(logit${k}, peak);
    sum += power${k};
    #end
    let scale = 1.0 / workgroup_sum(thread, total(sum));
    #for k in range(held)
    store(row, thread + ${k}u * THREADS, power${k} * scale);
    #end
    #else
    // One pass finds the maximum and the sum together: the sum is rescaled as the maximum rises.
    var top = LOWEST;
    var sum = Cell();
    for (var cell = thread; cell < CELLS; cell += ${loads}u * THREADS) {
        let earlier = top;
        #for k in range(loads)
        let logit${k} = load(row, cell + ${k}u * THREADS);
        top = max(top, highest(logit${k}));
        #end
        sum *= power(Cell(earlier), top);
        #for k in range(loads)
        sum += power(logit${k}, top);
        #end
    }
    let peak = workgroup_max(thread, top);
    let scale = 1.0 / workgroup_sum(thread, total(sum * power(Cell(top), peak)));
    for (var cell = thread; cell < CELLS; cell += ${loads}u * THREADS) {
        #for k in range(loads)
        let logit${k} = load(row, cell + ${k}u * THREADS);
        #end
        #for k in range(loads)
        store(row, cell + ${k}u * THREADS, power(logit${k}, peak) * scale);
        #end
    }
    #end
}
