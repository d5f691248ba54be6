// Whether this browser can measure, which is known before the harness loads, and on which GPU.
import { $ } from "./dom.js";
import { dismissPython, python } from "./harness.js";

const WAYS_TO_ASK = [{}, { forceFallbackAdapter: true }];

/** Resolves to the key of the page's advice, or to nothing if there is an adapter. */
async function obstacle() {
  if (!isSecureContext) return "insecure";
  if (!navigator.gpu) return "unsupported";
  for (const options of WAYS_TO_ASK) {
    if (await navigator.gpu.requestAdapter(options).catch(() => null)) return undefined;
  }
  return "blocked";
}

function showCard(state, name, details = "", notes = []) {
  if (!$("gpu")) return;
  $("gpu").dataset.state = state;
  $("gpu-name").textContent = name;
  $("gpu-details").textContent = details;
  $("gpu-notes").textContent = notes.join(" ");
  $("gpu-retry").hidden = state !== "failed";
  $("gpu-page").hidden = state !== "found";
}

/** Names the GPU on the home page's card. */
export async function detect() {
  if (!$("gpu") || !navigator.gpu || ["looking", "found"].includes($("gpu").dataset.state)) return;
  showCard("looking", "Looking…", "The harness is Python, up to 15 MB, and loads once.");
  try {
    const { name, details, notes } = await python().call("detect");
    showCard("found", name, details, notes);
    $("gpu-page").search = new URLSearchParams({ name });
  } catch (error) {
    if ($("no-webgpu").hidden) showCard("failed", "Not detected", error.message);
  }
}

/** Resolves to whether benchmarks can run here. If not, the page says why. */
export async function checkWebGpu() {
  const why = await obstacle();
  if (!why) return true;
  $("no-webgpu-advice").textContent = $("no-webgpu").dataset[why];
  $("no-webgpu").hidden = false;
  showCard("absent", "No WebGPU here", "Everyone's results are still open to you.");
  dismissPython();
  return false;
}

$("gpu-retry")?.addEventListener("click", detect);
