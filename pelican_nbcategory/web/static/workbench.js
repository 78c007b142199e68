// Entry point: turns buttons into decisions, and keeps the page synchronized with the site.
import { fetchJson, postJson } from "./api.js";
import { askQuestion, chooseNames } from "./dialogs.js";
import { formatCount, getElement, getPostPath, isTextEntry, queryAll } from "./dom.js";
import { closeMenus, restoreFocus } from "./navigation.js";
import { selectedPaths, setSelected } from "./selection.js";
import { getPageState, initializeView, refreshView, showError, showOutcome } from "./view.js";

const IDLE_POLL_MILLISECONDS = 200;

let isDeciding = false;

function getScopePaths(button) {
  if (button.dataset.scope === "selection") return [...selectedPaths];
  return getPostPath(button) ? [getPostPath(button)] : [];
}

// Adds the names that the chooser is configured to ask for. Returns false if it is cancelled.
async function addChosenNames(decision, paths, { field, title, source, is_multiple: isMultiple, min_count: minCount, hint }) {
  const taxonomy = decision.taxonomy ?? "category";
  const { terms, can_create: canCreate } = await (source === "posts"
    ? postJson("terms", { taxonomy, paths })
    : fetchJson(`terms?taxonomy=${taxonomy}`));
  const isRename = decision.action === "rename";
  const isExcluded = ({ name }) => !isMultiple && decision.old_names?.length === 1 && decision.old_names[0] === name;
  const names = await chooseNames({
    title: title.replace(/\{posts\}|\{old\}/g, (placeholder) => (placeholder === "{old}" ? decision.old_names.join(", ") : formatCount(paths.length))),
    terms: terms.filter((term) => !isExcluded(term)),
    canCreate, isMultiple, isRename, minCount, hint,
  });
  decision[field] = names;
  return Boolean(names);
}

function buildBatchDecision(batch) {
  const nameInput = batch.querySelector(".group-name");
  if (nameInput && !nameInput.reportValidity()) return undefined;
  const getEntry = (checkbox) => [getPostPath(checkbox), nameInput ? [nameInput.value] : JSON.parse(checkbox.dataset.names)];
  return {
    action: "file",
    posts: Object.fromEntries(queryAll(".member:checked", batch).map(getEntry)),
    deferred_paths: queryAll(".member:not(:checked)", batch).map(getPostPath),
  };
}

// A button has `data-decision`, and optionally `data-scope` and `data-choose`.
async function buildDecision(button) {
  const { scope, choose } = button.dataset;
  if (scope === "batch") return buildBatchDecision(button.closest(".batch"));
  const decision = JSON.parse(button.dataset.decision);
  if (scope === "terms") decision.old_names = queryAll(".select-term:checked").map(({ value }) => value);
  const paths = getScopePaths(button);
  for (const chooser of JSON.parse(choose ?? "[]")) {
    if (!(await addChosenNames(decision, paths, chooser))) return undefined;
  }
  return { ...decision, posts: Object.fromEntries(paths.map((path) => [path, decision.names ?? []])) };
}

// Resends the decision with each answer. Resolves to the outcome, or to undefined if cancelled.
async function submitDecision(decision) {
  const reply = await postJson("decide", decision);
  if (!reply.question) return reply;
  const fields = await askQuestion(reply);
  return fields && submitDecision({ ...decision, ...fields });
}

async function handleDecision(button) {
  const { revision } = getPageState();
  const { scope } = button.dataset;
  const isInDock = getElement("dock").contains(button);
  // Safari does not focus a button on click, and the position is restored from the focus.
  button.focus({ preventScroll: true });
  closeMenus();
  const decision = await buildDecision(button);
  if (!decision) return;
  document.body.classList.add("busy");
  const outcome = await submitDecision({ ...decision, revision, needs_preview: Boolean(scope) });
  if (!outcome) return;
  const decidedPaths = outcome.is_error ? [] : Object.keys(decision.posts);
  setSelected([...decidedPaths, ...outcome.missing_paths], false);
  try {
    await refreshView({ trigger: !scope && getPostPath(button) ? "post" : "bulk" });
  } finally {
    showOutcome(outcome);
  }
  if (isInDock) getElement("outcome").focus();
  if (getPageState().is_audit_pending) synchronize().catch(showError);
}

const COMMANDS = {
  "select-all": async () => setSelected((await fetchJson(`paths${location.search}`)).paths, true),
  deselect() {
    setSelected([...selectedPaths], false);
    getElement("content").focus({ preventScroll: true });
  },
  dismiss() {
    showOutcome({ message: "" });
    getElement("content").focus({ preventScroll: true });
  },
};

document.addEventListener("click", async ({ target, detail: clickCount }) => {
  const button = target.closest("button[data-decision], button[data-scope], button[data-command]");
  // The second click of a double click could land on the button that has replaced the first.
  if (!button || clickCount > 1 || isDeciding) return;
  isDeciding = true;
  try {
    await (COMMANDS[button.dataset.command] ?? handleDecision)(button);
  } catch (error) {
    showError(error);
  } finally {
    isDeciding = false;
    document.body.classList.remove("busy");
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "url-policy") postJson("url-policy", { url_policy: target.value || null }).catch(showError);
});

async function waitUntilIdle() {
  const isEditing = () => document.activeElement.closest("[data-region]") && isTextEntry(document.activeElement);
  while (isDeciding || isEditing() || document.querySelector(".menu[open]")) {
    await new Promise((resolve) => setTimeout(resolve, IDLE_POLL_MILLISECONDS));
  }
}

// Waits for the audit to be current. With `rescan`, the server first looks for changed files.
async function synchronize({ rescan = false } = {}) {
  const { version, message } = await postJson("synchronize", { rescan });
  await waitUntilIdle();
  if (version > getPageState().version) await refreshView();
  if (message) showOutcome({ message });
}

addEventListener("focus", () => synchronize({ rescan: true }).catch(showError));
addEventListener("pageshow", ({ persisted }) => {
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (persisted) location.reload();
  else synchronize({ rescan: isReload || !document.referrer }).catch(showError);
});

restoreFocus();
initializeView();
