// A particle system's frame: list the living particles, size a dispatch for them, and move them.
// Plain WGSL as an engine would ship it. Nothing in it is written for µwgpu.

struct Frame {
    gravity: vec3f,
    dt: f32,
    drag: f32,
    count: u32,
}

struct Particle {
    position: vec3f,
    life: f32,
    velocity: vec3f,
    mass: f32,
}

struct Living {
    count: atomic<u32>,
    indices: array<u32>,
}

@group(0) @binding(0) var<uniform> frame: Frame;

@group(1) @binding(0) var<storage, read> previous: array<Particle>;
@group(1) @binding(1) var<storage, read_write> next: array<Particle>;
@group(1) @binding(2) var<storage, read_write> living: Living;
@group(1) @binding(3) var<storage, read_write> launch: array<u32, 3>;

override WORKGROUP_SIZE: u32 = 64;

@compute @workgroup_size(WORKGROUP_SIZE)
fn cull(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= frame.count {
        return;
    }
    let particle = previous[id.x];
    if particle.life > 0.0 {
        living.indices[atomicAdd(&living.count, 1u)] = id.x;
    } else {
        next[id.x] = particle;
    }
}

@compute @workgroup_size(1)
fn prepare() {
    launch = array((atomicLoad(&living.count) + WORKGROUP_SIZE - 1u) / WORKGROUP_SIZE, 1u, 1u);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn integrate(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= atomicLoad(&living.count) {
        return;
    }
    let index = living.indices[id.x];
    var particle = previous[index];
    particle.velocity += (frame.gravity - frame.drag * particle.velocity) * frame.dt;
    particle.position += particle.velocity * frame.dt;
    particle.life -= frame.dt;
    next[index] = particle;
}
