// The live table. Changes are drawn in small batches, so that no run or file freezes the page.
import { $, fill, fromTemplate } from "./dom.js";

const BATCH = 100;
const body = $("rows");
const frame = body.closest(".table");

let rows = [];
let drawn = [];
let timer;
let following = true;
const stale = new Set();

function flush() {
  let done = 0;
  let active;
  for (const index of stale) {
    if (done++ === BATCH) break;
    stale.delete(index);
    const row = rows[index];
    if (drawn[index]) fill(drawn[index], row);
    else drawn[index] = body.appendChild(fromTemplate("row-template", row));
    drawn[index].dataset.state = row.state;
    drawn[index].classList.toggle("finished", row.finished);
    drawn[index].classList.toggle("chosen", Boolean(row.best));
    if (row.state === "calibrating") active = drawn[index];
  }
  if (active && following) frame.scrollTop = active.offsetTop - frame.clientHeight * 0.7;
  timer = stale.size ? setTimeout(flush) : undefined;
}

export function updateRow(row) {
  rows[row.index] = row;
  stale.add(row.index);
  timer ??= setTimeout(flush, 30);
}

/** Gives the rows that hold the run's results, in order, the fields of `changes`. */
export function amendResults(changes) {
  const results = rows.filter((row) => row.finished || row.outcome);
  results.forEach((row, place) => updateRow({ ...row, ...changes[place], index: row.index }));
}

export function showRows(all) {
  [rows, drawn, following] = [[], [], true];
  stale.clear();
  body.replaceChildren();
  frame.hidden = !all.length;
  all.forEach(updateRow);
}

/** Ends the table, and counts its states. */
export function closeRows() {
  const counts = {};
  for (const row of rows) {
    if (!row.finished) updateRow({ ...row, state: "not run", outcome: "" });
    const { state } = rows[row.index];
    counts[state] = (counts[state] ?? 0) + 1;
  }
  if (following) frame.scrollTop = 0;
  following = false;
  return counts;
}

for (const type of ["wheel", "pointerdown", "keydown"]) {
  frame.addEventListener(type, () => (following = false), { passive: true });
}
