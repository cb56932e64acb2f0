// The table of cases by backend, and its filters.

const ROWS = 50;
const filters = byId("filters");
const lowerCaseIds = index.cases.map((id) => id.toLowerCase());

// A word matches from the start of a run of letters or digits, so "int8" does not find uint8.
function wordPattern(word) {
  const before = /^\d/.test(word) ? "(?<!\\d)" : /^[a-z]/.test(word) ? "(?<![a-z])" : "";
  return new RegExp(before + word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
}

function pairTest({ first, second, pair }) {
  if (!first || !second || !pair) return () => true;
  const [a, b] = [first, second].map((name) => index.backends.indexOf(name));
  return (caseNumber) => {
    const outputs = index.outputs[caseNumber];
    if (!outputs[a] || !outputs[b]) return false;
    if (pair === "disputed") return outcomeOf(a, caseNumber).isWrong !== outcomeOf(b, caseNumber).isWrong;
    return pair === "common" || outputs[a] !== outputs[b];
  };
}

// The matching cases, the most severe first, each with the backends on which it matches.
function matchingCases(wanted) {
  const patterns = (wanted.q ?? "").toLowerCase().split(/\s+/).map(wordPattern);
  const names = wanted.backend ? [wanted.backend] : wanted.first && wanted.second ? [wanted.first, wanted.second] : index.backends;
  const considered = names.map((name) => index.backends.indexOf(name));
  const facetsFit = index.facets.map((values) => index.facetNames.every((name, i) => (wanted[name] ?? values[i]) === values[i]));
  const isOfPair = pairTest(wanted);
  const isWanted = (outcome) =>
    outcome &&
    (wanted.outcome === "unpictured" ? outcome.isUnpictured : (wanted.outcome ?? outcome.column) === outcome.column) &&
    (!wanted.finding || wanted.finding === outcome.finding?.key);
  const ranked = SEVERITY.map(() => []);
  lowerCaseIds.forEach((id, caseNumber) => {
    if (!facetsFit[index.caseFacets[caseNumber]] || !isOfPair(caseNumber) || !patterns.every((each) => each.test(id))) return;
    const backends = considered.filter((backend) => isWanted(outcomeOf(backend, caseNumber)));
    const rank = Math.min(...backends.map((backend) => SEVERITY.indexOf(outcomeOf(backend, caseNumber).column)));
    ranked[rank]?.push({ caseNumber, backends });
  });
  return ranked.flat();
}

const resultLink = (backend, caseNumber) => stateWith({ open: index.cases[caseNumber], on: index.backends[backend], at: "" });

function caseRow({ caseNumber }) {
  const cells = index.backends.map((name, backend) => {
    const outcome = outcomeOf(backend, caseNumber);
    const link = outcome && element("a", { className: `tag ${outcome.column}`, href: resultLink(backend, caseNumber) }, outcome.label);
    return element("td", { "data-label": name }, link);
  });
  return element("tr", {}, element("td", { className: "whole" }, element("code", {}, index.cases[caseNumber])), cells);
}

// The filters that have no menu.
function chips({ finding, first, second, pair }) {
  const chip = (text, cleared) => {
    const remove = element("a", { href: stateWith({ ...cleared, page: "", at: "cases" }), "aria-label": "Remove this filter" }, "✕");
    return element("span", { className: "chip" }, element("span", {}, text), remove);
  };
  const found = index.findings.find(({ key }) => key === finding);
  return [
    found && chip(`Only this finding of ${found.backend}: ${found.cause}`, { finding: "" }),
    first && second && pair && chip(`Only where, of ${first} and ${second}, ${RELATIONS[pair]}`, { first: "", second: "", pair: "" }),
  ].filter(Boolean);
}

class Table {
  // What the filters select.
  cases = [];
  #drawnFor = null;

  // `go` takes a fragment, and the options of a step in the history.
  constructor(go) {
    for (const [name, values] of Object.entries(MENUS)) {
      const options = [new Option(`any ${name}`, ""), ...values.map((value) => new Option(value))];
      filters.append(element("select", { name, "aria-label": name }, options));
    }
    filters.append(element("button", { type: "button", onclick: () => go("#at=cases") }, "Clear"));
    filters.onsubmit = (event) => event.preventDefault();
    filters.oninput = ({ target: { name, value } }) => {
      const isTyping = name === "q"; // one search is one step, however many keys it takes
      go(stateWith({ [name]: value, page: "", at: "" }), { isTyping, replace: isTyping && history.state?.isTyping });
    };
    for (const [id, step] of [["previous", -1], ["next", 1]]) {
      byId(id).onclick = () => {
        go(stateWith({ page: this.page + step, at: "" }));
        byId("cases").scrollIntoView();
        byId("rows").focus({ preventScroll: true });
      };
    }
  }

  draw() {
    // Opening a result leaves the table alone, so that focus can return to its link.
    const view = stateWith({ open: "", on: "", at: "" });
    if (view === this.#drawnFor) return;
    this.#drawnFor = view;
    const wanted = wantedFilters();
    for (const field of filters.elements) if (field.name) field.value = wanted[field.name] ?? "";
    byId("chips").replaceChildren(...chips(wanted));
    const cases = (this.cases = matchingCases(wanted));
    this.page = Math.max(0, Math.min(parseInt(state().get("page")) || 0, Math.ceil(cases.length / ROWS) - 1));
    const [first, last] = [this.page * ROWS, Math.min((this.page + 1) * ROWS, cases.length)];
    document.querySelector("#matrix tbody").replaceChildren(...cases.slice(first, last).map(caseRow));
    byId("rows").scrollTop = 0;
    const results = cases.reduce((sum, { backends }) => sum + backends.length, 0);
    const shown = `${first + 1} to ${last} of ${counted(cases.length, "case")}, with ${counted(results, "matching result")}`;
    byId("shown").textContent = cases.length ? shown : "No case matches.";
    byId("previous").disabled = !first;
    byId("next").disabled = last === cases.length;
  }

  // Links to the same backend's results in the cases before and after this one, as they are listed.
  neighbours(backend, caseNumber) {
    const place = this.cases.findIndex((each) => each.caseNumber === caseNumber);
    if (place < 0) return {};
    const link = (each) => each && resultLink(each.backends.includes(backend) ? backend : each.backends[0], each.caseNumber);
    const position = `${(place + 1).toLocaleString("en")} of ${this.cases.length.toLocaleString("en")}`;
    return { previous: link(this.cases[place - 1]), next: link(this.cases[place + 1]), position };
  }
}
