// Loads Pyodide and the harness, then passes the page's calls to Python.
import config from "./config.js";
import "./replay.mjs";

const library = (name) => new URL(config.libraries.pyodide + name, import.meta.url).href;

/** Reports a failed download, after which Pyodide would only print a warning and wait forever. */
function arrival(promise) {
  return promise.catch((error) => {
    // Any other error is the code's own, such as WebAssembly that this browser cannot compile.
    postMessage(error instanceof TypeError ? { undownloaded: true } : { fatal: error.message });
    throw error;
  });
}

async function fetchWhole(url, options) {
  const response = await plainFetch(url, options);
  if (!response.ok) throw new TypeError(`${url} answered ${response.status}`);
  return response;
}

const download = (url) => arrival(fetchWhole(url).then((response) => response.arrayBuffer()));

const [plainFetch, plainInstantiate] = [fetch.bind(globalThis), WebAssembly.instantiateStreaming];
globalThis.fetch = (url, options) => arrival(fetchWhole(url, options));
WebAssembly.instantiateStreaming = (...given) => arrival(plainInstantiate(...given));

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

async function load() {
  // Everything is asked for at once. Pyodide starts up while the libraries still arrive.
  const print = (text) => postMessage({ print: text });
  const runtime = Promise.all([
    arrival(import(library("pyodide.mjs"))),
    arrival(import(library("pyodide.asm.mjs"))),
  ]).then(([{ loadPyodide }, module]) =>
    loadPyodide({
      indexURL: library(""),
      createPyodideModule: module.default,
      lockFileContents: { info: { abi_version: config.abi }, packages: {} },
      stdout: print,
      stderr: print,
    }),
  );
  const [pyodide, wheels, ours] = await Promise.all([
    runtime,
    download(library("wheels.zip")),
    download(new URL("python.zip", import.meta.url)),
  ]);
  [globalThis.fetch, WebAssembly.instantiateStreaming] = [plainFetch, plainInstantiate];
  // Python cannot report its own end, as by a lack of memory, and Pyodide has no public hook for it.
  pyodide._api.on_fatal = (error) => postMessage({ fatal: error.message });
  for (const zip of [wheels, ours]) unpack(pyodide.FS, zip);
  pyodide.runPython("import sys; sys.path.append('/uwgpu'); sys.dont_write_bytecode = True");
  return pyodide.pyimport("uwgpu.page.calls").dispatch.copy();
}

const loaded = load();

onmessage = async ({ data: { id, name, args, bytes, touchPoints } }) => {
  // A worker's navigator lacks this, and it alone tells an iPad from a Mac.
  navigator.maxTouchPoints = touchPoints;
  try {
    const dispatch = await loaded;
    const answer = await dispatch(name, args, bytes, (item) => postMessage({ id, item }));
    postMessage({ id, answer });
  } catch (error) {
    postMessage({ fatal: error.message });
  }
};
