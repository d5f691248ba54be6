#let reductions = dict(max="f32", min="u32")
#include logits.wgsl

@group(0) @binding(1) var<storage, read_write> winners: array<u32>;

@compute @workgroup_size(${workgroup})
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) index: u32,
) {
    #include find_row.wgsl
    var best = LOWEST;
    var best_cell = 0u;
    for (var cell = thread; cell < CELLS; cell += ${loads}u * THREADS) {
        #for k in range(loads)
        let top${k} = highest(load(row, cell + ${k}u * THREADS));
        #end
        #for k in range(loads)
        best_cell = select(best_cell, cell + ${k}u * THREADS, top${k} > best);
        best = max(best, top${k});
        #end
    }
    let peak = workgroup_max(thread, best);
    let first = workgroup_min(thread, select(CELLS, best_cell, best == peak));
    if thread == 0u && row < row_count() {
        #if lanes > 1
        let lanes = select(vec4u(3u), vec4u(0u, 1u, 2u, 3u), load(row, first) == vec4f(peak));
        winners[row] = 4u * first + min(min(lanes.x, lanes.y), lanes.z);
        #else
        winners[row] = first;
        #end
    }
}
