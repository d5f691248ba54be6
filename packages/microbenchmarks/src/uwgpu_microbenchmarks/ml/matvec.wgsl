#if subgroups
enable subgroups;

#end
struct Sizes { rows: u32, columns: u32, blocks: u32, ones: u32 }
// x as `matvec_arrange.wgsl` leaves it.
@group(0) @binding(0) var<storage, read> x: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> y: array<vec4f>;
@group(0) @binding(2) var<uniform> sizes: Sizes;
// A block is 16 bytes of one row's weights.
@group(0) @binding(3) var<storage, read> weights: array<vec4u>;
#if block == 32
@group(0) @binding(4) var<storage, read> scales: array<u32>;
#end

#let reductions = dict(sum="vec4f")
#include ../collectives.wgsl

// The part of x under the current block, which serves all the rows of the workgroup.
var<private> under: array<vec4f, ${block // 4}>;

// Adds the products of the two f16 in a word.
fn add_pair(sum: f32, word: u32, first: f32, second: f32) -> f32 {
    let pair = unpack2x16float(word);
    return fma(pair.y, second, fma(pair.x, first, sum));
}

#if block == 32
var<private> under_sum: f32;

// Makes the f16 1 + q / 16 of the nibble q at the top of each half's mantissa, which is far cheaper
// than a conversion. With the ones given at run time, masking and merging are one instruction.
fn lifted(word: u32) -> u32 {
    return (word & 0x03C003C0u) | sizes.ones;
}

#end
fn product(row: u32, block: u32) -> f32 {
    let at = min(row, sizes.rows - 1u) * sizes.blocks + block;
    let words = weights[at];
    var sum = 0.0;
    #for k, word in enumerate("xyzw")
    #if block == 32
    #for lane, shift in zip("xyzw", ["<< 6u", "<< 2u", ">> 2u", ">> 6u"])
    sum = add_pair(sum, lifted(words.${word} ${shift}), under[${2 * k}].${lane}, under[${2 * k + 1}].${lane});
    #end
    #else
    sum = add_pair(sum, words.${word}, under[${k // 2}].${"xz"[k % 2]}, under[${k // 2}].${"yw"[k % 2]});
    #end
    #end
    #if block == 32
    // q - 8 = 16 (1 + q / 16) - 24
    let scale = unpack2x16float(scales[at / 2u] >> (at % 2u * 16u)).x;
    return scale * (16.0 * sum - 24.0 * under_sum);
    #else
    return sum;
    #end
}

fn four_rows(row: u32, block: u32) -> vec4f {
    return vec4f(
        product(row, block),
        product(row + 1u, block),
        product(row + 2u, block),
        product(row + 3u, block),
    );
}

@compute @workgroup_size(${workgroup})
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let row = (id.y * grid.x + id.x) * ${together}u;
    if row >= sizes.rows {
        return;
    }
    join_workgroup(thread);
    var sums: array<vec4f, ${together // 4}>;
    for (var block = thread; block < sizes.blocks; block += ${workgroup}u) {
        #for k in range(block // 4)
        under[${k}] = x[${k}u * sizes.blocks + block];
        #end
        #if block == 32
        under_sum = dot(${" + ".join("under[%d]" % k for k in range(8))}, vec4f(1.0));
        #end
        #for k in range(together // 4)
        sums[${k}] += four_rows(row + ${4 * k}u, block);
        #end
    }
    #for k in range(together // 4)
    let total${k} = workgroup_sum(thread, sums[${k}]);
    if thread == 0u { y[row / 4u + ${k}u] = total${k}; }
    #end
}
