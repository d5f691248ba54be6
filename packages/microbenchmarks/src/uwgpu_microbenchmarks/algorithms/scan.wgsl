#if subgroups and start == "look-back"
enable subgroups;

#end
#include operation.wgsl

const THREADS = ${workgroup}u;
const TILE = ${loads * workgroup}u; // in vec4

@group(0) @binding(0) var<storage, read> source: array<vec4<T>>;
@group(0) @binding(1) var<storage, read_write> output: array<vec4<T>>;
#if start == "totals"
@group(0) @binding(2) var<storage, read> tile_totals: array<T>;
#end

// Stores a vec4 of running sums, given the sum of everything before it.
fn store(i: u32, before: T, sums: vec4<T>) {
    if i < arrayLength(&source) {
        output[i] = combine_lanes(vec4(before), ${"vec4(IDENTITY, sums.xyz)" if exclusive else "sums"});
    }
}

#let rake = int((workgroup - 1) ** 0.5) + 1
#let rakes = -(-workgroup // rake)
// Three levels of sums: of each vec4, of a thread's share of those, and of a row of those.
// An odd number of loads, and padded rows, keep the walks off one memory bank.
var<workgroup> fine: array<T, ${loads * workgroup}>;
var<workgroup> middle: array<array<T, ${rake + 1}>, ${rakes}>;
var<workgroup> coarse: array<T, ${rakes}>;

// Turns each entry of `fine` into the sum of those before it, and returns the sum of all.
fn scan_fine(thread: u32) -> T {
    workgroupBarrier();
    var sum = IDENTITY;
    #for k in range(loads)
    sum = combine(sum, fine[thread * ${loads}u + ${k}u]);
    #end
    middle[thread / ${rake}u][thread % ${rake}u] = sum;
    workgroupBarrier();
    if thread < ${rakes}u {
        var walked = IDENTITY;
        #for i in range(rake)
        #let guard = "" if (rakes - 1) * rake + i < workgroup else "if thread < %du " % (rakes - 1)
        ${guard}{ let next = middle[thread][${i}]; middle[thread][${i}] = walked; walked = combine(walked, next); }
        #end
        coarse[thread] = walked;
    }
    workgroupBarrier();
    var offset = middle[thread / ${rake}u][thread % ${rake}u];
    var total = IDENTITY;
    #for i in range(rakes)
    offset = combine(offset, select(IDENTITY, total, thread / ${rake}u == ${i}u));
    total = combine(total, coarse[${i}]);
    #end
    // Reading these again spares the registers that would have kept them.
    #for k in range(loads)
    let next${k} = fine[thread * ${loads}u + ${k}u];
    fine[thread * ${loads}u + ${k}u] = offset;
    offset = combine(offset, next${k});
    #end
    workgroupBarrier();
    return total;
}
#if start == "look-back"

#include look_back.wgsl
#end

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let count = arrayLength(&source);
    #if start == "look-back"
    let ticket = draw_tile(thread, grid);
    #if lead
    // Sum a tile some way ahead of the one to scan. When its turn comes it is in the cache, and the
    // sums before it are posted, so that nobody waits.
    // The last tile may be partial, and nobody needs its sum.
    if (ticket + 1u) * TILE < count {
        post(thread, ticket, SUM, tile_sum(thread, ticket));
    }
    if ticket < ${lead}u {
        return;
    }
    #end
    let tile = ticket - ${lead}u;
    #else
    let tile = id.y * grid.x + id.x;
    #end
    if tile * TILE >= count {
        return;
    }
    // Neighbouring threads hold neighbouring vec4, so that loads and stores coalesce.
    let first = tile * TILE + thread;
    #for k in range(loads)
    var held${k}: vec4<T>;
    #end
    if (tile + 1u) * TILE <= count {
        #for k in range(loads)
        held${k} = source[first + ${k * workgroup}u];
        #end
    } else {
        // Past the end this repeats the last vec4, which only changes sums that nobody stores.
        #for k in range(loads)
        held${k} = source[min(first + ${k * workgroup}u, count - 1u)];
        #end
    }
    #for k in range(loads)
    held${k} = running(held${k});
    fine[thread + ${k * workgroup}u] = held${k}.w;
    #end
    let total = scan_fine(thread);
    #if start == "look-back"
    #if not lead
    post(thread, tile, SUM, total);
    #end
    let before = look_back(thread, tile);
    post(thread, tile, TOTAL, combine(before, total));
    #elif start == "totals"
    let before = select(IDENTITY, tile_totals[max(tile, 1u) - 1u], tile > 0u);
    #else
    let before = IDENTITY;
    #end
    #for k in range(loads)
    store(first + ${k * workgroup}u, combine(before, fine[thread + ${k * workgroup}u]), held${k});
    #end
}
