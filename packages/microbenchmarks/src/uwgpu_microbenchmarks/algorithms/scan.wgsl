#if subgroups and start == "look-back"
enable subgroups;

#end
alias T = ${scalar};
const THREADS = ${workgroup}u;
const TILE = ${loads * workgroup}u; // in vec4

@group(0) @binding(0) var<storage, read> source: array<vec4<T>>;
@group(0) @binding(1) var<storage, read_write> output: array<vec4<T>>;
#if start == "totals"
@group(0) @binding(2) var<storage, read> tile_totals: array<T>;
#end

#include ../place.wgsl

// Past the end this repeats the last vec4, which only changes sums that nobody stores.
fn load(i: u32) -> vec4<T> {
    return source[min(i, arrayLength(&source) - 1u)];
}

fn running(v: vec4<T>) -> vec4<T> {
    return vec4(v.x, v.x + v.y, v.x + v.y + v.z, v.x + v.y + v.z + v.w);
}

#let rake = int((workgroup - 1) ** 0.5) + 1
#let rakes = -(-workgroup // rake)
// Three levels of sums: of each vec4, of ${loads} of those, and of ${rake} of those. The rows are
// padded to keep their walks off one memory bank.
var<workgroup> fine: array<array<T, ${loads + 1}>, THREADS>;
var<workgroup> middle: array<array<T, ${rake + 1}>, ${rakes}>;
var<workgroup> coarse: array<T, ${rakes}>;

// Turns each entry of `fine` into the sum of those before it, and returns the sum of all.
fn scan_fine(thread: u32) -> T {
    workgroupBarrier();
    var sum = T();
    #for k in range(loads)
    let before${k} = sum;
    sum += fine[thread][${k}];
    #end
    middle[thread / ${rake}u][thread % ${rake}u] = sum;
    workgroupBarrier();
    if thread < ${rakes}u {
        var walked = T();
        #for i in range(rake)
        #let guard = "" if (rakes - 1) * rake + i < workgroup else "if thread < %du " % (rakes - 1)
        ${guard}{ let next = middle[thread][${i}]; middle[thread][${i}] = walked; walked += next; }
        #end
        coarse[thread] = walked;
    }
    workgroupBarrier();
    var offset = middle[thread / ${rake}u][thread % ${rake}u];
    var total = T();
    #for i in range(rakes)
    offset += select(T(), total, thread / ${rake}u == ${i}u);
    total += coarse[${i}];
    #end
    #for k in range(loads)
    fine[thread][${k}] = offset + before${k};
    #end
    workgroupBarrier();
    return total;
}
#if start == "look-back"

#include look_back.wgsl
#end

@compute @workgroup_size(THREADS)
fn main(place: Place) {
    let thread = place.thread;
    let count = arrayLength(&source);
    #if start == "look-back"
    let ticket = draw_tile(place);
    #if lead
    // Sum a tile ${lead} ahead of the one to scan. When its turn comes it is in the cache, and the
    // sums before it are posted, so that nobody waits.
    if ticket * TILE < count {
        post(thread, ticket, SUM, tile_sum(thread, ticket));
    }
    if ticket < ${lead}u {
        return;
    }
    #end
    let tile = ticket - ${lead}u;
    if tile * TILE >= count {
        return;
    }
    #else
    let tile = group_index(place);
    #end
    // Neighbouring threads hold neighbouring vec4, so that loads and stores coalesce.
    #for k in range(loads)
    let at${k} = thread + ${k * workgroup}u;
    let held${k} = running(load(tile * TILE + at${k}));
    #end
    #for k in range(loads)
    fine[at${k} / ${loads}u][at${k} % ${loads}u] = held${k}.w;
    #end
    let total = scan_fine(thread);
    #if start == "look-back"
    #if not lead
    post(thread, tile, SUM, total);
    #end
    let start = look_back(thread, tile, total);
    #elif start == "totals"
    let start = select(T(), tile_totals[max(tile, 1u) - 1u], tile > 0u);
    #else
    let start = T();
    #end
    #for k in range(loads)
    if tile * TILE + at${k} < count {
        output[tile * TILE + at${k}] = held${k} + (start + fine[at${k} / ${loads}u][at${k} % ${loads}u]);
    }
    #end
}
