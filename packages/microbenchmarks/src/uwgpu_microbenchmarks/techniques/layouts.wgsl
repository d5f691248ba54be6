#if layout == "array-of-structs"
struct Record { ${", ".join("field%d: u32" % f for f in range(width))} }
@group(0) @binding(0) var<storage, read> records: array<Record>;
#else
// One array after another, each with a word for every record.
@group(0) @binding(0) var<storage, read> arrays: array<u32>;
#end
@group(0) @binding(1) var<storage, read_write> sums: array<u32>;

#include ../place.wgsl

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let n = arrayLength(&sums);
    let i = group_index(place) * ${workgroup}u + place.thread;
    if i >= n {
        return;
    }
    var sum = 0u;
    #for field in range(fields)
    #if layout == "array-of-structs"
    sum += records[i].field${field};
    #else
    sum += arrays[${field}u * n + i];
    #end
    #end
    sums[i] = sum;
}
