// The two things that a visitor can ask to send: a run, and the rates that are to be ranked.
import { $, fromTemplate, say } from "./dom.js";
import { keepSecret, secrets } from "./secrets.js";

const PATIENCE_MS = 60_000;

/** Whether a run that was to be shared has not arrived. */
export let undelivered = false;

async function send(request) {
  try {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const response = await fetch(request.path, { ...request, signal });
    return { status: response.status, body: await response.text() };
  } catch {
    throw new Error("the server did not answer");
  }
}

export function showTiles(tiles) {
  $("tiles").replaceChildren(...tiles.map((tile) => fromTemplate("tile-template", tile)));
}

/** Returns to how things stand for a run of which nothing has been sent. */
export function resetSending() {
  undelivered = false;
  $("share").textContent = "Share this run";
  $("share").hidden = $("rank").hidden = $("private").hidden = false;
  $("shared").hidden = true;
  say("send-problem");
  say("field");
}

export async function rank(harness) {
  try {
    const reply = await send(await harness.call("ranks_request", { shared: !$("shared").hidden }));
    const { tiles, field } = await harness.call("read_ranks", reply);
    showTiles(tiles);
    say("field", field);
    if (!undelivered) say("send-problem");
    $("rank").hidden = true;
  } catch (error) {
    say("send-problem", `The ranks did not arrive: ${error.message}. You can ask again.`);
  }
}

export async function share(harness) {
  undelivered = true;
  say("send-problem");
  $("share").textContent = "Sharing…";
  try {
    const { id, secret, request } = await harness.call("share_request", { secrets: secrets() });
    keepSecret(id, secret); // Before it is sent, as the reply may never come.
    showReceipt(await harness.call("read_receipt", await send(request)));
  } catch (error) {
    $("share").textContent = "Retry sharing";
    const kept = "Your run is still here: retry, or download it and open it later.";
    return say("send-problem", `Sharing failed: ${error.message}. ${kept}`);
  }
  undelivered = false;
  await rank(harness);
}

function showReceipt({ id, url, secret, results, ranked, unranked }) {
  $("shared-title").textContent = secret ? "Shared." : "This run was shared before.";
  $("permalink").href = url;
  $("permalink").textContent = $("permalink").href;
  const reasons = unranked.map(({ reason, results }) => `${reason} (${results.length})`);
  const listed = `${ranked} of ${results} results are in the default rankings`;
  say("unranked", reasons.length ? `${listed}. The rest: ${reasons.join("; ")}.` : "");
  $("secret").textContent = secret;
  $("key").hidden = !secret;
  $("key").open = !keepSecret(id, secret);
  $("shared").hidden = $("rank").hidden = false;
  $("share").hidden = $("private").hidden = true;
}
