// The term chooser and the confirmation dialog. Each resolves to undefined if it is cancelled.
import { createElement, createListItems, formatCount, getElement, isComposing } from "./dom.js";

const MAX_OPTIONS = 50;
const MID_WORD_RANK = 4;
const NAME_SEPARATOR = /[,，、]/;

const normalizeName = (name) => name.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function showDialog(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

// Returns the terms that contain `text`, each with its rank, best first.
function findMatches(terms, text) {
  const key = normalizeName(text);
  function getRank(name) {
    const nameKey = normalizeName(name);
    const isWordPrefix = nameKey.split(/[^\p{L}\p{N}]+/u).some((word) => word.startsWith(key));
    return [name === text, nameKey === key, nameKey.startsWith(key), isWordPrefix, nameKey.includes(key)].indexOf(true);
  }
  const matches = terms.map((term) => ({ ...term, rank: getRank(term.name) })).filter(({ rank }) => rank >= 0);
  return matches.sort((a, b) => a.rank - b.rank);
}

// An existing name may contain a comma, so `text` is split only if no term matches all of it.
// Enter takes the first option, so the one that creates a name follows the prefix matches.
function buildOptions(text, { terms, canCreate, isMultiple, isRename }) {
  const isList = isMultiple && (!findMatches(terms, text).length || NAME_SEPARATOR.test(text.at(-1)));
  const parts = isList ? text.split(NAME_SEPARATOR).map((part) => part.trim()) : [text];
  const lastName = parts.pop();
  const earlierNames = parts.filter(Boolean);
  const options = findMatches(terms, lastName)
    .filter(({ name }) => !earlierNames.includes(name))
    .slice(0, MAX_OPTIONS)
    .map(({ name, count, rank }) => ({ names: [...earlierNames, name], note: formatCount(count), rank }));
  const isKnown = (typed) => terms.some(({ name }) => (isRename ? name === typed : name.toLowerCase() === typed.toLowerCase()));
  if (!lastName && earlierNames.length) options.unshift({ names: earlierNames });
  if (lastName && !isKnown(lastName)) {
    options.splice(options.findLastIndex(({ rank }) => rank < MID_WORD_RANK) + 1, 0, { names: [...earlierNames, lastName] });
  }
  for (const option of options) option.newNames = option.names.filter((name) => !isKnown(name));
  return options.filter(({ newNames }) => canCreate || !newNames.length);
}

function renderOption({ names, newNames, note }, index) {
  const renderName = (name) =>
    newNames.includes(name)
      ? createElement("bdi", { className: "name new" }, `Create “${name}”`)
      : createElement("bdi", { className: "name" }, name);
  const label = createElement("span", {}, ...names.flatMap((name) => [renderName(name), " "]));
  return createElement("li", { id: `option-${index}`, role: "option" }, label, createElement("small", {}, note ?? ""));
}

// Resolves to a list of at least `minCount` names.
export async function chooseNames({ title, hint = "", minCount = 1, ...settings }) {
  const [dialog, input, listbox, submit] = ["", "-input", "-options", "-submit"].map((suffix) => getElement(`chooser${suffix}`));
  let options, activeIndex, chosenNames;

  function setActiveIndex(index) {
    activeIndex = index;
    const activeItem = listbox.children[index];
    for (const item of listbox.children) item.ariaSelected = item === activeItem;
    if (activeItem) input.setAttribute("aria-activedescendant", activeItem.id);
    else input.removeAttribute("aria-activedescendant");
    activeItem?.scrollIntoView({ block: "nearest" });
    submit.disabled = !activeItem;
  }

  function updateOptions() {
    const text = input.value.trim();
    options = buildOptions(text, settings);
    listbox.replaceChildren(...options.map(renderOption));
    listbox.hidden = !options.length;
    input.ariaExpanded = options.length > 0;
    getElement("chooser-empty").hidden = options.length > 0 || (!text && settings.canCreate);
    setActiveIndex(text ? 0 : -1);
  }

  function acceptOption(index) {
    const names = options[index]?.names;
    if (!names) return;
    if (names.length >= minCount) {
      chosenNames = names;
      dialog.close();
      return;
    }
    input.value = `${names.join(", ")}, `;
    input.focus();
    updateOptions();
  }

  input.oninput = updateOptions;
  input.onkeydown = (event) => {
    if (isComposing(event) || !["Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") event.repeat || acceptOption(activeIndex);
    else if (event.key === "ArrowDown") setActiveIndex((activeIndex + 1) % options.length);
    else setActiveIndex((activeIndex > 0 ? activeIndex : options.length) - 1);
  };
  listbox.onclick = ({ target }) => acceptOption([...listbox.children].indexOf(target.closest("li")));
  submit.onclick = () => acceptOption(activeIndex);
  getElement("chooser-title").textContent = title;
  getElement("chooser-hint").textContent = hint || (settings.isMultiple ? "Separate several names with commas." : "");
  input.placeholder = settings.canCreate ? "Find a name, or type a new one" : "Find a name";
  input.value = "";
  updateOptions();
  await showDialog(dialog);
  return chosenNames;
}

// The second click of a double click could land on a button of the next question.
getElement("question").addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.matches("button")) event.preventDefault();
});

// Resolves to the fields that the chosen answer adds to the decision.
export async function askQuestion({ question, details, preview, answers, can_remember: canRemember }) {
  const rememberCheckbox = getElement("question-remember");
  getElement("question-title").textContent = question;
  getElement("question-details").replaceChildren(...createListItems(details));
  getElement("question-preview").innerHTML = preview;
  rememberCheckbox.checked = false;
  rememberCheckbox.closest("p").hidden = !canRemember;
  const buttons = answers.map(({ label }, index) => createElement("button", { value: index }, label));
  Object.assign(buttons[0], { className: "primary", autofocus: true });
  getElement("question-answers").replaceChildren(...buttons, createElement("button", {}, "Cancel"));
  const answer = answers[await showDialog(getElement("question"))];
  return answer && { ...answer.fields, ...(rememberCheckbox.checked && { remember_url_policy: true }) };
}
