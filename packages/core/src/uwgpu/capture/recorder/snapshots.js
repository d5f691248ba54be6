// Copies what buffers and textures hold at a point among the page's commands, and sends it.

const CHUNK_BYTES = 4 << 20;
const ROW_ALIGNMENT = 256;
// Each snapshot ends with this word. If it is missing, WebGPU has refused the page's commands.
const RECEIPT = 0x75776770;
let bytesInFlight = 0;

/** The rows of each mip level as a copy lays them out. */
function mipLayouts(texture) {
  return Array.from({ length: texture.mipLevelCount }, (_, mip) => {
    const shrunk = (side) => Math.max(side >> mip, 1);
    const [width, height] = [shrunk(texture.width), shrunk(texture.height)];
    const slices = texture.depthOrArrayLayers;
    const depth = texture.dimension === "3d" ? shrunk(slices) : slices;
    const rowBytes = width * (config.texelBytes[texture.format] ?? 0);
    const pitch = Math.ceil(rowBytes / ROW_ALIGNMENT) * ROW_ALIGNMENT;
    return { extent: [width, height, depth], pitch, bytes: pitch * height * depth };
  });
}

function sizeOf(resource) {
  if (resource instanceof GPUBuffer) return resource.size;
  return mipLayouts(resource).reduce((sum, { bytes }) => sum + bytes, 0);
}

const hasRoomFor = (bytes) => bytesInFlight + bytes <= 3 * config.limit;

/** FNV-1a, by words. It only decides whether another call is worth sampling. */
function checksum(words) {
  let sum = 0;
  for (let i = 0; i < words.length; i++) sum = Math.imul(sum ^ words[i], 16777619);
  return sum;
}

function sendData(id, bytes) {
  const words = new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
  let same = 0;
  while (same < words.length && words[same] === words[0]) same++;
  // New buffers hold only zeros, and are half of all snapshots.
  if (same === words.length) return send({ kind: "filled", id, word: words[0] ?? 0, count: same });
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    const data = bytes.subarray(start, start + CHUNK_BYTES).toBase64();
    send({ kind: "data", id, data, last: start + CHUNK_BYTES >= bytes.length });
  }
}

/** Takes the snapshots of one device. */
class Camera {
  constructor(device) {
    this.device = device;
    const usage = GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    this.receipt = call(device, "createBuffer", { size: 4, usage });
    call(device.queue, "writeBuffer", this.receipt, 0, new Uint32Array([RECEIPT]));
  }

  /** Encodes copies of a buffer's range, or of each mip of a texture. `read` them after submit. */
  take(encoder, resource, offset = 0, size = resource.size) {
    if (resource instanceof GPUBuffer) {
      const whole = size & ~3; // A copy moves only whole words.
      const copy = (to) => call(encoder, "copyBufferToBuffer", resource, offset, to, 0, whole);
      return [this.#stage(encoder, whole, copy)];
    }
    if (resource.sampleCount > 1) return [this.#refuse("a multisampled texture cannot be read")];
    if (!config.texelBytes[resource.format]) {
      return [this.#refuse(`a texture of ${resource.format} cannot be read`)];
    }
    return mipLayouts(resource).map(({ extent, pitch, bytes }, mipLevel) =>
      this.#stage(encoder, bytes, (buffer) => {
        const target = { buffer, bytesPerRow: pitch, rowsPerImage: extent[1] };
        call(encoder, "copyTextureToBuffer", { texture: resource, mipLevel }, target, extent);
      }),
    );
  }

  /** Sends snapshots once the GPU has made them. Their commands must have been submitted. */
  read(snapshots) {
    const sent = snapshots.filter(({ staging }) => staging).map((one) => this.#send(one));
    const all = Promise.all(sent);
    awaitLater(all);
    return all;
  }

  async #send(snapshot) {
    const { id, staging, size } = snapshot;
    try {
      await call(staging, "mapAsync", GPUMapMode.READ);
      const words = new Uint32Array(call(staging, "getMappedRange"));
      if (words.at(-1) === RECEIPT) {
        snapshot.checksum = checksum(words);
        sendData(id, new Uint8Array(words.buffer, 0, size));
      } else {
        send({ kind: "missing", id, cause: "WebGPU refused the page's commands" });
      }
    } catch {
      send({ kind: "missing", id, cause: "the page's device was lost" });
    }
    this.discard([snapshot]);
  }

  discard(snapshots) {
    for (const { staging, size } of snapshots.filter((snapshot) => snapshot.staging)) {
      call(staging, "destroy");
      bytesInFlight -= size;
    }
  }

  #stage(encoder, size, copyTo) {
    if (size + 4 > this.device.limits.maxBufferSize) {
      return this.#refuse("its data is too large for a buffer of the page's device");
    }
    const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
    const staging = call(this.device, "createBuffer", { size: size + 4, usage });
    bytesInFlight += size;
    copyTo(staging);
    call(encoder, "copyBufferToBuffer", this.receipt, 0, staging, size, 4);
    return { id: newId(), staging, size };
  }

  #refuse(cause) {
    const id = newId();
    send({ kind: "missing", id, cause });
    return { id };
  }
}

const idsOf = (snapshots) => snapshots.map((snapshot) => snapshot.id);
