// What a run's owner can do on its page, with the key that this browser kept or one that is pasted.
import { $, element, say } from "./dom.js";
import { keepSecret, secrets } from "./secrets.js";

const { id, api } = $("run").dataset;

function offer(secret) {
  $("key").value = secret ?? "";
  $("key-field").hidden = Boolean(secret);
  $("owned").hidden = !secret;
}

/** Asks the server with the key. Any status but `tolerated` or a success is an error. */
async function request(method, tolerated) {
  const headers = { Authorization: `Bearer ${$("key").value.trim()}` };
  const response = await fetch(api, { method, headers, cache: "no-store" });
  if (response.ok || response.status === tolerated) return response;
  if (response.status !== 403) throw new Error(`the server answered with status ${response.status}`);
  offer();
  throw new Error("that is not its key");
}

async function remove() {
  await request("DELETE", 404); // A run that is not there has been deleted from elsewhere.
  keepSecret(id);
  $("run").remove();
  $("deleted").hidden = false;
  $("deleted").focus();
}

async function showMessages() {
  const { results } = await (await request("GET")).json();
  const cells = $("results").querySelectorAll("td.detail");
  results.forEach(({ message }, index) => {
    if (message) cells[index].append(element("span", "note message", message));
  });
  $("reveal").textContent = results.some(({ message }) => message)
    ? "The messages are in the table"
    : "The run has no messages";
  $("reveal").disabled = true;
  $("results").querySelector(".message")?.scrollIntoView({ block: "center" });
}

$("delete").addEventListener("submit", async (event) => {
  event.preventDefault();
  say("delete-problem");
  const revealing = event.submitter?.id === "reveal";
  try {
    await (revealing ? showMessages() : remove());
  } catch (error) {
    const failure = revealing ? "The messages did not arrive" : "The run was not deleted";
    say("delete-problem", `${failure}: ${error.message}.`);
  }
});

offer(secrets()[id]);
for (const button of $("delete").querySelectorAll("button")) button.disabled = false;
