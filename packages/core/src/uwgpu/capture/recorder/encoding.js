// Follows the page's encoders. The first call of each kernel is set between two snapshots.

const encoders = new WeakMap(); // Each encoder's `Commands`, and then its command buffer's.
const computePasses = new WeakMap();
const renderPasses = new WeakMap();

/** What the page has put into one encoder. */
class Commands {
  events = [];
  calls = {};
  samples = new Map();
  unreplayable = [];
  overwritten = new Set(); // By commands of this encoder that are no steps.

  constructor(recorder, encoder) {
    Object.assign(this, { recorder, encoder, sequence: recorder.sequence });
  }

  add(event) {
    if (this.sequence.open) this.events.push(event);
  }

  overwrite(resource, cause) {
    if (cause) this.unreplayable.push(cause);
    if (!resource) return;
    this.overwritten.add(resource);
    this.add({ forgets: resource });
  }

  needsLoading(resources) {
    return this.sequence.open && resources.some((resource) => this.overwritten.has(resource));
  }

  loadOverwritten(resources) {
    for (const resource of resources.filter((resource) => this.overwritten.delete(resource))) {
      const fits = this.sequence.hasRoomFor(sizeOf(resource));
      this.add(fits ? this.sequence.load(this.encoder, resource) : { overflow: true });
    }
  }

  transfer(step, uses, writes) {
    this.add({ step, uses, writes });
  }
}

/** A compute pass as the page sees it. A copy cannot stand in a pass, so it may become several. */
class ComputePass {
  groups = new Map();
  debugGroups = [];
  immediates = [];

  constructor(commands, real, { label, timestampWrites } = {}) {
    Object.assign(this, { commands, real, label });
    const { querySet, endOfPassWriteIndex } = timestampWrites ?? {};
    if (endOfPassWriteIndex !== undefined) this.timestampWrites = { querySet, endOfPassWriteIndex };
  }

  /** Ends the real pass, lets `encode` use the encoder, and goes on in a new pass. */
  interrupt(encode) {
    for (const _ of this.debugGroups) call(this.real, "popDebugGroup");
    call(this.real, "end");
    const encoded = guarded(encode);
    const { label, timestampWrites } = this;
    this.real = call(this.commands.encoder, "beginComputePass", { label, timestampWrites });
    for (const name of this.debugGroups) call(this.real, "pushDebugGroup", name);
    call(this.real, "setPipeline", this.pipeline);
    for (const [index, { group, offsets }] of this.groups) {
      call(this.real, "setBindGroup", index, group, offsets);
    }
    if (this.immediates.length)
      call(this.real, "setImmediates", 0, Uint8Array.from(this.immediates));
    return encoded;
  }

  /** What the shader's variables are bound to now, with dynamic offsets applied. */
  bindings() {
    const { writable } = madeWith.get(this.pipeline);
    return [...this.groups]
      .sort(([a], [b]) => a - b)
      .flatMap(([index, { group, offsets }]) =>
        madeWith.get(group).flatMap(({ dynamicIndex, ...bound }) => {
          const mayWrite = writable ? writable.get(`${index}/${bound.binding}`) : true;
          if (mayWrite === undefined) return [];
          if (dynamicIndex >= 0) bound.offset += offsets[dynamicIndex];
          const written = Boolean(mayWrite && bound.resource && hasStorageUsage(bound.resource));
          return { ...bound, group: index, written };
        }),
      );
  }

