@group(0) @binding(0) var<storage, read_write> counters: array<u32>;

@compute @workgroup_size(${workgroup})
fn main(@builtin(local_invocation_index) thread: u32) {
    counters[thread] += 1u;
}
