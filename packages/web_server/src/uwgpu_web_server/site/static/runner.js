// Runs what the set-up form selects, or opens a run file, and shows what Python makes of it.
import { showCharts } from "./charts.js";
import { $, element, fromTemplate, say } from "./dom.js";
import { rank, resetSending, share, showTiles, undelivered, withholdSending } from "./sending.js";
import { closeRows, showRows, updateRow } from "./table.js";
import { Harness } from "./uwgpu/client.js";

const REOPENED =
  "The GPU device was lost or ran out of memory. The results that it hit say so, " +
  "and the run goes on with a new device.";

const DISCARD =
  "The server has not confirmed that your last run was shared. Discard it here? " +
  "Cancel to retry sharing, or to download it first.";

const form = $("setup");
const axes = [...form.querySelectorAll("[name^='run.']")];
const controls = ["run", "run-and-share", "file", "share", "rank"].map($).filter(Boolean);

let harness;
let busy = false;

const python = () => (harness ??= new Harness());

function complain(error, lead = "") {
  // The next attempt starts a new worker.
  if (error.name === "WorkerFailed") harness = undefined;
  say("problem", lead + error.message);
}

/** Does one thing at a time, as the worker holds one run. */
async function exclusively(task) {
  if (busy) return;
  const setBusy = (value) => {
    busy = value;
    for (const control of controls) control.disabled = value;
  };
  setBusy(true);
  try {
    await task();
  } finally {
    setBusy(false);
  }
}

const mayReplace = () => !undelivered || confirm(DISCARD);

function notice(text) {
  if ([...$("notices").children].some((shown) => shown.textContent === text)) return;
  $("notices").append(element("p", "notice", text));
}

function showDevice({ name, details, notes }) {
  $("measured-on").textContent = [name, details].filter(Boolean).join(" · ");
  notes.forEach(notice);
}

function begin(title, status) {
  $("output-title").textContent = title;
  $("status").textContent = status;
  for (const id of ["measured-on", "count", "notices", "own-charts"]) $(id).replaceChildren();
  $("afterwards").hidden = $("summary").hidden = $("progress").hidden = true;
  say("problem");
  resetSending();
  showRows([]);
  $("output").hidden = false;
  $("output-title").focus({ preventScroll: true });
  $("output").scrollIntoView();
}

async function conclude(status) {
  const counts = Object.entries(closeRows());
  $("status").textContent = status;
  $("count").textContent = counts.map(([state, count]) => `${count} ${state}`).join(", ");
  if (!harness || counts.every(([state]) => state === "not run")) return;
  try {
    const text = await python().call("run_json");
    const { file, rated, tiles, portrait } = await python().call("summarise");
    URL.revokeObjectURL($("download").href);
    $("download").href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    $("download").download = file;
    showTiles(tiles);
    if (!rated) withholdSending();
    $("portrait").replaceChildren(...portrait.map((f) => fromTemplate("finding-template", f)));
    $("afterwards").hidden = $("summary").hidden = false;
  } catch (error) {
    return complain(error);
  }
  await showCharts($("own-charts"), (width) => python().call("charts", { width }));
}

function selection() {
  const fields = new FormData(form);
  // As a list, "8,16" is two values on every axis. As text it could be one workgroup shape.
  const given = axes
    .filter((axis) => axis.value.trim())
    .map((axis) => [axis.name.slice("run.".length), axis.value.split(",")]);
  return {
    names: form.dataset.benchmark ? [form.dataset.benchmark] : [],
    groups: fields.getAll("group"),
    params: Object.fromEntries(given),
    sweep: fields.has("sweep"),
    quick: fields.has("quick"),
  };
}

/** Resolves to whether the run went to its end. */
async function measure(selected, onPlanned) {
  let [stopped, devices] = [false, 0];
  const stopping = new Promise((resolve) => ($("stop").onclick = resolve));
  stopping.then(() => (stopped = true));
  await Promise.race([python().ready, stopping]);
  if (stopped) return false;
  const running = python().call("run", selected, (item) => {
    if (item.kind === "planned") {
      onPlanned();
      $("status").textContent = "Measuring. Keep this tab in front.";
      showRows(item.rows);
    } else if (item.kind === "device") {
      if (devices++) notice(REOPENED);
      showDevice(item);
    } else if (item.kind === "row") {
      updateRow(item);
      Object.assign($("progress"), { max: item.total, value: item.done });
      $("count").textContent = `${item.done} of ${item.total}`;
    } else {
      notice(item.text);
    }
  });
  await Promise.race([running, stopping]);
  if (stopped) {
    $("status").textContent = "Stopping…";
    await Promise.all([running, python().call("stop")]);
  }
  return !stopped;
}

