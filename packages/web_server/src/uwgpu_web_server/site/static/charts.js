// Draws Vega-Lite specs that Python made, each when it comes near the screen.
import { breathe, element } from "./dom.js";
import { drawChart } from "./uwgpu/client.js";

const WIDEST = 900;
const FRAME = 36; // A figure's padding and border.

let drawing = Promise.resolve();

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
  await whenNear(figure);
  drawing = drawing
    .then(breathe)
    .then(() => figure.isConnected && drawChart(figure, spec))
    .catch((error) => figure.replaceChildren(failure(error)))
    .finally(() => figure.removeAttribute("aria-busy"));
}

/** Fills a container with the charts that `load(width)` gives. */
export async function showCharts(container, load) {
  try {
    const columns = getComputedStyle(container).getPropertyValue("--columns");
    const width = Math.min(Math.floor(container.clientWidth / columns) - FRAME, WIDEST);
    const figures = (await load(width)).map(({ title, spec }) => {
      const figure = element("figure", "chart", title);
      figure.setAttribute("aria-busy", "true");
      draw(figure, spec);
      return figure;
    });
    container.replaceChildren(...figures);
  } catch (error) {
    container.replaceChildren(failure(error));
  }
}
