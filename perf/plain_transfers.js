// The transfers and the round trip as a page would write them, for browser.py to set ours beside.
// Each figure is the seconds of one, in the best of ten batches.
async function best(repeats, work) {
  let least = Infinity;
  for (let batch = 0; batch < 10; batch++) {
    const start = performance.now();
    for (let i = 0; i < repeats; i++) await work();
    least = Math.min(least, performance.now() - start);
  }
  return least / repeats / 1000;
}

async function measure(size) {
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  const device = await adapter.requestDevice();
  const { queue } = device;
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ, MAP_WRITE } = GPUBufferUsage;
  const buffer = (bytes, usage) => device.createBuffer({ size: bytes, usage });
  const submit = (record) => {
    const encoder = device.createCommandEncoder();
    record(encoder);
    queue.submit([encoder.finish()]);
  };

  const data = new Uint32Array(size / 4).map((_, i) => Math.imul(i, 0x9e3779b1));
  const onDevice = buffer(size, STORAGE | COPY_SRC | COPY_DST);
  const outbound = buffer(size, MAP_WRITE | COPY_SRC);
  const inbound = buffer(size, MAP_READ | COPY_DST);
  const counter = buffer(4, STORAGE | COPY_SRC);
  const reply = buffer(4, MAP_READ | COPY_DST);
  const code = `@group(0) @binding(0) var<storage, read_write> counter: u32;
    @compute @workgroup_size(1) fn main() { counter++; }`;
  const compute = { module: device.createShaderModule({ code }) };
  const pipeline = device.createComputePipeline({ layout: "auto", compute });
  const entries = [{ binding: 0, resource: { buffer: counter } }];
  const group = device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });

  return {
    upload: await best(1, async () => {
      queue.writeBuffer(onDevice, 0, data);
      await queue.onSubmittedWorkDone();
    }),
    "upload-mapped": await best(1, async () => {
      await outbound.mapAsync(GPUMapMode.WRITE);
      new Uint32Array(outbound.getMappedRange()).set(data);
      outbound.unmap();
      submit((encoder) => encoder.copyBufferToBuffer(outbound, 0, onDevice, 0, size));
      await queue.onSubmittedWorkDone();
    }),
    download: await best(1, async () => {
      submit((encoder) => encoder.copyBufferToBuffer(onDevice, 0, inbound, 0, size));
      await inbound.mapAsync(GPUMapMode.READ);
      data.set(new Uint32Array(inbound.getMappedRange()));
      inbound.unmap();
    }),
    "submit-latency": await best(40, async () => {
      submit((encoder) => {
        const pass = encoder.beginComputePass();
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, group);
        pass.dispatchWorkgroups(1);
        pass.end();
        encoder.copyBufferToBuffer(counter, 0, reply, 0, 4);
      });
      await reply.mapAsync(GPUMapMode.READ);
      data[0] = new Uint32Array(reply.getMappedRange())[0];
      reply.unmap();
    }),
  };
}

const size = Number(location.search.slice(1));
const answer = await measure(size).catch((error) => ({ error: String(error) }));
await fetch("/", { method: "POST", body: JSON.stringify(answer) });
