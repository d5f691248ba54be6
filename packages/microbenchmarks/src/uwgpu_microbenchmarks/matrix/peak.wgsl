#include units.wgsl

// Matrices of factors, one after the other, each with the terms of a sum side by side.
@group(0) @binding(0) var<storage, read> lefts: array<u32>;
@group(0) @binding(1) var<storage, read> rights: array<u32>;
@group(0) @binding(2) var<storage, read_write> sums: array<${shape.result}>;
@group(0) @binding(3) var<uniform> trips: u32;

@compute @workgroup_size(${tasks * subgroup_size})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(subgroup_id) subgroup: u32) {
    // A device that forms smaller subgroups than it may has several of them do the same task.
    let task = group.x * ${tasks}u + subgroup % ${tasks}u;
    #for i in range(down)
    let left${i} = subgroupMatrixLoad<Left, row_major>(&lefts, (task % ${classes}u * ${down}u + ${i}u) * ${shape.m * row_words}u, ${row_words}u);
    #end
    #for j in range(across)
    let right${j} = subgroupMatrixLoad<Right, col_major>(&rights, ${j * shape.n * row_words}u, ${row_words}u);
    #end
    #for at in range(down * across)
    var sum${at} = Sums();
    #end
    for (var trip = 0u; trip < trips; trip++) {
        #for _ in range(unroll)
        #for at in range(down * across)
        sum${at} = subgroupMatrixMultiplyAccumulate(left${at // across}, right${at % across}, sum${at});
        #end
        #end
    }
    #for at in range(down * across)
    subgroupMatrixStore<row_major>(&sums, (task * ${down * across}u + ${at}u) * ${shape.m * shape.n}u, sum${at}, ${shape.n}u);
    #end
}