async function run(andShare) {
  const selected = selection();
  if (!selected.names.length && !selected.groups.length) {
    return say("problem", "Choose at least one group to measure.");
  }
  if (!mayReplace()) return;
  let [begun, finished] = [false, false];
  const beginOnce = () => {
    if (begun) return;
    begun = true;
    begin("Your results", "Loading the harness, up to 15 MB on a first visit…");
    $("progress").removeAttribute("value");
    $("progress").hidden = $("stop").hidden = false;
  };
  // An earlier run stays until the selection has proved valid.
  if ($("afterwards").hidden) beginOnce();
  try {
    finished = await measure(selected, beginOnce);
  } catch (error) {
    complain(error);
    $("output").hidden = !$("measured-on").textContent;
    $("problem").scrollIntoView({ block: "center" });
  }
  if (!begun) return;
  if (document.activeElement === $("stop")) $("output-title").focus();
  $("progress").hidden = $("stop").hidden = $("paused").hidden = true;
  await conclude(finished ? "Finished." : "Stopped.");
  if (finished && andShare && !$("share").hidden) await share(python());
}

async function open(file) {
  if (!mayReplace()) return;
  let opened;
  try {
    const limit = $("file").dataset.limit;
    if (file.size > limit) throw new Error(`it is larger than the limit of ${limit >> 20} MiB`);
    opened = await python().call("open_run", { data: new Uint8Array(await file.arrayBuffer()) });
  } catch (error) {
    return complain(error, `${file.name} was not opened: `);
  }
  begin(file.name, "");
  showDevice(opened);
  showRows(opened.rows);
  await conclude("A valid run.");
}

async function detect() {
  const show = (state, name, details = "", notes = []) => {
    $("gpu").dataset.state = state;
    $("gpu-name").textContent = name;
    $("gpu-details").textContent = details;
    $("gpu-notes").textContent = notes.join(" ");
  };
  show("looking", "Looking…", $("gpu-details").textContent);
  try {
    const { name, details, notes } = await python().call("detect");
    show("found", name, details, notes);
  } catch (error) {
    if (error.name === "WorkerFailed") harness = undefined;
    show("absent", error.name === "NoAdapter" ? "No WebGPU here" : "Not detected", error.message);
  }
}

/** Keeps the placeholders, and the link that preselects this set-up, in step with the form. */
function reflect() {
  const chosen = [...new FormData(form)].filter(([, value]) => value.trim());
  $("setup-link").search = new URLSearchParams(chosen);
  for (const axis of axes) {
    axis.dataset.default ??= axis.placeholder;
    axis.placeholder = form.elements.sweep?.checked ? axis.dataset.sweep : axis.dataset.default;
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  exclusively(() => run(event.submitter === $("run-and-share")));
});
for (const [id, action] of Object.entries({ share, rank })) {
  $(id).addEventListener("click", async () => {
    await exclusively(() => action(python()));
    [$(id), $("shared"), $("output-title")].find((next) => !next.hidden).focus();
  });
}
$("file")?.addEventListener("change", async ({ target }) => {
  if (target.files.length) await exclusively(() => open(target.files[0]));
  target.value = "";
});
$("see-disclosure").addEventListener("click", () => ($("disclosure").open = true));
document.addEventListener("visibilitychange", () => {
  if ($("stop").hidden) return;
  $("paused").hidden = !document.hidden;
  if (!document.hidden) notice("The run paused while this tab was hidden, and has gone on.");
});
addEventListener("beforeunload", (event) => {
  if (undelivered || !$("stop").hidden) event.preventDefault();
});

if (axes.length) {
  form.addEventListener("input", reflect);
  reflect();
}
if (!$("not-built")) {
  for (const control of controls) control.disabled = false;
  if ($("gpu")) detect();
}
