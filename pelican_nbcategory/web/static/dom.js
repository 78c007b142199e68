// DOM and formatting helpers.
export const getElement = (id) => document.getElementById(id);
export const queryAll = (selector, root = document) => [...root.querySelectorAll(selector)];
export const getPostPath = (element) => element.closest("[data-path]")?.dataset.path;

export function createElement(tagName, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

// A line that starts with a space is a detail of the line before it.
export const createListItems = (lines) =>
  lines.map((line) => createElement("li", { className: line.startsWith(" ") ? "indented" : "" }, line));

export const formatCount = (count, noun = "post") => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Safari ends the composition before keydown, and marks the event only with keyCode 229.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

export const isTextEntry = (element) => element.matches("select, input:not([type=checkbox])");

export function focusElement(element, options) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus(options);
}
