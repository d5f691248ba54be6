// Turns points (x, y) round the origin in small steps. The orbit neither grows nor shrinks, so
// where a point ends tells how many steps it took.
struct Plan { threads: u32, trips: u32, angle: f32 }

@group(0) @binding(0) var<storage, read> source: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> turned: array<vec4f>;
@group(0) @binding(2) var<uniform> plan: Plan;

#include ../place.wgsl

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let id = group_index(place) * ${workgroup}u + place.thread;
    if id >= plan.threads {
        return;
    }
    let angle = vec4f(plan.angle);
    var x = source[id];
    var y = source[id + plan.threads];
    #let step = "x = fma(y, angle, x); y = fma(x, -angle, y);"
    #if unrolled
    for (var trip = 0u; trip < plan.trips; trip++) {
        #for _ in range(unrolled)
        ${step}
        #end
    }
    #end
    #for _ in range(rest)
    ${step}
    #end
    turned[id] = x;
    turned[id + plan.threads] = y;
}
