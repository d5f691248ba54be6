struct Level { n: u32, span: u32 }
@group(0) @binding(0) var<storage, read> source: array<${scalar}>;
@group(0) @binding(1) var<storage, read_write> output: array<${scalar}>;
@group(0) @binding(2) var<uniform> level: Level;

#include ../place.wgsl

// Runs of `span` elements are scanned already. Every second run takes the total of the one before.
@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let i = group_index(place) * ${workgroup}u + place.thread;
    let within = i & (level.span - 1u);
    let run = 2u * (i - within) + level.span;
    if level.span == 1u {
        if run <= level.n { output[run - 1u] = source[run - 1u]; }
        if run < level.n { output[run] = source[run - 1u] + source[run]; }
    } else if run + within < level.n {
        output[run + within] += output[run - 1u];
    }
}
