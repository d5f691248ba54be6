// The contention arrives at run time, as the addresses of a histogram would.
struct Plan { trips: u32, groups: u32, contention: u32, pitch: u32 }

@group(0) @binding(0) var<storage, read_write> counters: array<atomic<u32>>;
@group(0) @binding(1) var<uniform> plan: Plan;
#if scope == "workgroup"

var<workgroup> tallies: array<atomic<u32>, ${workgroup}>;
#end

#include ../place.wgsl

${scramble}

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let group = group_index(place);
    let slot = place.thread / plan.contention;
    #if scope == "workgroup"
    atomicStore(&tallies[place.thread], 0u);
    workgroupBarrier();
    let counter = &tallies[slot];
    #elif scope == "sharded"
    let counter = &counters[group * plan.pitch + slot];
    #else
    let counter = &counters[slot];
    #end

    var value = scramble(group * ${workgroup}u + place.thread, ${key}u);
    let trips = select(0u, plan.trips, group < plan.groups);
    for (var trip = 0u; trip < trips; trip++) {
        #for _ in range(adds)
        atomicAdd(counter, value); value++;
        #end
    }
    #if scope == "workgroup"

    workgroupBarrier();
    if group < plan.groups && place.thread * plan.contention < ${workgroup}u {
        atomicAdd(&counters[group * plan.pitch + place.thread], atomicLoad(&tallies[place.thread]));
    }
    #end
}
