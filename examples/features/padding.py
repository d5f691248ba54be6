"""Arrays of vec3 and of structs, given in their natural shapes. The harness adds the padding."""

import numpy as np

import uwgpu

WGSL = """
struct Sphere { radius: f32, centre: vec3f } // 32 bytes, with `centre` at byte 16.

@group(0) @binding(0) var<storage> spheres: array<Sphere>;
@group(0) @binding(1) var<storage, read_write> corners: array<vec3f>; // 16 bytes apart.

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&spheres) {
        corners[id.x] = spheres[id.x].centre - spheres[id.x].radius;
    }
}
"""


@uwgpu.benchmark(unit="sphere/s", axes={"n": 100_000})  # A unit may be any word a second.
def bounding_boxes(device, n):
    """The low corner of each sphere's box."""
    spheres = np.zeros(n, [("radius", "f4"), ("centre", "f4", 3)])
    generator = np.random.default_rng(0)
    spheres["radius"], spheres["centre"] = generator.random(n), generator.random((n, 3))
    corners = uwgpu.Output("f32", (n, 3))
    return uwgpu.Workload(
        uwgpu.Dispatch(WGSL, [spheres, corners], uwgpu.ceil_div(n, 64)),
        amount=n,
        check=uwgpu.Expect(corners, spheres["centre"] - spheres["radius"][:, None]),
    )
