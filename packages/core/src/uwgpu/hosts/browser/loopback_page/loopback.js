// Fetches plan after plan from the command line, runs each, and posts back what happens.
import { Harness } from "./uwgpu/client.js";

const { channel } = document.body.dataset;
const waiting = [];
const harness = new Harness({ onPrint: (text) => waiting.push({ print: text }) });
let postNow = () => {};

const visibility = () => waiting.push({ hidden: document.hidden });
document.addEventListener("visibilitychange", visibility);
visibility();
addEventListener("pagehide", () => {
  const error = { name: "Closed", message: "the page was closed" };
  navigator.sendBeacon(channel, JSON.stringify([...waiting.splice(0), { error }]));
});

async function runPlans() {
  for (;;) {
    const plan = await (await fetch(channel)).text();
    if (!plan) continue;
    try {
      await harness.call("run_plan", { plan }, (event) => waiting.push({ event }));
      waiting.push({ done: true });
    } catch ({ name, message }) {
      waiting.push({ error: { name, message } });
    }
    postNow(); // The next batch waits for this.
  }
}

// One request at a time keeps the order, and few of them leave the processor to the benchmark.
// An empty one, each second, shows that the page is alive.
async function postMessages() {
  for (let turn = 0; ; turn++) {
    const pause = new Promise((resolve) => {
      postNow = resolve;
      setTimeout(resolve, 100);
    });
    if (waiting.length || turn % 10 === 0) {
      await fetch(channel, { method: "POST", body: JSON.stringify(waiting.splice(0)) });
    }
    await pause;
  }
}

try {
  await Promise.all([runPlans(), postMessages()]);
} catch {
  harness.close(); // The command line is gone.
  window.close();
}
