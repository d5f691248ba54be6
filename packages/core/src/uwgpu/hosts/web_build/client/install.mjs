// Puts the harness into a fresh Pyodide, in a page's worker and in Dawn's process alike.
import "./replay.mjs";

/** Writes out a zip that only stores, as ours do. `unpackArchive` takes three times as long. */
function unpack(files, zip) {
  const FILE_HEADER = 0x04034b50;
  const [view, decoder] = [new DataView(zip), new TextDecoder()];
  let folder;
  for (let at = 0; view.getUint32(at, true) === FILE_HEADER; ) {
    const [size, nameLength] = [view.getUint32(at + 18, true), view.getUint16(at + 26, true)];
    const path = `/uwgpu/${decoder.decode(new Uint8Array(zip, at + 30, nameLength))}`;
    const start = at + 30 + nameLength + view.getUint16(at + 28, true);
    const parent = path.slice(0, path.lastIndexOf("/"));
    if (parent !== folder) files.mkdirTree((folder = parent));
    if (!path.endsWith("/")) files.writeFile(path, new Uint8Array(zip, start, size));
    at = start + size;
  }
}

/** Unpacks the zips, each an ArrayBuffer, and returns `dispatch` of uwgpu/page/calls.py. */
export function install(pyodide, zips, onFatal) {
  // Python cannot report its own end, as by a lack of memory, and Pyodide has no public hook for it.
  pyodide._api.on_fatal = onFatal;
  for (const zip of zips) unpack(pyodide.FS, zip);
  pyodide.runPython("import sys; sys.path.append('/uwgpu'); sys.dont_write_bytecode = True");
  return pyodide.pyimport("uwgpu.page.calls").dispatch.copy();
}
