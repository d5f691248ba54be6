@group(0) @binding(0) var<storage, read_write> sink: array<u32>;
@group(0) @binding(1) var<uniform> trips: u32;

// One dependent chain in one small workgroup: its time is a count of clock cycles, and it keeps
// the device busy while drawing next to no power.
@compute @workgroup_size(32)
fn pulse(@builtin(local_invocation_index) thread: u32) {
    var x = thread + trips;
    for (var trip = 0u; trip < trips; trip++) {
        #for _ in range(16)
        x = x * x + trips;
        #end
    }
    sink[thread] = x;
}
