// Untimed: touches every node in the ring's order, from the cursor round to the cursor. The order
// is computed, not followed, so many loads are in flight at once.
struct Ring { nodes: u32, period: u32 }

@group(0) @binding(0) var<storage, read> links: array<u32>;
@group(0) @binding(1) var<storage, read_write> cursors: array<u32>;
@group(0) @binding(2) var<storage, read_write> sink: array<u32>;
@group(0) @binding(3) var<uniform> ring: Ring;

// Reads the node that a state of the generator stands for. A state past the end reads the last.
fn touch(state: u32) -> u32 {
    return links[min(state & (ring.period - 1u), ring.nodes - 1u) * ${node_words}u];
}

// The state after as many steps as the workgroup has threads.
fn leap(state: u32) -> u32 {
    return state * ${leap[0]}u + ${leap[1]}u;
}

@compute @workgroup_size(${workgroup})
fn main(@builtin(local_invocation_index) thread: u32) {
    var state = cursors[0] / ${node_words}u;
    for (var ahead = 0u; ahead <= thread; ahead++) {
        state = state * ${step[0]}u + ${step[1]}u;
    }
    var sum = 0u;
    for (var done = 0u; done < ring.period; done += ${workgroup * loads}u) {
        #for _ in range(loads)
        sum += touch(state); state = leap(state);
        #end
        // No thread runs ahead, or the lap would end somewhere other than at the cursor.
        workgroupBarrier();
    }
    sink[thread] = sum;
}
