#if row.scalar == "f16"
enable f16;

#end
#let T, each = row.value_type, range(chains)
// Everything is given at run time, so that the compiler can work nothing out ahead.
struct Given {
    threads: u32,
    trips: u32,
    one: u32,
    zero: ${row.scalar},
    #for name, (kind, _) in row.operands.items()
    ${name}: ${kind},
    #end
}

@group(0) @binding(0) var<uniform> given: Given;
@group(0) @binding(1) var<storage, read> seeds: array<${T}>;
@group(0) @binding(2) var<storage, read_write> trips_done: array<u32>;
@group(0) @binding(3) var<storage, read_write> totals: array<${row.total_scalar}>;
@group(0) @binding(4) var<storage, read_write> ends: array<${T}>;

// The registers of the independent chains.
#for j in each
${" ".join("var<private> %s%d: %s;" % (register, j, T) for register in row.registers)}
#end

#include ../place.wgsl

#if row.functions
${row.functions}

#end
#let size = len(row.steps)
// The measured work: a step of every chain, or two that alternate.
fn steps_${size}() {
    #for step in row.steps
    #for j in each
    ${step.of_chain(j)};
    #end
    #end
}

// Unrolled, so that the loop's own instructions are a small share.
#for more in row.unrolling
fn steps_${more}() { ${" ".join(["steps_%d();" % size] * (more // size))} }
#let size = more
#end

@compute @workgroup_size(${workgroup})
fn main(place: Place) {
    let id = group_index(place) * ${workgroup}u + place.thread;
    if id >= given.threads {
        return;
    }
    let first = id % ${classes}u * ${chains}u;
    #for j in each
    let seed${j} = seeds[first + ${j}u];
    #end

    let zero = ${T}(given.zero);
    var done = 0u;
    loop {
        // Back to the seeds, by a zero that the compiler cannot see. Every trip depends on the
        // one before, yet ends on the same known values.
        #for j in each
        ${" ".join(row.reseed(register + str(j), "seed%d" % j) for register in row.registers)}
        #end
        steps_${size}();
        continuing {
            // By a stride that the compiler cannot see either, so the trips are really counted.
            done += given.one;
            break if done >= given.trips;
        }
    }

    // Every thread reports its trips and the sum of its chains.
    trips_done[id] = done;
    #let widen = row.vector_of(row.total_scalar) + "(x%d)" if row.scalar == "f16" else "x%d"
    var sum = ${widen % 0};
    #for j in range(1, chains, 4)
    sum += ${" + ".join(widen % k for k in each[j : j + 4])};
    #end
    totals[id] = ${" + ".join("sum." + lane for lane in "xyzw"[: row.lanes]) if row.lanes > 1 else "sum"};
    // One thread for each set of seeds also reports every lane of every chain.
    if id < ${classes}u {
        #for j in each
        ends[first + ${j}u] = x${j};
        #end
    }
}
