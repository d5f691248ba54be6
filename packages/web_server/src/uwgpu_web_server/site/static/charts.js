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

const failure = (error) => element("p", "notice error", `A plot was not drawn: ${error.message}`);

async function draw(figure, spec) {
  const config = { ...spec.config, font: getComputedStyle(figure).fontFamily };
  await drawChart(figure, { ...spec, config }).catch((e) => figure.replaceChildren(failure(e)));
  figure.removeAttribute("aria-busy");
}

/** Fills a container with the charts that `load(width)` gives, one at a time. */
export async function showCharts(container, load) {
  const columns = getComputedStyle(container).columnCount;
  const width = Math.floor(container.clientWidth / columns) - FRAME;
  let charts;
  try {
    charts = await load(width);
  } catch (error) {
    return container.replaceChildren(failure(error));
  }
  const figures = charts.map(({ title }) => element("figure", "chart", title));
  for (const figure of figures) figure.setAttribute("aria-busy", "true");
  container.replaceChildren(...figures);
  // The library is large, and a new run may take the container over at any time.
  whenNear(container).then(async () => {
    for (const [index, figure] of figures.entries()) {
      await breathe();
      if (figure.isConnected) await draw(figure, charts[index].spec);
    }
  });
}
