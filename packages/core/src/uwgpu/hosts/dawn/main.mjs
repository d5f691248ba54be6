// Runs the harness under Pyodide in Node. Each plan is a line of standard input, and each message
// a line of standard output. The one argument is the folder that worker.py has filled.
import { readFileSync, readSync, writeSync } from "node:fs";
import { join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { setFlagsFromString } from "node:v8";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { install } from "../web_build/client/install.mjs";

// Nothing is buffered, so what was said before an abort arrives. A full pipe is tried again.
function say(message) {
  const line = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let written = 0; written < line.length; ) {
    try {
      written += writeSync(1, line, written);
    } catch (error) {
      if (error.code !== "EAGAIN") throw error;
    }
  }
}

function fail(error) {
  say({ error: { name: "Fatal", message: `Python stopped running: ${error.message}` } });
  process.exit(1);
}

// The pipe closes when the parent ends, however it ends. A thread of its own sees that even while
// Python is stuck in a loop.
function listen() {
  const chunk = Buffer.alloc(1 << 20);
  let parts = [];
  for (let size; (size = readSync(0, chunk)); ) {
    parts.push(Buffer.from(chunk.subarray(0, size)));
    // The parent sends no plan before the last one is answered, so a line ends with a chunk.
    if (chunk[size - 1] === "\n".charCodeAt(0)) {
      parentPort.postMessage(Buffer.concat(parts).toString());
      parts = [];
    }
  }
}

async function load(folder) {
  const read = (name) => new Uint8Array(readFileSync(join(folder, name))).buffer;
  const importFile = (...parts) => import(pathToFileURL(join(...parts)));
  const config = JSON.parse(readFileSync(join(folder, "config.json")));
  const { create, globals } = await importFile(config.dawn, "index.js");
  const { version } = JSON.parse(readFileSync(join(config.dawn, "package.json")));
  Object.assign(globalThis, globals, { dawn: { create, version } });

  // By default V8 optimises much of Python that runs only while it starts, which on a small
  // machine takes a third of that time. What stays hot is still optimised.
  setFlagsFromString("--wasm-tiering-budget=50000000");
  const print = (text) => say({ print: text });
  const { loadPyodide } = await importFile(folder, "pyodide.mjs");
  const pyodide = await loadPyodide({
    indexURL: folder + sep,
    lockFileContents: { info: { abi_version: config.abi }, packages: {} },
    stdin: () => null,
    stdout: print,
    stderr: print,
  });
  const dispatch = install(pyodide, ["wheels.zip", "python.zip"].map(read), fail);
  const onItem = (item) => say({ event: JSON.parse(item) });
  const call = async (name, args) =>
    JSON.parse(await dispatch(name, JSON.stringify(args), undefined, onItem));
  const { error } = await call("start", config.start);
  if (error) throw error;
  return call;
}

if (isMainThread) {
  process.on("SIGINT", () => {}); // Ctrl-C is the parent's business.
  process.on("uncaughtException", fail);
  const loaded = load(process.argv[2]);
  new Worker(new URL(import.meta.url)).on("message", async (plan) => {
    const { error } = await (await loaded)("run_plan", { plan });
    say(error ? { error } : { done: true });
  });
} else {
  try {
    listen();
  } finally {
    process.kill(process.pid, "SIGKILL");
  }
}
