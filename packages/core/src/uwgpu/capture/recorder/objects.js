// Remembers how the page made its WebGPU objects, as they do not tell.

const madeWith = new WeakMap();
const askedUsage = new WeakMap();
const canvasTextures = new WeakSet();
const descriptions = new WeakMap();
const shaderIds = new Map();
const TRANSIENT_ATTACHMENT = 0x20;
const MAPPABLE = GPUBufferUsage.MAP_READ | GPUBufferUsage.MAP_WRITE;
let fragmentsMayWrite = false;

/** Makes each new buffer or texture readable by a copy, and hides that from the page. */
function allowCopies(type, method, copySource, notWith) {
  replace("GPUDevice", method, (device, descriptor) => {
    const usage = descriptor?.usage;
    if (!usage || usage & notWith) return call(device, method, descriptor);
    const made = call(device, method, { ...descriptor, usage: usage | copySource });
    askedUsage.set(made, usage);
    return made;
  });
  Object.defineProperty(globalThis[type].prototype, "usage", {
    get() {
      return askedUsage.get(this) ?? natives[type].usage.get.call(this);
    },
  });
}
allowCopies("GPUBuffer", "createBuffer", GPUBufferUsage.COPY_SRC, MAPPABLE);
allowCopies("GPUTexture", "createTexture", GPUTextureUsage.COPY_SRC, TRANSIENT_ATTACHMENT);

replace("GPUCanvasContext", "configure", (context, configuration) => {
  const usage = configuration?.usage ?? GPUTextureUsage.RENDER_ATTACHMENT;
  call(context, "configure", { ...configuration, usage: usage | GPUTextureUsage.COPY_SRC });
  askedUsage.set(context, usage);
});
observe("GPUCanvasContext", "getConfiguration", (context, configuration) => {
  if (configuration) configuration.usage = askedUsage.get(context);
});
observe("GPUCanvasContext", "getCurrentTexture", (context, texture) => {
  askedUsage.set(texture, askedUsage.get(context));
  canvasTextures.add(texture);
});

/** A buffer or a texture, as messages name it. */
function describe(resource) {
  if (!descriptions.has(resource)) {
    const { size, format, dimension, width, height } = resource;
    const [slices, mips] = [resource.depthOrArrayLayers, resource.mipLevelCount];
    descriptions.set(resource, {
      id: newId(),
      size,
      format,
      dimension,
      width,
      height,
      slices,
      mips,
    });
  }
  return descriptions.get(resource);
}

observe("GPUDevice", "createShaderModule", (_, module, { code }) =>
  madeWith.set(module, `${code}`),
);
observe("GPUDevice", "createSampler", (_, sampler, given) => madeWith.set(sampler, { ...given }));
observe("GPUTexture", "createView", (texture, view, given) => {
  madeWith.set(view, { texture, view: { ...given } });
});
observe("GPUDevice", "createBindGroupLayout", (_, layout, { entries }) => {
  const dynamic = [...entries].filter((entry) => entry.buffer?.hasDynamicOffset);
  madeWith.set(
    layout,
    dynamic.map((entry) => entry.binding).sort((a, b) => a - b),
  );
});
observe("GPUDevice", "createPipelineLayout", (_, layout, { bindGroupLayouts }) => {
  madeWith.set(
    layout,
    [...bindGroupLayouts].map((one) => madeWith.get(one)),
  );
});
for (const type of ["GPUComputePipeline", "GPURenderPipeline"]) {
  observe(type, "getBindGroupLayout", (pipeline, layout, index) => {
    madeWith.set(layout, madeWith.get(pipeline)?.dynamicBindings?.[index]);
  });
}
observe("GPUDevice", "createBindGroup", (_, group, { layout, entries }) => {
  const dynamic = madeWith.get(layout) ?? [];
  const bound = [...entries].map(({ binding, resource }) => {
    return { binding, dynamicIndex: dynamic.indexOf(binding), ...boundPart(resource) };
  });
  madeWith.set(
    group,
    bound.sort((a, b) => a.binding - b.binding),
  );
});

/** What an entry of a bind group or an attachment refers to. An external texture gives nothing. */
function boundPart(given) {
  if (given instanceof GPUSampler) return { sampler: madeWith.get(given) };
  if (given instanceof GPUTexture) return { resource: given, view: {} };
  if (given instanceof GPUTextureView) {
    const { texture, view } = madeWith.get(given);
    return { resource: texture, view };
  }
  const { buffer, offset = 0, size } = given instanceof GPUBuffer ? { buffer: given } : given;
  return buffer ? { resource: buffer, offset, size: size ?? buffer.size - offset } : {};
}

function hasStorageUsage(resource) {
  const isBuffer = resource instanceof GPUBuffer;
  return resource.usage & (isBuffer ? GPUBufferUsage.STORAGE : GPUTextureUsage.STORAGE_BINDING);
}

/**
 * A glance at a shader, to spare snapshots: for each `group/binding`, whether it may be written.
 * Gives nothing if it is in doubt. Python reads the shader properly.
 */
function glanceAtBindings(code) {
  const bare = code.replace(/\/\/.*|\/\*[^]*?\*\//g, " ");
  if (bare.includes("*/")) return undefined; // The comments are nested.
  const writable = new Map();
  for (const declaration of bare.split(/[;}]/).filter((text) => /@\s*binding\b/.test(text))) {
    const group = declaration.match(/@\s*group\s*\(\s*(\d+)[ui]?\s*\)/);
    const binding = declaration.match(/@\s*binding\s*\(\s*(\d+)[ui]?\s*\)/);
    if (!group || !binding) return undefined;
    const readOnly = /var\s*<\s*(uniform|storage\s*(,\s*read\s*)?)>|:\s*texture_(?!storage)/;
    const address = `${group[1]}/${binding[1]}`;
    writable.set(address, writable.get(address) || !readOnly.test(declaration));
  }
  return writable;
}

function describePipeline({ label, layout, compute: { module, entryPoint, constants } }) {
  const code = madeWith.get(module);
  if (!shaderIds.has(code)) {
    shaderIds.set(code, newId());
    send({ kind: "shader", id: shaderIds.get(code), code: code.toWellFormed() });
  }
  const settings = Object.entries(constants ?? {}).map(([key, value]) => [key, Number(value)]);
  return {
    label: label || module.label,
    dynamicBindings: madeWith.get(layout),
    writable: glanceAtBindings(code),
    program: {
      shader: shaderIds.get(code),
      entry: entryPoint,
      constants: Object.fromEntries(settings.sort()),
    },
  };
}

function describeRenderPipeline({ layout, fragment }) {
  fragmentsMayWrite ||= /read_write|texture_storage/.test(madeWith.get(fragment?.module) ?? "");
  return { dynamicBindings: madeWith.get(layout) };
}

const pipelineKinds = { Compute: describePipeline, Render: describeRenderPipeline };
for (const [kind, describeIt] of Object.entries(pipelineKinds)) {
  observe("GPUDevice", `create${kind}Pipeline`, (_, pipeline, descriptor) => {
    madeWith.set(pipeline, describeIt(descriptor));
  });
  observe("GPUDevice", `create${kind}PipelineAsync`, (_, promise, descriptor) => {
    const described = describeIt(descriptor);
    awaitLater(promise.then((pipeline) => madeWith.set(pipeline, described)));
  });
}
