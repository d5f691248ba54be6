const THREADS = ${workgroup}u;
const BINS = ${bins}u;

@group(0) @binding(0) var<storage, read> words: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> n: u32;

#if local
var<workgroup> tally: array<atomic<u32>, BINS>;

#end
#include ../place.wgsl

@compute @workgroup_size(THREADS)
fn main(place: Place) {
    #if local
    for (var bin = place.thread; bin < BINS; bin += THREADS) {
        atomicStore(&tally[bin], 0u);
    }
    workgroupBarrier();
    #end
    for (var trip = 0u; trip < ${trips}u; trip++) {
        let first = (group_index(place) * ${trips}u + trip) * ${loads}u * THREADS + place.thread;
        #for k in range(loads)
        let bins${k} = words[min(first + ${k}u * THREADS, arrayLength(&words) - 1u)] % BINS;
        #end
        #for k in range(loads)
        #for lane in range(4)
        if 4u * first + ${4 * k * workgroup + lane}u < n { atomicAdd(&${"tally" if local else "counts"}[bins${k}[${lane}]], 1u); }
        #end
        #end
    }
    #if local
    workgroupBarrier();
    for (var bin = place.thread; bin < BINS; bin += THREADS) {
        let count = atomicLoad(&tally[bin]);
        if count > 0u {
            atomicAdd(&counts[bin], count);
        }
    }
    #end
}
