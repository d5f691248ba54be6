// One kernel for each way in which a page can feed one.
import * as gpu from "./gpu.js";

const { device, buffer, dispatch, expect, group, kernel, ramp, read, submit, IN, OUT } = gpu;
const { STORAGE, UNIFORM, INDIRECT, COPY_SRC, COPY_DST, MAP_WRITE } = gpu;
const ALL = STORAGE | COPY_SRC | COPY_DST;
device.pushErrorScope("validation");

// Ranges of one buffer, two of which overlap. The input comes through a mapping and a copy.
const upload = buffer(1024, MAP_WRITE | COPY_SRC);
await upload.mapAsync(GPUMapMode.WRITE);
new Float32Array(upload.getMappedRange()).set(ramp(256));
upload.unmap();
const [arena, sums] = [buffer(1024, STORAGE | COPY_DST), buffer(1024, ALL)];
expect("the usage", arena.usage, STORAGE | COPY_DST);
const overlap = kernel("overlap", [IN, "var<storage> z: array<f32>", OUT], "y[i] = x[i] + z[i];");
submit((encoder) => {
  encoder.copyBufferToBuffer(upload, 0, arena, 0, 1024);
  const ranges = [
    { buffer: arena, size: 768 },
    { buffer: arena, offset: 256, size: 512 },
  ];
  dispatch(encoder, overlap, [...ranges, { buffer: sums, offset: 512, size: 512 }], 2);
  encoder.clearBuffer(sums, 520, 8);
});
expect("a sum", (await read(sums, 512, 512))[1], 1.5 + 33.5);

// Dynamic offsets, in one pass with a debug group, and an upload into what a kernel has written.
const entries = [
  { binding: 0, visibility: 4, buffer: { type: "uniform", hasDynamicOffset: true } },
  { binding: 1, visibility: 4, buffer: { type: "storage", hasDynamicOffset: true } },
];
const layout = device.createPipelineLayout({
  bindGroupLayouts: [device.createBindGroupLayout({ entries })],
});
const scale = kernel("scale", ["var<uniform> by: f32", OUT], "y[i] = y[i] * by + 1;", { layout });
const factors = buffer(1024, UNIFORM | COPY_DST);
device.queue.writeBuffer(factors, 256, new Float32Array([9, 3]), 1, 1);
device.queue.writeBuffer(factors, 512, new Float32Array([0.25]));
device.queue.writeBuffer(sums, 768, new Float32Array([100]));
submit((encoder) => {
  const pass = encoder.beginComputePass();
  const bound = group(scale, [
    { buffer: factors, size: 4 },
    { buffer: sums, size: 256 },
  ]);
  pass.pushDebugGroup("scaling");
  pass.setPipeline(scale);
  pass.setBindGroup(0, bound, new Uint32Array([7, 256, 768]), 1, 2);
  pass.dispatchWorkgroups(1);
  pass.dispatchWorkgroups(1);
  pass.setBindGroup(0, bound, [512, 768]);
  pass.dispatchWorkgroups(1);
  pass.dispatchWorkgroups(0);
  pass.popDebugGroup();
  pass.end();
});
expect("a product", (await read(sums, 768, 4))[0], ((100 * 3 + 1) * 3 + 1) * 0.25 + 1);

// A grid that a kernel decides, and a copy between ranges.
const grid = buffer(32, STORAGE | INDIRECT);
const plan = kernel(
  "plan",
  ["var<storage, read_write> grid: array<u32>"],
  "if i < 3 { grid[i + 2] = select(1u, 2u, i == 0); }",
);
const copied = buffer(1024, ALL);
const indirect = kernel("indirect", [IN, OUT], "y[i] = x[i] + 0.5;");
submit((encoder) => {
  dispatch(encoder, plan, [grid]);
  encoder.copyBufferToBuffer(sums, 512, copied, 256, 256);
  const pass = encoder.beginComputePass();
  pass.setPipeline(indirect);
  pass.setBindGroup(0, group(indirect, [copied, buffer(1024)]));
  pass.dispatchWorkgroupsIndirect(grid, 8);
  pass.end();
});

