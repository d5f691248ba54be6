// The two things that a visitor can ask to send: a run, and the rates that are to be ranked.
import { $, fromTemplate, say } from "./dom.js";
import { python } from "./harness.js";
import { refresh } from "./live.js";
import { keepSecret, secrets } from "./secrets.js";
import { amendResults } from "./table.js";

const PATIENCE_MS = 60_000;

/** Whether a run was to be shared, and the server has not confirmed it. */
export let undelivered = false;

export const isShared = () => !$("shared").hidden;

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
  $("shared").hidden = $("unconfirmed").hidden = true;
  say("send-problem");
  say("field");
}

/** For a run without any rate, which no server takes. */
export function withholdSending() {
  $("share").hidden = $("rank").hidden = $("private").hidden = true;
  say("field", "No result has a rate, so there is nothing to share or to rank. Nothing was sent.");
}

export async function rank() {
  try {
    const harness = python();
    const reply = await send(await harness.call("ranks_request", { shared: isShared() }));
    const { tiles, ranks, field } = await harness.call("read_ranks", reply);
    showTiles(tiles);
    amendResults(ranks.map((rank) => ({ rank })));
    say("field", field);
    if (!undelivered) say("send-problem");
    $("rank").hidden = true;
  } catch (error) {
    say("send-problem", `The ranks did not arrive: ${error.message}. You can ask again.`);
  }
}

export async function share() {
  const harness = python();
  undelivered = true;
  say("send-problem");
  $("share").textContent = "Sharing…";
  try {
    const upload = await harness.call("share_request", { secrets: secrets() });
    const sentBefore = upload.id in secrets();
    // Before it is sent, as the reply may never come.
    const kept = keepSecret(upload.id, upload.secret);
    let reply;
    try {
      reply = await send(upload.request);
      showReceipt(await harness.call("read_receipt", reply));
    } catch (error) {
      const refused = reply?.status >= 400 && reply.status < 500;
      if (!refused) showUnconfirmed(upload, kept);
      else if (!sentBefore) keepSecret(upload.id);
      throw error;
    }
  } catch (error) {
    if (error.name === "NeverShareable") {
      undelivered = false;
      $("share").hidden = true;
      return say("send-problem", `This run cannot be shared: ${error.message}.`);
    }
    $("share").textContent = "Retry sharing";
    const advice = "Your run is still here: retry, or download it and open it later.";
    return say("send-problem", `Sharing failed: ${error.message}. ${advice}`);
  }
  undelivered = false;
  await Promise.all([rank(), refresh().catch(() => {})]);
}

/** Offers to share the run again if it has been deleted since, as on its own page. */
async function noticeDeletion() {
  if (document.hidden || !isShared()) return;
  const page = $("permalink").href;
  const reply = await fetch(page, { method: "HEAD", cache: "no-store" }).catch(() => undefined);
  if (reply?.status !== 404 || $("permalink").href !== page) return;
  resetSending();
  say("field", "This run was deleted from the server. It is still here, in this tab.");
  await refresh().catch(() => {});
}

addEventListener("pageshow", noticeDeletion);
addEventListener("storage", noticeDeletion);
document.addEventListener("visibilitychange", noticeDeletion);

/** Without an answer, or with a proxy's, the server may well have stored the run. */
function showUnconfirmed({ url, secret }, kept) {
  $("unconfirmed-link").href = url;
  $("unconfirmed-link").textContent = $("unconfirmed-link").href;
  say("unconfirmed-key", kept ? "" : `This browser could not store its key, so copy it: ${secret}`);
  $("unconfirmed").hidden = false;
  $("private").hidden = true;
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
  const kept = keepSecret(id, secret);
  $("key").open = !kept;
  $("key-not-kept").hidden = kept;
  $("shared").hidden = $("rank").hidden = false;
  $("share").hidden = $("private").hidden = $("unconfirmed").hidden = true;
}