  /** Notes a dispatch that comes next. Returns what to do after it, if it is being sampled. */
  beforeDispatch(grid, indirect) {
    const { commands } = this;
    const pipeline = madeWith.get(this.pipeline);
    if (!pipeline) return undefined; // WebGPU will refuse the dispatch.
    if (grid?.includes(0)) return commands.overwrite(null, "empty");
    const bindings = this.bindings();
    const bound = bindings.filter((binding) => binding.resource);
    const kernel = commands.recorder.kernel(pipeline, this, grid, bound);
    commands.calls[kernel.id] = (commands.calls[kernel.id] ?? 0) + 1;
    const uses = [...bound, ...(indirect ? [indirect] : [])].map((part) => part.resource);
    if (commands.needsLoading(uses)) this.interrupt(() => commands.loadOverwritten(uses));
    const named = ({ resource, written, ...rest }) => ({
      ...rest,
      resource: resource && describe(resource),
    });
    const step = {
      kind: "dispatch",
      kernel: kernel.id,
      grid,
      indirect: indirect && named(indirect),
      bindings: bindings.map(named),
      immediates: Uint8Array.from(this.immediates).toBase64(),
    };
    commands.add({ step, uses, writes: bound.filter((b) => b.written).map((b) => b.resource) });
    if (kernel.sampled || commands.samples.has(kernel)) return undefined;
    return this.#sample(kernel, step, bindings, indirect);
  }

  #sample(kernel, dispatch, bindings, indirect) {
    const { encoder, recorder, samples } = this.commands;
    const sizes = bindings.map(({ resource, size }) => size ?? (resource ? sizeOf(resource) : 0));
    const bytes = sizes.reduce((sum, size, i) => sum + size * (bindings[i].written ? 2 : 1), 0);
    if (!hasRoomFor(bytes)) return undefined; // A later call may find room.
    const take = ({ resource, offset, size }) => {
      return resource ? recorder.camera.take(encoder, resource, offset, size) : [];
    };
    const [before, grid] = this.interrupt(() => [bindings.map(take), take(indirect ?? {})]);
    return () => {
      const after = this.interrupt(() => bindings.map((b) => (b.written ? take(b) : [])));
      const data = { before: before.map(idsOf), after: after.map(idsOf), grid: idsOf(grid) };
      const snapshots = [...before, ...after, grid].flat();
      const isIdle = () => {
        return after.every((mips, i) =>
          mips.every((a, mip) => a.checksum === before[i][mip].checksum),
        );
      };
      samples.set(kernel, { message: { kind: "sample", dispatch, ...data }, snapshots, isIdle });
    };
  }
}

observe("GPUDevice", "createCommandEncoder", (device, encoder) => {
  encoders.set(encoder, new Commands(recorderOf(device), encoder));
});
observe("GPUCommandEncoder", "finish", (encoder, buffer) =>
  encoders.set(buffer, encoders.get(encoder)),
);
observe("GPUCommandEncoder", "beginComputePass", (encoder, pass, descriptor) => {
  computePasses.set(pass, new ComputePass(encoders.get(encoder), pass, descriptor ?? {}));
});

/** The bytes that `writeBuffer` or `setImmediates` takes from its last three arguments. */
function givenBytes(data, start = 0, count) {
  const each = data.BYTES_PER_ELEMENT ?? 1;
  const length = count === undefined ? data.byteLength - start * each : count * each;
  return new Uint8Array(data.buffer ?? data, (data.byteOffset ?? 0) + start * each, length);
}

const passState = {
  setPipeline: (pass, pipeline) => (pass.pipeline = pipeline),
  setBindGroup(pass, index, group, offsets = [], start = 0, count = Infinity) {
    if (group) pass.groups.set(index, { group, offsets: [...offsets].slice(start, start + count) });
    else pass.groups.delete(index);
  },
  setImmediates(pass, offset, ...data) {
    givenBytes(...data).forEach((byte, i) => (pass.immediates[offset + i] = byte));
  },
  pushDebugGroup: (pass, name) => pass.debugGroups.push(name),
  popDebugGroup: (pass) => pass.debugGroups.pop(),
};
const dispatches = {
  dispatchWorkgroups: (pass, x, y = 1, z = 1) => pass.beforeDispatch([x, y, z].map(Math.trunc)),
  dispatchWorkgroupsIndirect(pass, resource, offset) {
    return pass.beforeDispatch(undefined, { resource, offset, size: 12 });
  },
};
for (const [name, { value }] of Object.entries(natives.GPUComputePassEncoder)) {
  if (name === "constructor" || typeof value !== "function") continue;
  replace("GPUComputePassEncoder", name, (self, ...args) => {
    const pass = computePasses.get(self);
    if (!pass) return value.apply(self, args);
    const afterwards = guarded(() => dispatches[name]?.(pass, ...args));
    value.apply(pass.real, args);
    guarded(() => (afterwards ? afterwards() : passState[name]?.(pass, ...args)));
  });
}

