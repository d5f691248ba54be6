// Follows one device's queue, so that its compute work can be replayed as a whole.
//
// Dispatches, copies, clears and `writeBuffer` are steps. Whatever else fills a resource, such as
// a mapping or a render pass, only makes it unknown, and it is loaded from a snapshot at its next
// use. An encoder collects events of the form { step, uses, writes, snapshots, loads, forgets }.

class Sequence {
  open = true;
  #known = new WeakSet();
  #written = new Set();
  #bytes = 0;
  #steps = 0;

  constructor(id, camera) {
    Object.assign(this, { id, camera });
  }

  hasRoomFor(bytes) {
    return this.open && this.#bytes + bytes <= config.limit && hasRoomFor(bytes);
  }

  forget(resource) {
    this.#known.delete(resource);
    this.#written.delete(resource);
  }

  /** An event that loads a resource as it is at this point of an encoder. */
  load(encoder, resource) {
    const snapshots = this.camera.take(encoder, resource);
    const step = { kind: "load", resource: describe(resource), data: idsOf(snapshots) };
    return { step, snapshots, loads: resource };
  }

  write(buffer, offset, bytes) {
    if (!this.open || !this.#known.has(buffer) || !bytes.length) return;
    if (!this.hasRoomFor(bytes.length) || this.#steps >= config.steps) return this.forget(buffer);
    const data = newId();
    sendData(data, bytes.slice());
    this.#bytes += bytes.length;
    if (bytes.length === buffer.size) this.#written.delete(buffer);
    this.#send([{ kind: "write", target: describe(buffer).id, offset, data }]);
  }

  /**
   * Takes in the events of a command buffer that is about to be submitted. Snapshots of what it
   * starts from go into `ahead`, an encoder. Returns the snapshots to read after the submit.
   */
  add(events, ahead) {
    const own = events.flatMap((event) => event.snapshots ?? []);
    const { unknown, bytes } = this.#survey(events);
    const isTooLong = this.#steps + events.length > config.steps;
    if (isTooLong || !this.hasRoomFor(bytes) || events.some((event) => event.overflow)) {
      this.camera.discard(own);
      return this.close(ahead, isTooLong ? "steps" : "size");
    }
    this.#bytes += bytes;
    const all = [...[...unknown].map((resource) => this.load(ahead(), resource)), ...events];
    for (const { loads, forgets, writes = [] } of all) {
      if (loads || forgets) this.forget(loads ?? forgets);
      if (loads) this.#known.add(loads);
      for (const resource of writes) this.#written.add(resource);
    }
    this.#send(all.flatMap((event) => event.step ?? []));
    return all.flatMap((event) => event.snapshots ?? []);
  }

  /** What must be loaded ahead of some events, and the bytes that they add to the sequence. */
  #survey(events) {
    const [unknown, loaded, written] = [new Set(), new Set(), new Set()];
    let bytes = 0;
    for (const { uses = [], writes = [], snapshots = [], loads } of events) {
      if (loads) loaded.add(loads);
      for (const used of uses) if (!loaded.has(used) && !this.#known.has(used)) unknown.add(used);
      for (const resource of writes) if (!this.#written.has(resource)) written.add(resource);
      for (const { size = 0 } of snapshots) bytes += size;
    }
    for (const resource of [...unknown, ...written]) bytes += sizeOf(resource);
    return { unknown, bytes };
  }

  /** Snapshots of what the steps have left in those of some resources that they wrote. */
  finals(resources, encoder) {
    const wanted = resources.filter((r) => this.#written.has(r) && !canvasTextures.has(r));
    return wanted.flatMap((resource) => {
      const snapshots = this.camera.take(encoder(), resource);
      this.#send([{ kind: "final", target: describe(resource).id, data: idsOf(snapshots) }]);
      this.forget(resource);
      return snapshots;
    });
  }

  /** `limit` names what cuts the sequence short, if the page's work goes on. */
  close(encoder, limit) {
    if (!this.open) return [];
    this.open = false;
    if (limit) send({ kind: "cut", device: this.id, limit });
    return this.finals([...this.#written], encoder);
  }

  #send(steps) {
    this.#steps += steps.length;
    if (steps.length) send({ kind: "steps", device: this.id, steps });
  }
}
