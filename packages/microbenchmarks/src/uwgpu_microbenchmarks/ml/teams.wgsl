// Reductions over a team: the neighbouring threads that share a short row. They have the
// names of those in collectives.wgsl, and a kernel may call each once.
#for name, kind in reductions.items()
#let combine = "{} + {}" if name == "sum" else name + "({}, {})"

var<workgroup> ${name}_parts: array<${kind}, ${workgroup}>;

fn workgroup_${name}(thread: u32, value: ${kind}) -> ${kind} {
    ${name}_parts[team_start + thread] = value;
    workgroupBarrier();
    var all_parts = ${name}_parts[team_start];
    #for i in range(1, team)
    all_parts = ${combine.format("all_parts", name + "_parts[team_start + %du]" % i)};
    #end
    return all_parts;
}
#end
