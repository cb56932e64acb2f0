// The page's wiring: links, history, focus and the theme.
//
// Each step in the history is marked once it has been shown. A step without the mark is a new
// arrival, which scrolls to its target. On Back and Forward the browser restores the scroll itself.

const table = new Table(go);

function go(fragment, { replace = false, ...marks } = {}) {
  history[replace ? "replaceState" : "pushState"]({ ...(replace && history.state), ...marks }, "", fragment);
  render();
}

function render() {
  const stale = staleParts();
  byId("stale").hidden = !stale.length;
  byId("stale").textContent = `This link may be from another run: this report has no ${stale.join(", and no ")}.`;
  table.draw();
  for (const link of document.querySelectorAll("[data-section]")) link.href = stateWith({ at: link.dataset.section, open: "", on: "" });
  const result = openedResult();
  return result ? showDetail(...result, table.neighbours(...result)) : dialog.close();
}

function arrive() {
  const isFiltered = Object.keys(wantedFilters()).length > 0 || state().has("page");
  const section = document.querySelector(`section#${CSS.escape(state().get("at") || "cases")}`);
  if (!byId("stale").hidden) {
    scrollTo(0, 0);
    byId("stale").focus();
  } else if (section && !openedResult() && (isFiltered || state().has("at"))) {
    section.scrollIntoView();
    Object.assign(section.querySelector("h2"), { tabIndex: -1 }).focus({ preventScroll: true });
  }
}

async function onStep() {
  const marks = history.state;
  if (!marks) history.replaceState({}, "");
  await render();
  if (!marks) return arrive();
  const leftBy = [...document.querySelectorAll("main a")].find((link) => link.getAttribute("href") === marks.leftBy);
  if (!dialog.open) leftBy?.focus({ preventScroll: true });
}

function onClick(event) {
  const fragment = event.target.closest("a")?.getAttribute("href");
  if (!fragment || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (dialog.open) return go(fragment, { replace: true }); // so that Back leaves the dialog in one step
  history.replaceState({ ...history.state, leftBy: fragment }, "");
  go(fragment, { replace: fragment === location.hash, followsALink: true });
  arrive();
}

function onDialogClosed() {
  if (dialog.open || !openedResult()) return;
  if (history.state?.followsALink) history.back();
  else go(stateWith({ open: "", on: "" }), { replace: true });
}

function onKey(event) {
  if (event.key !== "/" || event.target.matches("input") || dialog.open) return;
  event.preventDefault();
  filters.elements.q.focus();
}

// A browser may refuse storage to a local file. The theme then lasts until the page is closed.
function theme(chosen) {
  try {
    if (chosen) localStorage.setItem("kernelgate-theme", chosen);
    chosen ??= localStorage.getItem("kernelgate-theme");
  } catch {}
  document.documentElement.style.colorScheme = chosen ?? "";
}

function toggleTheme() {
  const current = document.documentElement.style.colorScheme;
  const isDark = current ? current === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  theme(isDark ? "light" : "dark");
}

theme();
byId("theme").onclick = toggleTheme;
dialog.onclose = onDialogClosed;
document.addEventListener("click", onClick);
document.addEventListener("keydown", onKey);
addEventListener("popstate", onStep);
await onStep();
document.querySelectorAll(".thumbnails").forEach(addThumbnails);
