#let reductions = dict(max="f32", sum="f32")
#include logits.wgsl

@group(0) @binding(1) var<storage, read_write> shares: array<Cell>;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let row = id.y * grid.x + id.x;
    if row >= arrayLength(&logits) / CELLS {
        return;
    }
    join_workgroup(thread);
    var top = Cell(LOWEST);
    var sum = Cell();
    #if held
    #for k in range(held)
    let logit${k} = load(row, thread + ${k}u * THREADS);
    top = max(top, logit${k});
    #end
    #else
    for (var cell = thread; cell < CELLS; cell += THREADS) {
        top = max(top, load(row, cell));
    }
    #end
    let peak = workgroup_max(thread, highest(top));
    // The floor keeps a cell past the end from overflowing on its way to zero.
    #if held
    #for k in range(held)
    let power${k} = exp(max(logit${k} - peak, Cell(-1e4)));
    sum += power${k};
    #end
    #else
    for (var cell = thread; cell < CELLS; cell += THREADS) {
        sum += exp(load(row, cell) - peak);
    }
    #end
    let scale = 1.0 / workgroup_sum(thread, ${"dot(sum, vec4f(1.0))" if lanes > 1 else "sum"});
    #if held
    #for k in range(held)
    if thread + ${k}u * THREADS < CELLS { shares[row * CELLS + thread + ${k}u * THREADS] = power${k} * scale; }
    #end
    #else
    for (var cell = thread; cell < CELLS; cell += THREADS) {
        shares[row * CELLS + cell] = exp(load(row, cell) - peak) * scale;
    }
    #end
}
