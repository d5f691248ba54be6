struct Plan { trips: u32, run: u32, a: u32, b: u32 }
@group(0) @binding(0) var<storage, read_write> values: array<u32>;
@group(0) @binding(1) var<uniform> plan: Plan;

#include ../place.wgsl

${scramble}

// The two arms. They differ in form, so that no compiler can merge them into one, and as
// `a` is odd, no step loses a bit of what came before.
fn first_arm(start: u32) -> u32 {
    var x = start;
    ${" ".join(["x = (x ^ plan.b) * plan.a + plan.b;"] * work)}
    return x;
}

fn second_arm(start: u32) -> u32 {
    var x = start;
    ${" ".join(["x = (x * plan.a + plan.a) ^ plan.a;"] * work)}
    return x;
}

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let id = group_index(place) * ${workgroup}u + place.thread;
    var x = id;
    for (var trip = 0u; trip < plan.trips; trip++) {
        // A run of neighbouring threads draws the same conditions, one from each bit.
        let conditions = scramble(id / plan.run, trip);
        #for bit in range(choices)
        #if technique == "select"
        x = select(second_arm(x), first_arm(x), (conditions & ${1 << bit}u) != 0u);
        #else
        if (conditions & ${1 << bit}u) != 0u { x = first_arm(x); } else { x = second_arm(x); }
        #end
        #end
    }
    if id < arrayLength(&values) {
        values[id] = x;
    }
}
