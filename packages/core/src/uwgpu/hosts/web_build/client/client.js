// A page's side of the worker that runs the Python harness, and the loader of the charts.
import config from "./config.js";

const NOT_BUILT = "This server has no web build yet. Its operator can run `uwgpu-server build`.";

const NOT_DOWNLOADED = "The harness did not download. Check your connection, and try again.";

const failure = (name, message) => Object.assign(new Error(message), { name });

export class Harness {
  #worker;
  #calls = new Map();
  #count = 0;
  #fatal;

  /** Starts loading at once. Calls may be made before `ready`, and wait their turn. */
  constructor({ onPrint = console.log } = {}) {
    if (config.libraries.pyodide) {
      this.#worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
      this.#worker.onerror = ({ message }) => (message ? this.close(message) : this.#undownloaded());
      this.#worker.onmessage = ({ data }) => {
        if ("print" in data) onPrint(data.print);
        else if ("undownloaded" in data) this.#undownloaded();
        else if ("fatal" in data) this.close(data.fatal);
        else this.#receive(data);
      };
    } else {
      this.#fatal = failure("NotBuilt", NOT_BUILT);
    }
    this.ready = this.call("start", config.start);
    this.ready.catch((error) => this.#end(error));
    const report = () => this.call("set_hidden", { hidden: document.hidden }).catch(() => {});
    document.addEventListener("visibilitychange", report);
    report();
  }

  /** Whether every further call would fail, so that a page needs a new harness. */
  get ended() {
    return Boolean(this.#fatal);
  }

  /** Calls Python. `args.data` may be a Uint8Array. A generator's items go to `onItem`. */
  call(name, { data, ...args } = {}, onItem = () => {}) {
    if (this.#fatal) return Promise.reject(this.#fatal);
    return new Promise((resolve, reject) => {
      const id = this.#count++;
      this.#calls.set(id, { resolve, reject, onItem });
      const touchPoints = navigator.maxTouchPoints;
      this.#worker.postMessage({ id, name, args: JSON.stringify(args), bytes: data, touchPoints });
    });
  }

  /** Ends the worker. Open and later calls fail with the reason. */
  close(reason = "it was closed") {
    this.#end(failure("WorkerFailed", `Python stopped running in this page: ${reason}`));
  }

  #undownloaded() {
    this.#end(failure("WorkerFailed", NOT_DOWNLOADED));
  }

  #end(error) {
    this.#fatal ??= error;
    this.#worker?.terminate();
    for (const { reject } of this.#calls.values()) reject(this.#fatal);
    this.#calls.clear();
  }

  #receive({ id, item, answer }) {
    const call = this.#calls.get(id);
    if (!call) return;
    if (item !== undefined) return call.onItem(JSON.parse(item));
    this.#calls.delete(id);
    const { value, error } = JSON.parse(answer);
    if (error) call.reject(failure(error.name, error.message));
    else call.resolve(value);
  }
}

let charts;

function loadScript(name) {
  const script = document.createElement("script");
  script.src = new URL(config.libraries.charts + name, import.meta.url);
  script.async = false; // They download together, and run in order.
  document.head.append(script);
  return new Promise((resolve, reject) => {
    script.onload = resolve;
    script.onerror = () => reject(failure("NetworkError", "the chart library did not download"));
  });
}

/** Draws a Vega-Lite spec within the content security policy: no `eval`, no injected style. */
export async function drawChart(element, spec, options = {}) {
  if (!config.libraries.charts) throw failure("NotBuilt", NOT_BUILT);
  charts ??= Promise.all(["vega", "vega-lite", "vega-embed"].map((n) => loadScript(`${n}.min.js`)));
  await charts.catch((error) => {
    charts = undefined; // The next chart asks for it again.
    throw error;
  });
  return globalThis.vegaEmbed(element, spec, {
    ast: true,
    actions: false,
    defaultStyle: false,
    renderer: "svg",
    tooltip: { disableDefaultStyle: true },
    ...options,
  });
}
