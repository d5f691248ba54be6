// Runs one kernel, named after the query of this script's own page or worker. It is no module.
async function compute(label) {
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const code = `// ${label}
@group(0) @binding(0) var<storage, read_write> y: u32;
@compute @workgroup_size(1) fn main() { y = 7; }`;
  const module = device.createShaderModule({ code });
  const pipeline = await device.createComputePipelineAsync({
    label,
    layout: "auto",
    compute: { module },
  });
  const resource = device.createBuffer({ size: 4, usage: GPUBufferUsage.STORAGE });
  const layout = pipeline.getBindGroupLayout(0);
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout, entries: [{ binding: 0, resource }] }));
  pass.dispatchWorkgroups(1);
  pass.end();
  device.queue.submit([encoder.finish()]);
}

const place = location.search.slice(1);
if (place === "classic") new Worker("place.js?nested");
if (place === "service") addEventListener("install", (event) => event.waitUntil(compute(place)));
else compute(place);
