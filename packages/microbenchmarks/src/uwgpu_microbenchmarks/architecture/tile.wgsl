struct Walk { trips: u32, stride: u32, advance: u32 }
alias Cell = ${"u32" if width == 1 else "vec%d<u32>" % width};

@group(0) @binding(0) var<storage, read> source: array<Cell>;
@group(0) @binding(1) var<storage, read_write> sums: array<u32>;
@group(0) @binding(2) var<uniform> walk: Walk;

var<workgroup> tile: array<Cell, ${cells}>;

#include ../place.wgsl

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    for (var i = place.thread; i < ${cells}u; i += ${workgroup}u) {
        tile[i] = source[i];
    }
    workgroupBarrier();

    // All threads move by the same amount, so their distance, and with it the conflicts, stay.
    var sum = Cell();
    for (var trip = 0u; trip < walk.trips; trip++) {
        let first = (place.thread * walk.stride + trip * walk.advance) % ${cells // 2}u;
        #for k in range(loads)
        sum += tile[first + ${k * gap}u];
        #end
    }

    let id = group_index(place) * ${workgroup}u + place.thread;
    if id < arrayLength(&sums) {
        sums[id] = id + ${"sum" if width == 1 else " + ".join("sum." + c for c in "xyzw"[:width])};
    }
}
