// Selected posts, and the user's changes to batches. Both persist while the user reads other pages.
import { formatCount, getElement, getPostPath, queryAll } from "./dom.js";

// Keyed by the access token: another run on the same port may serve another site.
const STORAGE_KEY = `selection ${new URL(".", location).pathname}`;

const stored = JSON.parse(sessionStorage.getItem(STORAGE_KEY)) ?? {};
export const selectedPaths = new Set(stored.selected);
const uncheckedMemberPaths = new Set(stored.unchecked);
const groupNames = new Map(stored.groupNames); // by proposed name

function saveSelection() {
  const state = { selected: [...selectedPaths], unchecked: [...uncheckedMemberPaths], groupNames: [...groupNames] };
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(state));
  renderSelection();
}

export function setSelected(paths, isSelected) {
  for (const path of paths) isSelected ? selectedPaths.add(path) : selectedPaths.delete(path);
  saveSelection();
}

export function renderSelection() {
  const checkboxes = queryAll(".select-post");
  for (const checkbox of checkboxes) checkbox.checked = selectedPaths.has(getPostPath(checkbox));
  const checkedCount = checkboxes.filter((checkbox) => checkbox.checked).length;
  for (const pageCheckbox of queryAll(".select-page")) {
    pageCheckbox.checked = checkedCount > 0 && checkedCount === checkboxes.length;
    pageCheckbox.indeterminate = checkedCount > 0 && !pageCheckbox.checked;
  }
  const offPageCount = selectedPaths.size - checkedCount;
  getElement("selection").hidden = !selectedPaths.size || !checkboxes.length;
  getElement("selection-count").textContent = `${formatCount(selectedPaths.size)} selected`;
  getElement("selection-off-page").textContent = offPageCount ? `${offPageCount.toLocaleString("en")} not on this page` : "";

  for (const checkbox of queryAll(".member")) checkbox.checked = !uncheckedMemberPaths.has(getPostPath(checkbox));
  for (const input of queryAll(".group-name:not(:focus)")) input.value = groupNames.get(input.defaultValue) ?? input.value;
  for (const button of queryAll("[data-scope=batch]")) {
    const memberCount = queryAll(".member:checked", button.closest(".batch")).length;
    button.querySelector(".member-count").textContent = formatCount(memberCount);
    button.disabled = !memberCount;
  }
  for (const button of queryAll("[data-scope=terms]")) button.disabled = queryAll(".select-term:checked").length < 2;
}

document.addEventListener("input", ({ target }) => {
  if (target.matches(".group-name")) groupNames.set(target.defaultValue, target.value);
  else if (target.matches(".member")) uncheckedMemberPaths[target.checked ? "delete" : "add"](getPostPath(target));
  else return;
  saveSelection();
});

let lastClickedPath;
document.addEventListener("click", ({ target, shiftKey }) => {
  const paths = queryAll(".select-post").map(getPostPath);
  if (target.matches(".select-term")) renderSelection();
  if (target.matches(".select-page")) setSelected(paths, target.checked);
  if (!target.matches(".select-post")) return;
  const endIndex = paths.indexOf(getPostPath(target));
  const startIndex = shiftKey && paths.includes(lastClickedPath) ? paths.indexOf(lastClickedPath) : endIndex;
  lastClickedPath = paths[endIndex];
  setSelected(paths.slice(Math.min(startIndex, endIndex), Math.max(startIndex, endIndex) + 1), target.checked);
});
