// Runs the plan that the page carries, and posts what happens back to the command line.
import { Harness } from "./uwgpu/client.js";

const { channel } = document.body.dataset;
const waiting = [];
const harness = new Harness({ onPrint: (text) => waiting.push({ print: text }) });

const visibility = () => waiting.push({ hidden: document.hidden });
document.addEventListener("visibilitychange", visibility);
visibility();
addEventListener("pagehide", () => {
  const error = { name: "Closed", message: "the page was closed" };
  navigator.sendBeacon(channel, JSON.stringify([...waiting.splice(0), { error }]));
});

fetch(channel)
  .then((response) => response.text())
  .then((plan) => harness.call("run_plan", { plan }, (event) => waiting.push({ event })))
  .then(
    () => waiting.push({ done: true }),
    ({ name, message }) => waiting.push({ error: { name, message } }),
  );

// One request at a time keeps the order, and few of them leave the processor to the benchmark.
// An empty one, each second, shows that the page is alive.
try {
  for (let turn = 0; ; turn++) {
    if (waiting.length || turn % 10 === 0) {
      await fetch(channel, { method: "POST", body: JSON.stringify(waiting.splice(0)) });
    }
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
} catch {
  harness.close(); // The command line is gone.
  window.close();
}
