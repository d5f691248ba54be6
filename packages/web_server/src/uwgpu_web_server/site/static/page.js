// What every page gains from JavaScript. Each is readable without it.
import { showServerCharts } from "./charts.js";
import { $ } from "./dom.js";
import { refresh } from "./live.js";

showServerCharts(document);

// An address then holds only the filters that are set.
document.addEventListener("formdata", ({ target, formData }) => {
  if (!target.matches("[data-tidy]")) return;
  const entries = [...formData];
  for (const [name] of entries) formData.delete(name);
  for (const [name, value] of entries) if (value) formData.append(name, value);
});

// Back shows a page as it was left, but runs may have been shared or deleted since.
addEventListener("pageshow", async ({ persisted }) => {
  const [navigation] = performance.getEntriesByType("navigation");
  const fromCache = navigation?.type === "back_forward" && navigation.transferSize === 0;
  if (!persisted && !fromCache) return;
  if (!$("setup")) return location.reload();
  await refresh().catch(() => {});
});

for (const button of document.querySelectorAll("[data-copy]")) {
  const label = button.textContent;
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    const copying = navigator.clipboard.writeText($(button.dataset.copy).href);
    button.textContent = await copying.then(
      () => "Copied",
      () => "The browser refused",
    );
    setTimeout(() => (button.textContent = label), 2000);
  });
}
