// The page's state lives in the URL's fragment, so a link shows others the same view.

const state = () => new URLSearchParams(location.hash.slice(1));

function stateWith(changes) {
  const next = state();
  for (const [key, value] of Object.entries(changes)) {
    if (value) next.set(key, value);
    else next.delete(key);
  }
  return `#${next}`;
}

const SEVERITY = ["failing", "known", "unjudged", "converted", "pass", "unsupported"];
const RELATIONS = { common: "both gave an output", different: "their outputs differ", disputed: "only one is right" };
const facetValues = (place) => [...new Set(index.facets.map((values) => values[place]))].filter(Boolean);

// The filters that have a menu, and then all that a link may name in this report.
const MENUS = {
  backend: index.backends,
  outcome: [...SEVERITY, "unpictured"],
  ...Object.fromEntries(index.facetNames.map((name, place) => [name, facetValues(place)])),
};
const CHOICES = {
  ...MENUS,
  finding: index.findings.map(({ key }) => key),
  first: index.backends,
  second: index.backends,
  pair: Object.keys(RELATIONS),
};

// The filters that hold in this report.
function wantedFilters() {
  const holds = ([key, value]) => key === "q" || (Object.hasOwn(CHOICES, key) && CHOICES[key].includes(value));
  return Object.fromEntries([...state()].filter(holds));
}

function openedResult() {
  const result = [index.backends.indexOf(state().get("on")), index.cases.indexOf(state().get("open"))];
  return outcomeOf(...result) ? result : null;
}

// What the link names that this report lacks, as after a later run.
function staleParts() {
  const [asked, wanted] = [state(), wantedFilters()];
  const parts = Object.keys(CHOICES).filter((key) => asked.has(key) && !(key in wanted));
  const words = parts.map((key) => (key === "finding" ? "such finding" : `${key} “${asked.get(key)}”`));
  if (asked.has("open") && !openedResult()) words.push(`result for ${asked.get("open")} on ${asked.get("on")}`);
  return words;
}
