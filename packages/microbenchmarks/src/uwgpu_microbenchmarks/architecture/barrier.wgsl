@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> values: array<u32>;
@group(0) @binding(2) var<uniform> trips: u32;

// Two buffers take turns, so that one barrier a round is enough.
var<workgroup> even: array<u32, ${workgroup}>;
var<workgroup> odd: array<u32, ${workgroup}>;

@compute @workgroup_size(${workgroup})
fn main(@builtin(local_invocation_index) thread: u32) {
    // Half a workgroup away, and so in another subgroup wherever there is one.
    let partner = (thread + ${shift}u) % ${workgroup}u;
    var value = source[thread];
    for (var trip = 0u; trip < trips; trip++) {
        #for slots in ["even", "odd"] * (exchanges // 2)
        ${slots}[thread] = value + 1u;
        workgroupBarrier();
        value = ${slots}[partner];
        #end
    }
    values[thread] = value;
}
