// Loads Pyodide and the harness, then passes the page's calls to Python.
import config from "./config.js";
import { install } from "./install.mjs";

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
  return install(pyodide, [wheels, ours], (error) => postMessage({ fatal: error.message }));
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
