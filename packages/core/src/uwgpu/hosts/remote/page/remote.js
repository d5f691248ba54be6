// Joins a link after a tap, and then runs a worker for each job that the terminal has for it.
const button = document.querySelector("button");
const show = (text) => (document.querySelector("[role=status]").textContent = text);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let wakeLock;
let results = 0;

// A browser takes the lock away whenever the page is hidden.
async function keepAwake() {
  if (!document.hidden) wakeLock = await navigator.wakeLock?.request("screen").catch(() => {});
}

/** The answer's status and text, after however many attempts. */
async function ask(path, method = "GET") {
  for (;;) {
    try {
      const response = await fetch(path, { method, signal: AbortSignal.timeout(10_000) });
      return { ok: response.ok, text: await response.text() };
    } catch {
      show("The terminal is out of reach. If it is still running, this goes on when it is back.");
      await sleep(1000);
    }
  }
}

async function runJob(mailbox, script) {
  let module;
  // A browser remembers that an import has failed, so only a new page can try it again.
  try {
    module = await import(script);
  } catch {
    await ask("remote.css");
    await sleep(1000);
    return location.reload();
  }
  const onEvent = (event) => (results += JSON.parse(event).kind === "finished");
  await module.relay(mailbox, { overNetwork: true, onEvent });
}

/** Returns why there is nothing more to do. */
async function work() {
  const joined = await ask("join", "POST");
  if (!joined.ok) return joined.text;
  const started = new Set();
  for (;;) {
    const answer = await ask(`jobs?visit=${joined.text}`);
    if (!answer.ok) return answer.text;
    for (const [mailbox, script] of Object.entries(JSON.parse(answer.text))) {
      if (!started.has(mailbox)) runJob(mailbox, script);
      started.add(mailbox);
    }
    show(
      started.size ? `Measuring. Results so far: ${results}.` : "Waiting for this device's turn.",
    );
    await sleep(1000);
  }
}

async function start() {
  button.hidden = true;
  document.addEventListener("visibilitychange", keepAwake);
  keepAwake();
  show(await work());
  document.removeEventListener("visibilitychange", keepAwake);
  wakeLock?.release();
}

if (document.querySelector("main").dataset.joined === "true") {
  start();
} else if (await navigator.gpu?.requestAdapter()) {
  button.disabled = false;
  button.addEventListener("click", start, { once: true });
} else {
  show("This browser offers no WebGPU. The link is still good for another one.");
}
