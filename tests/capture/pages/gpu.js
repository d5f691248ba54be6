// What the test pages share.
export const device = await (await navigator.gpu.requestAdapter()).requestDevice();
export const { STORAGE, UNIFORM, INDIRECT, COPY_SRC, COPY_DST, MAP_READ, MAP_WRITE } =
  GPUBufferUsage;

export const ramp = (count, step = 0.5) =>
  Float32Array.from({ length: count }, (_, i) => 1 + i * step);

export function buffer(data, usage = STORAGE) {
  if (typeof data === "number") return device.createBuffer({ size: data, usage });
  const made = device.createBuffer({ size: data.byteLength, usage, mappedAtCreation: true });
  new data.constructor(made.getMappedRange()).set(data);
  made.unmap();
  return made;
}

/** A kernel of one thread for each `i`, from its bindings and its body. */
export function kernel(
  label,
  declarations,
  body,
  { layout = "auto", constants, header = "" } = {},
) {
  const bindings = declarations.map((text, n) => `@group(0) @binding(${n}) ${text};`).join("\n");
  const code = `${header}\n${bindings}
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    ${body}
}`;
  const module = device.createShaderModule({ code });
  return device.createComputePipeline({ label, layout, compute: { module, constants } });
}

export function group(pipeline, resources) {
  const entries = resources.map((resource, binding) => ({ binding, resource }));
  return device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
}

export function dispatch(encoder, pipeline, resources, workgroups = 1) {
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, group(pipeline, resources));
  pass.dispatchWorkgroups(workgroups);
  pass.end();
}

export function submit(encode) {
  const encoder = device.createCommandEncoder();
  encode(encoder);
  device.queue.submit([encoder.finish()]);
}

export async function read(source, offset = 0, size = source.size) {
  const staging = buffer(size, MAP_READ | COPY_DST);
  submit((encoder) => encoder.copyBufferToBuffer(source, offset, staging, 0, size));
  await staging.mapAsync(GPUMapMode.READ);
  return new Float32Array(staging.getMappedRange());
}

/** A capture reports what a page throws, so a test sees a page that was disturbed. */
export function expect(what, actual, wanted) {
  if (actual !== wanted) throw new Error(`${what} is ${actual}, not ${wanted}`);
}

export const IN = "var<storage, read> x: array<f32>";
export const OUT = "var<storage, read_write> y: array<f32>";
