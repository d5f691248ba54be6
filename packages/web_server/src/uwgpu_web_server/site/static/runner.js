// Runs what the set-up form selects, or opens a run file, and shows what Python makes of it.
import { showCharts } from "./charts.js";
import { $, element, fromTemplate, say } from "./dom.js";
import { checkWebGpu, detect } from "./gpu.js";
import { backUp, keepRun, python, restoreRun } from "./harness.js";
import { guardResults } from "./leaving.js";
import * as sending from "./sending.js";
import { amendResults, closeRows, showRows, updateRow } from "./table.js";

const REOPENED =
  "The GPU device was lost or ran out of memory. The results that it hit say so, " +
  "and the run goes on with a new device.";

const DISCARD =
  "The server has not confirmed that your last run was shared. Discard it here? " +
  "Cancel to retry sharing, or to download it first.";

const form = $("setup");
const axes = [...form.querySelectorAll("[name^='run.']")];
const starters = ["run", "run-and-share"].map($);
const controls = [...starters, ...["file", "share", "rank"].map($).filter(Boolean)];

let busy = false;
let canMeasure = true;
/** Whether the run on the page is in no file: it was measured here, and not downloaded. */
let unsaved = false;

/** Shows a problem beside the buttons or the file's control, and brings it on screen. */
function complain(text, id = "problem") {
  say(id, text);
  $(id).scrollIntoView({ block: "center" });
}

const inWords = (error) => error.message.replace(/^./, (first) => first.toUpperCase());

function setBusy(value) {
  busy = value;
  for (const control of controls) {
    control.disabled = busy || (!canMeasure && starters.includes(control));
  }
}

/** Does one thing at a time, as the worker holds one run. */
async function exclusively(task) {
  if (busy) return;
  setBusy(true);
  try {
    await task();
  } finally {
    setBusy(false);
  }
}

const mayReplace = () => !sending.undelivered || confirm(DISCARD);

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
  for (const problem of document.querySelectorAll("[data-problem]")) say(problem.id);
  sending.resetSending();
  keepRun();
  unsaved = false;
  showRows([]);
  $("output").hidden = false;
  $("output-title").focus({ preventScroll: true });
  $("output").scrollIntoView();
}

function offerDownload(text) {
  URL.revokeObjectURL($("download").href);
  $("download").href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  $("download").download = `uwgpu-${/"id":\s*"(.*?)"/.exec(text)[1]}.json`;
  $("afterwards").hidden = false;
}

/** Shows what Python makes of the worker's run. */
async function summarise() {
  const text = await python().call("run_json");
  keepRun(text);
  const { rows, rated, tiles, portrait } = await python().call("summarise");
  amendResults(rows);
  sending.showTiles(tiles);
  if (!rated) sending.withholdSending();
  $("portrait").replaceChildren(...portrait.map((f) => fromTemplate("finding-template", f)));
  $("summary").hidden = false;
  offerDownload(text);
  showCharts($("own-charts"), (width) => python().call("charts", { width }));
}

async function conclude(status, hasResults) {
  try {
    if (hasResults) await summarise();
  } catch (error) {
    complain(inWords(error), "send-problem");
  }
  const counts = Object.entries(closeRows());
  $("status").textContent = status;
  $("count").textContent = counts.map(([state, count]) => `${count} ${state}`).join(", ");
}

function selection() {
  const fields = new FormData(form);
  // As a list, "8,16" is two values on every axis. As text it could be one workgroup shape.
  const given = axes
    .map(({ name, value }) => [name.slice("run.".length), value.split(",").filter((v) => v.trim())])
    .filter(([, values]) => values.length);
  return {
    names: form.dataset.benchmark ? [form.dataset.benchmark] : [],
    groups: fields.getAll("group"),
    params: Object.fromEntries(given),
    sweep: fields.has("sweep"),
    quick: $("quick").checked,
  };
}

function show(item, onPlanned) {
  if (item.kind === "planned") {
    onPlanned();
    $("status").textContent = "Measuring. Keep this tab in front.";
    showRows(item.rows);
  } else if (item.kind === "device") {
    if ($("measured-on").textContent) notice(REOPENED);
    showDevice(item);
  } else if (item.kind === "row") {
    updateRow(item);
    Object.assign($("progress"), { max: item.total, value: item.done });
    $("count").textContent = `${item.done} of ${item.total}`;
  } else if (item.kind === "backup") {
    backUp(item);
  } else {
    notice(item.text);
  }
}

