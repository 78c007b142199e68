// Keeps the reader's position in the history entry, so that Back and reload return to it.
(() => {
  const sections = [...document.querySelectorAll("main details:not(#list, #posts *)")];
  const links = [...document.querySelectorAll("main a:not(#posts *)")];
  const menu = document.querySelector(".page-menu");

  function savePosition({ target }) {
    const openIndices = sections.flatMap((section, index) => (section.open ? [index] : []));
    history.replaceState({ openIndices, linkIndex: links.indexOf(target.closest?.("a")) }, "");
  }

  function restorePosition() {
    if (!history.state) return;
    sections.forEach((section, index) => (section.open = history.state.openIndices.includes(index)));
    links[history.state.linkIndex]?.focus({ preventScroll: true });
  }

  // The capture phase precedes the handlers that add a history entry.
  addEventListener("click", (event) => event.target.closest("a") && savePosition(event), true);
  for (const section of sections) section.addEventListener("toggle", savePosition);
  addEventListener("popstate", restorePosition);
  restorePosition();

  new ResizeObserver(() => {
    document.documentElement.style.setProperty("--menu-height", `${menu.offsetHeight + 12}px`);
  }).observe(menu);
  // Browsers do not scroll a focused element that is behind a sticky header.
  addEventListener("focusin", ({ target }) => {
    if (target.matches(".heat a")) target.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
})();
