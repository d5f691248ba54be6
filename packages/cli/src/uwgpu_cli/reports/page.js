
for (const figure of document.querySelectorAll("figure.chart")) {
  const { data, layouts } = JSON.parse(figure.querySelector("script").textContent);
  const canvas = figure.querySelector("div");
  let shown, drawing;
  new ResizeObserver(() => {
    const [, spec] = layouts.findLast(([width]) => width <= figure.clientWidth) ?? layouts[0];
    if (spec === shown) return;
    shown = spec;
    const options = { renderer: "svg", ast: true, actions: false };
    drawing = Promise.resolve(drawing).then((last) => {
      last?.finalize();
      return vegaEmbed(canvas, { ...spec, data }, options);
    });
  }).observe(figure);
}
