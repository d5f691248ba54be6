// Fetches plan after plan from a mailbox (hosts/browser/mailbox.py), runs each in a worker, and
// posts back what happens.
import { Harness } from "./client.js";

const REQUEST_SECONDS = 20;
const MOST_MESSAGES = 500;
const START_ATTEMPTS = 3;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Resolves when the mailbox is closed. With `overNetwork` it waits out a lost connection, which
 * otherwise means that the command line has gone.
 */
export async function relay(mailbox, { overNetwork = false, onEvent = () => {} } = {}) {
  const waiting = [];
  let delivered = 0;
  let harness;
  let postNow = () => {};
  const ended = new AbortController();
  const listening = { signal: ended.signal };

  async function request(after, options) {
    let seconds = REQUEST_SECONDS;
    while (!ended.signal.aborted) {
      try {
        const signal = overNetwork ? AbortSignal.timeout(1000 * seconds) : undefined;
        const response = await fetch(`${mailbox}?after=${after}`, { ...options, signal });
        if (response.ok) return await response.text();
        if (response.status !== 400) break; // A request that was cut short gets a 400.
      } catch (error) {
        if (!overNetwork) break;
        if (error.name !== "TypeError") seconds *= 2; // A large plan may just need longer.
      }
      await sleep(500);
    }
    throw new Error("the mailbox is closed");
  }

  /** A download that the network broke off is no reason to fail the run. */
  async function start() {
    for (let attempt = 1; ; attempt++) {
      harness = new Harness({ onPrint: (text) => waiting.push({ print: text }) });
      if (!overNetwork || attempt === START_ATTEMPTS) return;
      if (
        await harness.ready.then(
          () => true,
          () => false,
        )
      )
        return;
      await request(0, { method: "POST", body: "[]" });
    }
  }

  async function runPlans() {
    await start();
    for (let finished = 0; ;) {
      const plan = await request(finished);
      if (!plan) continue;
      try {
        await harness.call("run_plan", { plan }, (event) => {
          waiting.push({ event });
          onEvent(event);
        });
        waiting.push({ done: true });
      } catch ({ name, message }) {
        waiting.push({ error: { name, message } });
      }
      finished++;
      postNow(); // The next batch waits for this.
    }
  }

  // One request at a time keeps the order, and few of them leave the processor to the benchmark.
  // An empty one, each second, shows that the page is alive.
  async function postMessages() {
    const pauseMs = overNetwork ? 500 : 100;
    for (let turn = 0; ; turn++) {
      const pause = new Promise((resolve) => {
        postNow = resolve;
        setTimeout(resolve, pauseMs);
      });
      if (waiting.length || (turn * pauseMs) % 1000 === 0) {
        const messages = waiting.slice(0, MOST_MESSAGES);
        await request(delivered, { method: "POST", body: JSON.stringify(messages) });
        delivered += waiting.splice(0, messages.length).length;
      }
      if (waiting.length < MOST_MESSAGES) await pause;
    }
  }

  function reportVisibility() {
    waiting.push({ hidden: document.hidden });
    postNow(); // A phone soon stops a hidden page.
  }
  document.addEventListener("visibilitychange", reportVisibility, listening);
  reportVisibility();
  if (!overNetwork) {
    const error = { name: "Closed", message: "the page was closed" };
    const farewell = () => JSON.stringify([...waiting, { error }]);
    addEventListener("pagehide", () =>
      navigator.sendBeacon(`${mailbox}?after=${delivered}`, farewell()),
    );
  }

  await Promise.all([runPlans(), postMessages()]).catch(() => {});
  ended.abort();
  harness.close();
}