// Floats and integers in one buffer, moved by very little.
const header =
  "struct Particle { at: vec3f, age: u32 } struct Swarm { count: atomic<u32>, all: array<Particle> }";
const drift = kernel(
  "drift",
  ["var<storage, read_write> s: Swarm"],
  "s.all[i].at += 0.0001 * s.all[i].at; s.all[i].age++; atomicAdd(&s.count, 1);",
  { header },
);
submit((encoder) => dispatch(encoder, drift, [buffer(ramp(4 + 4 * 64))]));

// Overrides. The grid does not depend on them, and only one changes the result.
const overrides = "@id(7) override STEP: u32; override GAIN = 2.0; override FORWARD = true;";
const sum =
  "var sum = 0.0; for (var k = 0u; k < 64; k += STEP) { for (var j = k; j < k + STEP; j++) { sum += x[select(63 - j, j, FORWARD)]; } } y[i] = GAIN * sum;";
const tunable = kernel("tunable", [IN, OUT], sum, { header: overrides, constants: { 7: 4 } });
submit((encoder) => dispatch(encoder, tunable, [buffer(ramp(64)), buffer(256)]));

// A kernel samples what a render pass has drawn, and writes a mip that another one reads.
const { RENDER_ATTACHMENT, TEXTURE_BINDING, STORAGE_BINDING } = GPUTextureUsage;
const texture = (more) => device.createTexture({ size: [16, 12], format: "rgba8unorm", ...more });
const drawn = texture({ usage: RENDER_ATTACHMENT | TEXTURE_BINDING });
const pyramid = texture({ usage: STORAGE_BINDING | TEXTURE_BINDING, mipLevelCount: 2 });
const module = device.createShaderModule({
  code: `@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
           return vec4f(f32(i % 2) * 4 - 1, f32(i / 2) * 4 - 1, 0, 1); }
         @fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
           return vec4f(at.xy / 16, 0.25, 1); }`,
});
const drawing = device.createRenderPipeline({
  layout: "auto",
  vertex: { module },
  fragment: { module, targets: [{ format: "rgba8unorm" }] },
});
const shrink = kernel(
  "shrink",
  [
    "var picture: texture_2d<f32>",
    "var smoothly: sampler",
    "var half: texture_storage_2d<rgba8unorm, write>",
  ],
  "let at = vec2u(i % 8, i / 8); if at.y < 6 { textureStore(half, at, textureSampleLevel(picture, smoothly, (vec2f(at) + 0.5) / vec2f(8, 6), 0)); }",
);
const load = kernel(
  "load",
  ["var all: texture_2d<f32>", OUT],
  "y[i] = 1 + textureLoad(all, vec2u(i % 8, i / 8 % 6), 1).x;",
);
const loaded = buffer(256, ALL);
submit((encoder) => {
  const attachment = { view: drawn.createView(), loadOp: "clear", storeOp: "store" };
  const pass = encoder.beginRenderPass({ colorAttachments: [attachment] });
  pass.setPipeline(drawing);
  pass.draw(3);
  pass.end();
  const sampler = device.createSampler({ magFilter: "linear", minFilter: "linear" });
  dispatch(encoder, shrink, [drawn.createView(), sampler, pyramid.createView({ baseMipLevel: 1 })]);
  dispatch(encoder, load, [pyramid.createView(), loaded]);
});
expect("a texel", (await read(loaded))[7] > 1.9, true);

// Text that would be code, a path or a terminal's command if it were not kept as text.
const label = '../up"""\'\n__import__("os").abort()#\u001b[2J\\';
submit((encoder) => dispatch(encoder, kernel(label, [OUT], "y[i] = 7;"), [buffer(256)]));
expect("the error", await device.popErrorScope(), null);

const worker = new Worker("worker.js", { type: "module" });
const { data } = await new Promise((resolve) => (worker.onmessage = resolve));
worker.terminate();
expect("the worker's answer", data, -1.5);
device.destroy();