replace("GPUCommandEncoder", "copyBufferToBuffer", (encoder, ...args) => {
  guarded(() => {
    const isShort = args[1] instanceof GPUBuffer; // The form without offsets.
    const [source, from, target, to, size] = isShort ? [args[0], 0, args[1], 0, args[2]] : args;
    noteCopy(encoders.get(encoder), source, from, target, to, size ?? source.size - from);
  });
  call(encoder, "copyBufferToBuffer", ...args);
});

function noteCopy(commands, source, from, target, offset, size) {
  const { sequence, encoder } = commands;
  if (!size || !sequence.open) return;
  if (source.usage & MAPPABLE) return commands.overwrite(target);
  const range = { source: describe(source).id, source_offset: from, size };
  if (!(target.usage & MAPPABLE)) {
    commands.loadOverwritten([source, target]);
    const step = { kind: "copy", ...range, target: describe(target).id, offset };
    commands.transfer(step, [source, target], [target]);
  } else if (!sequence.hasRoomFor(size)) {
    commands.add({ overflow: true });
  } else if (!commands.overwritten.has(source)) {
    const snapshots = sequence.camera.take(encoder, source, from, size);
    const step = { kind: "readback", ...range, data: snapshots[0].id };
    commands.add({ step, uses: [source], snapshots });
  }
}

observe("GPUCommandEncoder", "clearBuffer", (encoder, _, buffer, offset = 0, size) => {
  const commands = encoders.get(encoder);
  size ??= buffer.size - offset;
  if (!size || buffer.usage & MAPPABLE || commands.overwritten.has(buffer)) return;
  commands.transfer(
    { kind: "clear", target: describe(buffer).id, offset, size },
    [buffer],
    [buffer],
  );
});
for (const method of ["copyBufferToTexture", "copyTextureToTexture", "copyTextureToBuffer"]) {
  observe("GPUCommandEncoder", method, (encoder, _, __, { texture, buffer }) => {
    const isReadback = buffer && buffer.usage & MAPPABLE;
    if (!isReadback) encoders.get(encoder).overwrite(texture ?? buffer, "texture-copy");
  });
}
observe("GPUCommandEncoder", "resolveQuerySet", (encoder, _, __, ___, ____, buffer) => {
  encoders.get(encoder).overwrite(buffer);
});

// Of a render pass or a bundle, only what it may write matters.
function writtenByDrawing(drawing) {
  if (!renderPasses.has(drawing)) renderPasses.set(drawing, { written: new Set() });
  return renderPasses.get(drawing).written;
}
observe("GPUCommandEncoder", "beginRenderPass", (encoder, pass, descriptor) => {
  const attachments = [...descriptor.colorAttachments, descriptor.depthStencilAttachment];
  const views = attachments.flatMap((one) => [one?.view, one?.resolveTarget]).filter(Boolean);
  const written = new Set(views.map((view) => boundPart(view).resource));
  renderPasses.set(pass, { commands: encoders.get(encoder), written });
});
for (const type of ["GPURenderPassEncoder", "GPURenderBundleEncoder"]) {
  observe(type, "setBindGroup", (drawing, _, __, group) => {
    for (const { resource } of (fragmentsMayWrite && madeWith.get(group)) || []) {
      if (resource && hasStorageUsage(resource)) writtenByDrawing(drawing).add(resource);
    }
  });
}
observe("GPURenderBundleEncoder", "finish", (encoder, bundle) => {
  renderPasses.set(bundle, { written: writtenByDrawing(encoder) });
});
observe("GPURenderPassEncoder", "executeBundles", (pass, _, bundles) => {
  for (const bundle of bundles)
    writtenByDrawing(bundle).forEach((r) => writtenByDrawing(pass).add(r));
});
observe("GPURenderPassEncoder", "end", (pass) => {
  const { commands, written } = renderPasses.get(pass);
  commands.overwrite(null, "render-pass");
  for (const resource of written) commands.overwrite(resource);
});
