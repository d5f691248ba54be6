enable subgroups;

// A thread's seat says which subgroup it was in, and in which lane. The check assumes neither.
struct Report { sum: u32, seat: u32 }

@group(0) @binding(0) var<storage, read_write> reports: array<Report>;
@group(0) @binding(1) var<uniform> trips: u32;

#include ../place.wgsl

${scramble}

@compute @workgroup_size(${workgroup})
fn main(place: Place, @builtin(subgroup_invocation_id) lane: u32) {
    let id = group_index(place) * ${workgroup}u + place.thread;
    var value = scramble(id, ${keys[0]}u);
    let change = scramble(id, ${keys[1]}u);
    var sum = 0u;
    for (var trip = 0u; trip < trips; trip++) {
        #for _ in range(calls)
        sum += ${call}; value += change;
        #end
    }
    let leader = subgroupMin(place.thread);
    if id < arrayLength(&reports) {
        reports[id] = Report(sum, 256u * leader + lane);
    }
}
