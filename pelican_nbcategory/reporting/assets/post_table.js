// The table of all posts. The URL holds its filters, sort order and row count.
(() => {
  const INITIAL_ROW_COUNT = 25;
  const ROW_COUNT_INCREMENT = 100;
  const getElement = (id) => document.getElementById(id);
  const queryAll = (selector) => [...document.querySelectorAll(selector)];
  const normalizeText = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  const collator = new Intl.Collator(undefined, { numeric: true });
  const getParameters = () => new URLSearchParams(location.search);
  let posts = [];
  let matches = [];
  let renderedQuery;

  function parseRow(row, rowIndex) {
    const [category, prediction, confidence, suspicion] = [...row.cells].slice(2).map((cell) => cell.textContent.trim());
    const post = row.querySelector("span").textContent;
    const text = normalizeText(`${post} ${category}`);
    const categories = row.dataset.categories ? JSON.parse(row.dataset.categories) : [category];
    // The rows are sorted by verdict, so the index is that column's sort key.
    return { row, text, sets: row.dataset.in.split(" "), post, verdict: rowIndex, category, categories, prediction, confidence, suspicion };
  }

  function renderTable() {
    const { q = "", show = "", category = "", prediction = "", sort = "", rows } = Object.fromEntries(getParameters());
    const words = normalizeText(q).split(/\s+/);
    matches = posts.filter((post) =>
      words.every((word) => post.text.includes(word)) &&
      (!show || post.sets.includes(show)) &&
      (!category || post.categories.includes(category)) &&
      (!prediction || post.prediction === prediction));
    const [column, sign] = sort.startsWith("-") ? [sort.slice(1), -1] : [sort, 1];
    if (column) matches.sort((a, b) => sign * collator.compare(a[column], b[column]));
    for (const heading of queryAll("#posts th")) {
      heading.ariaSort = heading.dataset.sort !== column ? null : sign > 0 ? "ascending" : "descending";
    }

    const limit = Math.max(Number(rows) || 0, INITIAL_ROW_COUNT);
    const [shown, printedOnly] = getElement("posts").tBodies;
    shown.replaceChildren(...matches.slice(0, limit).map((post) => post.row));
    printedOnly.replaceChildren(...matches.slice(limit).map((post) => post.row));
    getElement("more").hidden = matches.length <= limit;
    const count = `${matches.length.toLocaleString("en")} ${matches.length === 1 ? "post" : "posts"}${q.trim() && ` with “${q.trim()}”`}`;
    getElement("found").replaceChildren(
      Object.assign(document.createElement("span"), { textContent: matches.length > limit ? `Showing ${limit} of ` : "" }),
      count);

    if (getElement("search").value !== q) getElement("search").value = q;
    for (const [id, value] of Object.entries({ show, category, prediction })) {
      const select = getElement(id);
      if (![...select.options].some((option) => option.value === value)) select.add(new Option(value, value));
      select.value = value;
    }
    renderedQuery = location.search;
  }

  function updateParameters(settings) {
    const query = getParameters();
    for (const [key, value] of Object.entries(settings)) value ? query.set(key, value) : query.delete(key);
    history.replaceState(history.state, "", `?${query}#all`);
    renderTable();
  }

  function navigateTo(url) {
    history.pushState(null, "", url);
    renderTable();
    getElement("all").scrollIntoView();
    getElement("found").focus({ preventScroll: true });
  }

  function showMoreRows() {
    const shown = getElement("posts").tBodies[0].rows.length;
    updateParameters({ rows: shown + ROW_COUNT_INCREMENT });
    const first = matches[shown].row;
    first.tabIndex = -1;
    first.focus();
  }

  function makeSortable(heading) {
    const column = heading.dataset.sort;
    const button = Object.assign(document.createElement("button"), { textContent: heading.textContent });
    const [first, second] = heading.matches(".number") ? [`-${column}`, column] : [column, `-${column}`];
    button.addEventListener("click", () => updateParameters({ sort: getParameters().get("sort") === first ? second : first }));
    heading.replaceChildren(button);
  }

  function initializeTable() {
    posts = [...getElement("posts").tBodies[0].rows].map(parseRow);
    getElement("posts").createTBody().className = "printed-only";
    for (const id of ["category", "prediction"]) {
      const names = new Set(posts.flatMap((post) => (id === "category" ? post.categories : post.prediction)).filter(Boolean));
      for (const name of [...names].sort(collator.compare)) getElement(id).add(new Option(name, name));
    }
    for (const select of queryAll(".filters select")) {
      select.addEventListener("change", () => updateParameters({ [select.id]: select.value, rows: "" }));
    }
    getElement("clear").addEventListener("click", () => updateParameters({ q: "", show: "", category: "", prediction: "", rows: "" }));
    getElement("more").addEventListener("click", showMoreRows);
    queryAll("#posts th").forEach(makeSortable);
    renderTable();
    getElement("list").open = true;
    for (const element of queryAll(".with-script")) element.hidden = false;
    document.querySelector("#list > summary").hidden = true;
  }

  getElement("search").addEventListener("input", ({ target }) => {
    const isAtTable = getElement("all").getBoundingClientRect().top < innerHeight / 2;
    if (!isAtTable) history.pushState(null, "", "#all");
    updateParameters({ q: target.value, rows: "" });
    getElement("all").scrollIntoView();
  });
  getElement("search").addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) getElement("found").focus();
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="?"]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigateTo(link.href);
  });
  addEventListener("popstate", () => location.search === renderedQuery || renderTable());
  addEventListener("beforeprint", () => {
    const closed = queryAll("main details:not([open], #posts *)");
    for (const details of closed) details.open = true;
    addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
  });

  initializeTable();
})();
