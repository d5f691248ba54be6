// What every page gains from JavaScript. Each is readable without it.
import { showCharts } from "./charts.js";
import { $ } from "./dom.js";

for (const container of document.querySelectorAll("[data-charts^='/']")) {
  showCharts(container, async (width) => {
    const url = new URL(container.dataset.charts, location);
    url.searchParams.set("width", width);
    const response = await fetch(url);
    if (!response.ok) throw new Error(`the server answered with status ${response.status}`);
    return response.json();
  });
}

// An address then holds only the filters that are set.
for (const form of document.querySelectorAll("form[data-tidy]")) {
  form.addEventListener("formdata", ({ formData }) => {
    const entries = [...formData];
    for (const [name] of entries) formData.delete(name);
    for (const [name, value] of entries) if (value) formData.append(name, value);
  });
}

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
