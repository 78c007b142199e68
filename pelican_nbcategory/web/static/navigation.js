// Filters, menus, keyboard shortcuts, and focus after history navigation.
import { fetchJson } from "./api.js";
import { createElement, focusElement, getElement, isComposing, isTextEntry, queryAll } from "./dom.js";
import { getElementKey, indexElements, refreshView, showError } from "./view.js";

const SEARCH_DEBOUNCE_MILLISECONDS = 150;

let searchTimer;

function applyFilters() {
  clearTimeout(searchTimer);
  const form = getElement("filters");
  const parameters = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const url = `${form.getAttribute("action")}?${parameters}`;
  history.replaceState(history.state, "", url);
  return refreshView({ url, selector: "#content, #navigation, #heading" })
    .then(() => (getElement("announcement").textContent = getElement("result-count").textContent))
    .catch(showError);
}

function handleFilterInput(event) {
  const { target } = event;
  if (target.form?.id !== "filters" || event.isComposing) return;
  clearTimeout(searchTimer);
  searchTimer = setTimeout(applyFilters, target.matches("select") ? 0 : SEARCH_DEBOUNCE_MILLISECONDS);
}

document.addEventListener("input", handleFilterInput);
document.addEventListener("compositionend", handleFilterInput);
document.addEventListener("submit", async (event) => {
  if (event.target.id !== "filters") return;
  event.preventDefault();
  await applyFilters();
  focusElement(getElement("result-count"));
});

// A site can have thousands of tags, so the options are fetched on first use.
async function loadTagOptions(datalist) {
  const { terms } = await fetchJson("terms?taxonomy=tag");
  datalist.replaceChildren(...terms.map(({ name }) => createElement("option", { value: name })));
}

export function closeMenus(except) {
  for (const menu of queryAll(".menu[open]")) {
    if (menu.contains(except)) continue;
    if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
    menu.open = false;
  }
}

function moveToAdjacentPost(step) {
  const link = document.querySelector(step > 0 ? "a[rel=next].adjacent-post" : "a[rel=prev].adjacent-post");
  if (link) return link.click();
  const items = queryAll("main .item[data-path]").filter((item) => item.checkVisibility());
  const index = items.findIndex((item) => item.contains(document.activeElement));
  items[index < 0 ? 0 : index + step]?.querySelector("a.title").focus();
}

const SHORTCUTS = {
  "/": () => getElement("search").select(),
  j: () => moveToAdjacentPost(1),
  k: () => moveToAdjacentPost(-1),
  u: () => getElement("back-to-list")?.click(),
  x: () => document.activeElement.closest(".item")?.querySelector("[type=checkbox]")?.click(),
};

document.addEventListener("keydown", (event) => {
  // Neither a held Enter nor one that commits IME text may submit or activate anything.
  if (event.key === "Enter" && (event.repeat || isComposing(event))) event.preventDefault();
  else if (event.key === "Enter" && event.target.matches(".group-name")) event.target.closest(".batch").querySelector("[data-scope]").click();
  if (event.key === "Escape") closeMenus();
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (hasModifier || isTextEntry(event.target) || document.querySelector("dialog[open]")) return;
  if (!Object.hasOwn(SHORTCUTS, event.key)) return;
  event.preventDefault();
  SHORTCUTS[event.key]();
});

document.addEventListener("click", ({ target }) => {
  closeMenus(target);
  const link = target.closest("a[href]");
  if (link) history.replaceState({ focusKey: getElementKey(link) }, "");
});

// Browsers do not scroll a focused element that is within the viewport but behind the dock.
function revealFocusedControl() {
  const control = document.querySelector("main :is(a, button, input, select, summary):focus-visible");
  control?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

document.addEventListener("focusin", ({ target }) => {
  closeMenus(target);
  if (target.list?.id === "tag-options" && !target.list.options.length) loadTagOptions(target.list).catch(showError);
  revealFocusedControl();
});

let dockHeight = 0;
new ResizeObserver(([{ target }]) => {
  document.documentElement.style.setProperty("--dock-height", `${target.offsetHeight}px`);
  if (dockHeight && target.offsetHeight > dockHeight) revealFocusedControl();
  dockHeight = target.offsetHeight;
}).observe(getElement("dock"));

// After Back, focus the link that was followed. After "Back to the list", the post that was read.
export function restoreFocus() {
  const path = new URLSearchParams(location.hash.slice(1)).get("post");
  const link = history.state?.focusKey
    ? indexElements("a").get(history.state.focusKey)
    : queryAll("main .item[data-path]").find((item) => item.dataset.path === path)?.querySelector("a.title");
  if (!history.state?.focusKey) link?.scrollIntoView({ block: "center" });
  link?.focus({ preventScroll: true });
}
