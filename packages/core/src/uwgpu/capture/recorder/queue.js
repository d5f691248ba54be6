// Reports what the page submits, and lets the terminal end the recording.

const recorders = new WeakMap(); // Under a device, its queue, its buffers and its textures.
const liveRecorders = new Set();
const MOST_IDLE_SAMPLES = 4;
let stopped = false;

/** The recording of one device. */
class Recorder {
  #kernels = new Map();

  constructor(device) {
    this.device = device;
    this.camera = new Camera(device);
    this.sequence = new Sequence(newId(), this.camera);
  }

  /** Calls are one kernel if they agree in their program, their grid and the shape of their data. */
  kernel({ program, label }, pass, grid, bound) {
    const shape = bound.map(({ group, binding, resource, size, view }) => {
      if (!view) return [group, binding, size];
      const { id, ...texture } = describe(resource);
      return [
        group,
        binding,
        texture,
        view.baseMipLevel ?? 0,
        view.mipLevelCount,
        view.arrayLayerCount,
      ];
    });
    const key = stringify([program, grid, shape]);
    if (!this.#kernels.has(key)) {
      const id = newId();
      this.#kernels.set(key, { id, sampled: false, idleSamples: 0 });
      const name = `${label || pass.label || pass.debugGroups.at(-1) || ""}`.toWellFormed();
      send({ kind: "kernel", id, ...program, label: name, shape: stringify([grid, shape]) });
    }
    return this.#kernels.get(key);
  }

  /** Gives `encode` an encoder of our own, made on demand. Returns its command buffers too. */
  #aside(encode) {
    let encoder;
    const snapshots = encode(() => (encoder ??= call(this.device, "createCommandEncoder")));
    return { snapshots, buffers: encoder ? [call(encoder, "finish")] : [] };
  }

  /** The command buffers to submit in place of one of the page's, and what to do then. */
  prepare(buffer) {
    const commands = encoders.get(buffer);
    encoders.delete(buffer);
    const { calls, unreplayable, events, samples } = commands;
    const { buffers, snapshots } = this.#aside((ahead) => this.sequence.add(events, ahead));
    send({ kind: "submit", calls, unreplayable });
    const afterwards = () => {
      for (const [kernel, sample] of samples) this.#keep(kernel, sample);
      this.camera.read(snapshots);
    };
    return { buffers: [...buffers, buffer], afterwards };
  }

  /** A call that changes nothing, as a first frame with no time passed, makes a poor benchmark. */
  async #keep(kernel, { message, snapshots, isIdle }) {
    if (kernel.sampled) return this.camera.discard(snapshots);
    kernel.sampled = true;
    send(message);
    await this.camera.read(snapshots);
    if (isIdle() && ++kernel.idleSamples < MOST_IDLE_SAMPLES) kernel.sampled = false;
  }

  takeNow(encode) {
    const { buffers, snapshots } = this.#aside(encode);
    if (buffers.length) call(this.device.queue, "submit", buffers);
    this.camera.read(snapshots);
  }

  close() {
    this.takeNow((encoder) => this.sequence.close(encoder));
    liveRecorders.delete(this);
  }
}

function recorderOf(device) {
  if (!recorders.has(device)) {
    const recorder = new Recorder(device);
    recorders.set(device, recorder).set(device.queue, recorder);
    liveRecorders.add(recorder);
    const report = ({ error }) => send({ kind: "error", text: error.message.toWellFormed() });
    device.addEventListener("uncapturederror", report);
  }
  return recorders.get(device);
}

replace("GPUQueue", "submit", (queue, given) => {
  const recorder = recorders.get(queue);
  if (!recorder || stopped) return call(queue, "submit", given);
  const prepared = [...given].map((buffer) => {
    const ours = encoders.has(buffer) && guarded(() => recorder.prepare(buffer));
    return ours || { buffers: [buffer], afterwards() {} };
  });
  call(
    queue,
    "submit",
    prepared.flatMap(({ buffers }) => buffers),
  );
  for (const { afterwards } of prepared) guarded(afterwards);
});
observe("GPUQueue", "writeBuffer", (queue, _, buffer, offset, ...data) => {
  recorders.get(queue)?.sequence.write(buffer, offset, givenBytes(...data));
});
observe("GPUQueue", "writeTexture", (queue, _, { texture }) => {
  recorders.get(queue)?.sequence.forget(texture);
});
observe("GPUQueue", "copyExternalImageToTexture", (queue, _, __, { texture }) => {
  recorders.get(queue)?.sequence.forget(texture);
});

for (const [type, method] of [
  ["GPUBuffer", "createBuffer"],
  ["GPUTexture", "createTexture"],
]) {
  observe("GPUDevice", method, (device, made) => recorders.set(made, recorderOf(device)));
  replace(type, "destroy", (resource) => {
    const recorder = recorders.get(resource);
    guarded(() => recorder?.takeNow((encoder) => recorder.sequence.finals([resource], encoder)));
    call(resource, "destroy");
  });
}
replace("GPUDevice", "destroy", (device) => {
  guarded(() => recorders.get(device)?.close());
  // Snapshots that are on their way would go with the device.
  if (underWay.size) allDone().then(() => call(device, "destroy"));
  else call(device, "destroy");
});

Object.defineProperty(globalThis, Symbol.for("uwgpu"), {
  value: {
    /** Resolves once the GPU and the compiler have nothing more to do for the page. */
    async settle() {
      const queues = [...liveRecorders].map(({ device }) => device.queue);
      await Promise.allSettled([allDone(), ...queues.map((q) => call(q, "onSubmittedWorkDone"))]);
    },
    async stop() {
      stopped = true;
      for (const recorder of liveRecorders) guarded(() => recorder.close());
      await allDone();
    },
  },
});
