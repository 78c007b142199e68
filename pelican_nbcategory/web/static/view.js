// Re-renders the page from the server, preserving input, scroll position and focus.
import { fetchText } from "./api.js";
import { createListItems, focusElement, getElement, queryAll } from "./dom.js";
import { renderSelection } from "./selection.js";

const KEYED_SELECTOR = "[data-key], [data-path]";
const CONTROL_SELECTOR = "a, button, input, select, summary, h1";

// The site revision and audit version that the page shows.
export const getPageState = () => JSON.parse(getElement("content").dataset.state);

export function showOutcome({ message, notes = [], is_error: isError = false, undo }) {
  getElement("message").textContent = message;
  getElement("notes").replaceChildren(...createListItems(notes));
  getElement("outcome").classList.toggle("error", isError);
  const undoButton = getElement("undo");
  undoButton.hidden = !undo;
  if (!undo) return;
  undoButton.dataset.decision = JSON.stringify({ action: "undo", entry_id: undo.entry_id });
  undoButton.title = undoButton.ariaLabel = `Undo: ${undo.title}`;
}

export const showError = (error) => showOutcome({ message: error.message, is_error: true });

const getKeyedParent = (element) => element.parentElement?.closest(KEYED_SELECTOR);

// Returns a string that identifies the same element in two renderings.
export function getElementKey(element) {
  const keys = [];
  for (let keyed = element.closest(KEYED_SELECTOR); keyed; keyed = getKeyedParent(keyed)) {
    keys.push(keyed.dataset.key ?? keyed.dataset.path);
  }
  if (element.matches(KEYED_SELECTOR)) return JSON.stringify(keys);
  const { localName, id, name, dataset } = element;
  const label = element.matches("a, summary") && element.textContent.replace(/[\d,]/g, "");
  return JSON.stringify([keys, localName, id, name, label, dataset.decision, dataset.choose, dataset.load]);
}

export function indexElements(selector = `${KEYED_SELECTOR}, ${CONTROL_SELECTOR}`, root = document) {
  return new Map(queryAll(selector, root).reverse().map((element) => [getElementKey(element), element]));
}

const getTop = (element) => element.getBoundingClientRect().top;

// Returns `element`, the following siblings, the preceding siblings, and then the same for each ancestor.
function listFallbacks(element) {
  if (!element) return [];
  const siblings = [...element.parentElement.children].filter((sibling) => sibling.matches(KEYED_SELECTOR));
  const index = siblings.indexOf(element);
  return [...siblings.slice(index), ...siblings.slice(0, index).reverse(), ...listFallbacks(getKeyedParent(element))];
}

function capturePosition() {
  const focused = document.activeElement.closest("[data-region]") && document.activeElement;
  const isInViewport = (element) => element.checkVisibility() && getTop(element) >= 0 && getTop(element) < innerHeight;
  const item = focused?.closest(KEYED_SELECTOR);
  const anchor = item && isInViewport(item) ? item : queryAll(`main :is(${KEYED_SELECTOR})`).find(isInViewport);
  return {
    focusKey: focused && getElementKey(focused),
    itemKeys: listFallbacks(item).map(getElementKey),
    anchorKey: anchor && getElementKey(anchor),
    anchorTop: anchor && getTop(anchor),
  };
}

// `trigger` is "post" or "bulk" after a decision. Focus never lands on a button that changes
// several posts, so a repeated Enter cannot change posts that the user has not seen.
function restorePosition({ focusKey, itemKeys, anchorKey, anchorTop }, trigger) {
  const elements = indexElements();
  const item = itemKeys.map((key) => elements.get(key)).find((element) => element?.checkVisibility());
  const isSuccessor = item && getElementKey(item) !== itemKeys[0];
  const anchor = elements.get(anchorKey) ?? (anchorKey === itemKeys[0] && item?.matches("[data-path]") && item);
  if (anchor) scrollBy(0, getTop(anchor) - anchorTop);
  if (!focusKey) return;
  const sameControl = trigger !== "bulk" && elements.get(focusKey);
  const nextButton = trigger === "post" && isSuccessor && item.matches("[data-path]") && item.querySelector(".actions button");
  const target = [sameControl, nextButton, item].find((element) => element && element.checkVisibility());
  focusElement(target ?? getElement("content"), { preventScroll: true });
  if (trigger && target) target.scrollIntoView({ block: "nearest" });
}

function copyInputState(oldRegion, newRegion) {
  const selector = "details:not(.menu), .select-term, [data-load]";
  const oldElements = indexElements(selector, oldRegion);
  for (const [key, element] of indexElements(selector, newRegion)) {
    const oldElement = oldElements.get(key);
    if (!oldElement) continue;
    if (element.matches("details")) element.open = oldElement.open;
    else if (element.matches("input")) element.checked = oldElement.checked;
    else element.replaceChildren(...oldElement.childNodes);
  }
}

const fragmentObserver = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    fragmentObserver.unobserve(target);
    fetchText(target.dataset.load).then(
      (html) => (target.innerHTML = html),
      (error) => (target.textContent = error.message),
    );
  }
}, { rootMargin: "300px" });

// Fragments with `data-load` are fetched when they approach the viewport.
export function initializeView() {
  fragmentObserver.disconnect();
  for (const fragment of queryAll("[data-load]:empty")) fragmentObserver.observe(fragment);
  renderSelection();
  history.replaceState(history.state, "", getPageState().url);
}

let latestRequestId = 0;

// Replaces the regions that match `selector` with those of the page at `url`.
export async function refreshView({ url = location.href, selector = "[data-region]", trigger } = {}) {
  const requestId = ++latestRequestId;
  const html = await fetchText(url);
  if (requestId !== latestRequestId) return;
  const newDocument = new DOMParser().parseFromString(html, "text/html");
  const position = capturePosition();
  for (const region of queryAll(selector)) {
    const newRegion = newDocument.getElementById(region.id);
    if (!newRegion) continue;
    copyInputState(region, newRegion);
    region.replaceWith(newRegion);
  }
  document.title = newDocument.title;
  initializeView();
  restorePosition(position, trigger);
}
