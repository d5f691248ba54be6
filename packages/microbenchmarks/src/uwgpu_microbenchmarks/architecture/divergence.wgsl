struct Plan { paths: u32, trips: u32, key: u32 }

@group(0) @binding(0) var<storage, read_write> values: array<u32>;
@group(0) @binding(1) var<uniform> plan: Plan;

#include ../place.wgsl

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let id = group_index(place) * ${workgroup}u + place.thread;
    let own_path = place.thread % plan.paths;
    var x = id;
    var y = plan.key;
    // The branches are the turns of a loop, as a compiler may merge like cases of a switch.
    // A subgroup skips a branch that none of its threads takes.
    for (var path = 0u; path < plan.paths; path++) {
        if path == own_path {
            y += path;
            for (var trip = 0u; trip < plan.trips; trip++) {
                #for _ in range(rounds)
                x += y * y; y += x * x;
                #end
            }
        }
    }
    if id < arrayLength(&values) {
        values[id] = y;
    }
}
