// Each workgroup reads the rows after those of the workgroup before it, so the grid goes
// round the working set in order, and a line's next use is always a whole lap away.
@group(0) @binding(0) var<storage, read> source: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> sums: array<u32>;
@group(0) @binding(2) var<uniform> rows: u32;

#include ../place.wgsl

// The row after this one, or the first after the last.
fn next(row: u32) -> u32 {
    return select(row + 1u, 0u, row + 1u == rows);
}

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let group = group_index(place);
    var row = (group * ${loads}u) % rows;
    var sum = vec4u();
    #for _ in range(loads)
    sum += source[row * ${workgroup}u + place.thread]; row = next(row);
    #end
    // A store by every thread would crowd the cache, so the threads take turns to report. No sum
    // has all bits set, but the compiler cannot know that, and must keep every thread's loads.
    let total = sum.x + sum.y + sum.z + sum.w;
    let reports = total == 0xFFFFFFFFu || place.thread == group % ${workgroup}u;
    if reports && group < arrayLength(&sums) {
        sums[group] = total;
    }
}
