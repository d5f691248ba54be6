// Draws Vega-Lite specs that Python made, when their place comes near the screen.
import { breathe, element } from "./dom.js";
import { drawChart } from "./uwgpu/client.js";

const FRAME = 36; // A figure's padding and border.

function whenNear(node) {
  return new Promise((resolve) => {
    const observer = new IntersectionObserver(
      (entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        observer.disconnect();
        resolve();
      },
      { rootMargin: "400px" },
    );
    observer.observe(node);
  });
}

function failure(error, retry) {
  const reason = error instanceof TypeError ? "the server did not answer" : error.message;
  const notice = element("p", "notice error", `The plots were not drawn: ${reason}. `);
  notice.appendChild(element("button", "small", "Try again")).addEventListener("click", retry);
  return notice;
}

async function draw(figure, spec, retry) {
  const config = { ...spec.config, font: getComputedStyle(figure).fontFamily };
  try {
    await drawChart(figure, { ...spec, config });
  } catch (error) {
    // Without the library the other figures would fail alike.
    const place = error.name === "NetworkError" ? figure.parentNode : figure;
    place?.replaceChildren(failure(error, retry));
  }
  figure.removeAttribute("aria-busy");
}

/** Fills a container with the charts that `load(width)` gives, one at a time. */
export async function showCharts(container, load) {
  const columns = getComputedStyle(container).columnCount;
  const width = Math.floor(container.clientWidth / columns) - FRAME;
  const retry = () => showCharts(container, load);
  let charts;
  try {
    charts = await load(width);
  } catch (error) {
    return container.replaceChildren(failure(error, retry));
  }
  const figures = charts.map(({ title }) => element("figure", "chart", title));
  for (const figure of figures) figure.setAttribute("aria-busy", "true");
  container.replaceChildren(...figures);
  // The library is large, and a new run may take the container over at any time.
  whenNear(container).then(async () => {
    for (const [index, figure] of figures.entries()) {
      await breathe();
      if (figure.isConnected) await draw(figure, charts[index].spec, retry);
    }
  });
}

/** Fills each container below `root` whose `data-charts` names an address. */
export function showServerCharts(root) {
  for (const container of root.querySelectorAll("[data-charts^='/']")) {
    showCharts(container, async (width) => {
      const url = new URL(container.dataset.charts, location);
      url.searchParams.set("width", width);
      const response = await fetch(url);
      if (!response.ok) throw new Error(`the server answered with status ${response.status}`);
      return response.json();
    });
  }
}
