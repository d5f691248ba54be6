// Reductions over a workgroup. Every thread calls them, and every thread gets the result.
#if subgroups
// Nothing is assumed of a subgroup's size or lanes: each one draws a slot for its part.
var<workgroup> subgroup_count: atomic<u32>;
var<private> subgroup_slot: i32 = -1;

fn join_workgroup(thread: u32) {
    if thread == 0u {
        atomicStore(&subgroup_count, 0u);
    }
    workgroupBarrier();
    if subgroupMin(thread) == thread {
        subgroup_slot = i32(atomicAdd(&subgroup_count, 1u));
    }
}
#else
fn join_workgroup(thread: u32) {
    workgroupBarrier();
}
#end
#for name, kind in reductions.items()
#let combine = "{} + {}" if name == "sum" else name + "({}, {})"
#let rake = int(workgroup ** 0.5)

var<workgroup> ${name}_parts: array<${kind}, ${workgroup}>;
#if not subgroups
var<workgroup> ${name}_rakes: array<${kind}, ${rake}>;
#end

fn workgroup_${name}(thread: u32, value: ${kind}) -> ${kind} {
    #if subgroups
    // Brings the threads together again after any branch, and ends the last call's reads.
    workgroupBarrier();
    let part = subgroup${"Add" if name == "sum" else name.title()}(value);
    if subgroup_slot >= 0 {
        ${name}_parts[subgroup_slot] = part;
    }
    workgroupBarrier();
    let count = atomicLoad(&subgroup_count);
    var all_parts = ${name}_parts[0];
    for (var i = 1u; i < count; i++) {
        all_parts = ${combine.format("all_parts", name + "_parts[i]")};
    }
    #else
    ${name}_parts[thread] = value;
    workgroupBarrier();
    if thread < ${rake}u {
        var part = value;
        for (var i = thread + ${rake}u; i < ${workgroup}u; i += ${rake}u) {
            part = ${combine.format("part", name + "_parts[i]")};
        }
        ${name}_rakes[thread] = part;
    }
    workgroupBarrier();
    var all_parts = ${name}_rakes[0];
    #for i in range(1, rake)
    all_parts = ${combine.format("all_parts", name + "_rakes[%d]" % i)};
    #end
    #end
    return all_parts;
}
#end
