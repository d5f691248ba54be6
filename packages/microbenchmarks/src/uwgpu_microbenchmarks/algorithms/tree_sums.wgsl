#include operation.wgsl

@group(0) @binding(0) var<storage, read> source: array<T>;
@group(0) @binding(1) var<storage, read_write> sums: array<T>;
@group(0) @binding(2) var<uniform> n: u32;

var<workgroup> tree: array<T, ${workgroup}>;

#include ../place.wgsl

fn load(i: u32) -> T {
    return select(IDENTITY, source[min(i, n - 1u)], i < n);
}

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let first = group_index(place) * ${2 * workgroup}u;
    let thread = place.thread;
    tree[thread] = combine(load(first + thread), load(first + thread + ${workgroup}u));
    // Each level folds the upper part of what is left onto the lower.
    for (var left = ${workgroup}u; left > 1u; left = (left + 1u) / 2u) {
        workgroupBarrier();
        if thread < left / 2u {
            tree[thread] = combine(tree[thread], tree[thread + (left + 1u) / 2u]);
        }
    }
    if thread == 0u && first < n {
        sums[group_index(place)] = tree[0];
    }
}
