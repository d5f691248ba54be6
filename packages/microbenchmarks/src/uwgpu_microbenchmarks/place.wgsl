// Where a thread is. A long row of workgroups is folded into two dimensions.
// WGSL takes the whole struct as non-uniform: no barrier may depend on it.
struct Place {
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
}

fn group_index(place: Place) -> u32 {
    return place.id.y * place.grid.x + place.id.x;
}
