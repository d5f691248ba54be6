// The recorder runs before a page's or a worker's own scripts. Python joins the files of this
// folder into one function, whose arguments are `post` and `config`. This file hooks methods.

const natives = {};
for (const type of Object.getOwnPropertyNames(globalThis).filter((n) => n.startsWith("GPU"))) {
  natives[type] = Object.getOwnPropertyDescriptors(globalThis[type].prototype ?? {});
}
const stringify = JSON.stringify;
const send = (message) => post(stringify(message));

let lastId = 0;
const newId = () => ++lastId;

/** Calls a WebGPU method past our hooks and the page's. */
function call(object, name, ...args) {
  return natives[object[Symbol.toStringTag]][name].value.apply(object, args);
}

/** A fault of ours is reported to the terminal, and never thrown at the page. */
function guarded(action) {
  try {
    return action();
  } catch (error) {
    send({ kind: "fault", text: String(error) });
  }
}

/** Puts `replacement(self, ...args)` in place of a method, if this browser has it. */
function replace(type, name, replacement) {
  const prototype = globalThis[type]?.prototype;
  if (!prototype?.[name]) return;
  const apply = (_, self, args) => replacement(self, ...args);
  prototype[name] = new Proxy(prototype[name], { apply });
}

/** Calls `observer(self, result, ...args)` after each call of a method that does not throw. */
function observe(type, name, observer) {
  const method = globalThis[type]?.prototype[name];
  replace(type, name, (self, ...args) => {
    const result = method.apply(self, args);
    guarded(() => observer(self, result, ...args));
    return result;
  });
}

const underWay = new Set();

/** Notes work that the recording must wait for. */
function awaitLater(promise) {
  const settled = promise.catch(() => {}).then(() => underWay.delete(settled));
  underWay.add(settled);
}

const allDone = () => Promise.all(underWay);
