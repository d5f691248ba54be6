// Brings the parts of a page that show shared results up to date, and leaves the rest as it is.
import { showServerCharts } from "./charts.js";
import { $ } from "./dom.js";

let latest;

/** Replaces each `data-live` part by that of the page at `url`. Resolves to the status. */
export async function refresh(url = location.href) {
  const asked = (latest = Symbol());
  const response = await fetch(url, { cache: "no-store" });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok || asked !== latest) return response.status;
  for (const part of page.querySelectorAll("[data-live]")) {
    $(part.id)?.replaceWith(part);
    showServerCharts(part);
  }
  return response.status;
}
