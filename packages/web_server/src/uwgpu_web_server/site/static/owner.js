// Deletes a run from its page, with the key that this browser kept or one that is pasted.
import { $, say } from "./dom.js";
import { keepSecret, secrets } from "./secrets.js";

const { id, api } = $("run").dataset;
const button = $("delete").querySelector("button");

function offer(secret) {
  $("key").value = secret ?? "";
  $("key-field").hidden = Boolean(secret);
  $("owned").hidden = !secret;
}

async function remove() {
  const headers = { Authorization: `Bearer ${$("key").value.trim()}` };
  const response = await fetch(api, { method: "DELETE", headers });
  // A run that is not there has been deleted from elsewhere.
  if (response.ok || response.status === 404) return;
  if (response.status !== 403) throw new Error(`the server answered with status ${response.status}`);
  offer();
  throw new Error("that is not its key");
}

$("delete").addEventListener("submit", async (event) => {
  event.preventDefault();
  say("delete-problem");
  try {
    await remove();
  } catch (error) {
    return say("delete-problem", `The run was not deleted: ${error.message}.`);
  }
  keepSecret(id);
  $("run").remove();
  $("deleted").hidden = false;
  $("deleted").focus();
});

offer(secrets()[id]);
button.disabled = false;
