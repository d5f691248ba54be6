// Makes the WebGPU calls that uwgpu/backends/browser/replay.py has written down, so that a transfer
// or a round trip is timed without Python between its steps. The actions are those of actions.py.

// Python's memory moves when it grows, so an array's bytes are borrowed for one use at a time.
function withBytes(array, use) {
  const lent = array.getBuffer("u8");
  try {
    use(lent.data);
  } finally {
    lent.release();
  }
}

function send(device, calls) {
  const encoder = device.createCommandEncoder();
  let receiver = encoder;
  for (const [method, args] of calls) {
    const result = receiver[method](...args);
    if (method === "beginComputePass") receiver = result;
    if (method === "end") receiver = encoder;
  }
  device.queue.submit([encoder.finish()]);
}

function useMapped(buffer, size, array, use) {
  try {
    withBytes(array, (bytes) => use(new Uint8Array(buffer.getMappedRange(0, size)), bytes));
  } finally {
    buffer.unmap();
  }
}

const fill = (mapped, bytes) => mapped.set(bytes);
const drain = (mapped, bytes) => bytes.set(mapped);

globalThis.uwgpuReplay = async (device, entries, arrays, repeats) => {
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const { kind, calls, buffer, array, size } of entries) {
      if (kind === "Send") {
        send(device, calls);
      } else if (kind === "Finish") {
        await device.queue.onSubmittedWorkDone();
      } else if (kind === "Read") {
        await buffer.mapAsync(GPUMapMode.READ, 0, size);
        useMapped(buffer, size, arrays[array], drain);
      } else if (kind === "Write") {
        withBytes(arrays[array], (bytes) => device.queue.writeBuffer(buffer, 0, bytes));
        device.queue.submit([]); // A queued write may start only with the next submit.
      } else if (kind === "WriteMapped") {
        await buffer.mapAsync(GPUMapMode.WRITE, 0, size);
        useMapped(buffer, size, arrays[array], fill);
      } else if (kind === "WriteThroughNew") {
        const usage = GPUBufferUsage.MAP_WRITE | GPUBufferUsage.COPY_SRC;
        const source = device.createBuffer({ size, usage, mappedAtCreation: true });
        useMapped(source, size, arrays[array], fill);
        send(device, [["copyBufferToBuffer", [source, 0, buffer, 0, size]]]);
        source.destroy();
      }
    }
  }
};
