// Small helpers for drawing. Text only ever reaches the page as `textContent`.

export const $ = (id) => document.getElementById(id);

/** Lets the browser handle input and paint before more work is done. */
export const breathe = () => new Promise((resolve) => setTimeout(resolve));

export function element(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

/** Puts each value into the descendant whose `data-field` names it. */
export function fill(node, values) {
  for (const field of node.querySelectorAll("[data-field]")) {
    field.textContent = values[field.dataset.field] ?? "";
  }
  return node;
}

export const fromTemplate = (id, values) =>
  fill($(id).content.firstElementChild.cloneNode(true), values);

/** Shows a message, or hides its place if there is none. */
export function say(id, text = "") {
  $(id).textContent = text;
  $(id).hidden = !text;
}
