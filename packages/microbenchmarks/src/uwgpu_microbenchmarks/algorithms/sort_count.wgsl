// Counts each digit in each tile.
#include sort_digits.wgsl

@group(0) @binding(1) var<storage, read> keys: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> counts: array<u32>; // by digit, and then by tile

var<workgroup> tally: array<atomic<u32>, DIGITS>;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let tile = id.y * grid.x + id.x;
    if tile >= this_pass.tiles {
        return;
    }
    let first = tile * (TILE / 4u) + thread;
    #for k in range(held // 4)
    let four${k} = keys[min(first + ${k}u * THREADS, arrayLength(&keys) - 1u)];
    #end
    #for j in range(256 // workgroup)
    atomicStore(&tally[thread + ${j}u * THREADS], 0u);
    #end
    workgroupBarrier();
    #for k in range(held // 4)
    #for lane in range(4)
    if 4u * first + ${4 * k * workgroup + lane}u < this_pass.n { atomicAdd(&tally[digit(four${k}[${lane}])], 1u); }
    #end
    #end
    workgroupBarrier();
    #for j in range(256 // workgroup)
    counts[(thread + ${j}u * THREADS) * this_pass.tiles + tile] = atomicLoad(&tally[thread + ${j}u * THREADS]);
    #end
}