/** Resolves to whether the run went to its end. */
async function measure(selected, onPlanned) {
  const harness = python();
  const pressed = () => new Promise((resolve) => ($("stop").onclick = () => resolve("stop")));
  $("stop").textContent = "Stop";
  if ((await Promise.race([harness.ready, pressed()])) === "stop") return false;
  const running = harness.call("run_form", selected, (item) => show(item, onPlanned));
  if ((await Promise.race([running, pressed()])) !== "stop") return true;
  $("status").textContent = "Stopping, once the figures so far have had their last check…";
  $("stop").textContent = "Stop at once";
  const stop = (atOnce) => harness.call("stop", { at_once: atOnce }).catch(() => {});
  // A hidden tab is paused, and would never get to those checks.
  stop(document.hidden);
  pressed().then(() => stop(true));
  await running;
  return false;
}

async function run(andShare) {
  const selected = selection();
  if (!selected.names.length && !selected.groups.length) {
    return complain("Choose at least one group to measure.");
  }
  if (!mayReplace()) return;
  let [begun, finished, problem] = [false, false, undefined];
  const beginOnce = () => {
    if (begun) return;
    begun = true;
    begin("Your results", "Loading the harness, up to 15 MB on a first visit…");
    $("progress").removeAttribute("value");
    $("progress").hidden = $("stop").hidden = false;
  };
  // An earlier run stays until the selection has proved valid.
  if ($("afterwards").hidden) beginOnce();
  detect();
  try {
    finished = await measure(selected, beginOnce);
  } catch (error) {
    problem = error.name === "UsageError" ? error.message : inWords(error);
  }
  const text = begun && restoreRun();
  if (problem && !text) {
    if (begun) $("output").hidden = true;
    complain(problem);
  }
  if (!begun) return;
  if (document.activeElement === $("stop")) $("output-title").focus();
  $("progress").hidden = $("stop").hidden = $("paused").hidden = true;
  unsaved = Boolean(text);
  if (problem && text) {
    notice(`${problem}\nThe figures so far are kept.`);
    offerDownload(text);
  }
  await conclude(finished ? "Finished." : "Stopped.", Boolean(text));
  if (finished && andShare && !$("share").hidden) await sending.share();
}

async function open(file) {
  if (!mayReplace()) return;
  let opened;
  try {
    const limit = $("file").dataset.limit;
    if (file.size > limit) throw new Error(`it is larger than the limit of ${limit >> 20} MiB`);
    opened = await python().call("open_file", { data: new Uint8Array(await file.arrayBuffer()) });
  } catch (error) {
    return complain(`${file.name} was not opened: ${error.message}`, "file-problem");
  }
  begin(file.name, "");
  showDevice(opened);
  showRows(opened.rows);
  await conclude("A valid run.", true);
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
for (const id of ["share", "rank"]) {
  $(id).addEventListener("click", async () => {
    await exclusively(sending[id]);
    [$(id), $("shared"), $("output-title")].find((next) => !next.hidden).focus();
  });
}
$("download").addEventListener("click", () => (unsaved = false));
$("file")?.addEventListener("change", async ({ target }) => {
  if (target.files.length) await exclusively(() => open(target.files[0]));
  target.value = "";
});
document.addEventListener("click", (event) => {
  if (!event.target.matches("[data-sweep-link]")) return;
  event.preventDefault();
  if (form.elements.sweep) form.elements.sweep.checked = true;
  reflect();
  $("try").scrollIntoView();
  $("run-and-share").focus({ preventScroll: true });
});
$("see-disclosure").addEventListener("click", () => ($("disclosure").open = true));
document.addEventListener("visibilitychange", () => {
  if ($("stop").hidden) return;
  $("paused").hidden = !document.hidden;
  if (!document.hidden) notice("The run paused while this tab was hidden, and has gone on.");
});
guardResults(() => {
  const measuring = !$("stop").hidden;
  return measuring || sending.undelivered || (unsaved && !sending.isShared());
});

if (axes.length) {
  form.addEventListener("input", reflect);
  reflect();
}
if (!$("not-built")) {
  detect();
  setBusy(false);
  canMeasure = await checkWebGpu();
  setBusy(busy);
}
