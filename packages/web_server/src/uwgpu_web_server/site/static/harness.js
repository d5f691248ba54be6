// The page's Python, and a copy of its run that outlives it.
import { Harness } from "./uwgpu/client.js";

let harness;
let runText;
let backup;

/** The worker. One that has died is replaced, and the new one is given the run. */
export function python() {
  if (!harness || harness.ended) {
    harness = new Harness();
    if (runText) harness.call("open_run", { data: new TextEncoder().encode(runText) }).catch(() => {});
  }
  return harness;
}

/** Ends the worker's downloads, where it could not measure anyway. */
export const dismissPython = () => harness?.close();

/** Remembers the text of the worker's run file. With none, a new run begins. */
export function keepRun(text) {
  runText = text;
  backup = { results: [], shaders: {} };
}

/** Stores what Python sends of a run that is under way. */
export function backUp({ head, index, result, shaders }) {
  if (head) backup.head = head;
  else backup.results[index] = result;
  Object.assign(backup.shaders, shaders);
}

/** Makes a run file of the backup, if that has a result, and returns its text. */
export function restoreRun() {
  const results = backup.results.filter(Boolean);
  if (results.length) {
    const rest = `"shaders":${JSON.stringify(backup.shaders)},"results":[${results.join(",")}]`;
    runText = `${backup.head.slice(0, -1)},${rest}}\n`;
  }
  return runText;
}
