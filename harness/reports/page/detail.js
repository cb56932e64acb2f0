// The dialog that shows one result in full.

const dialog = byId("detail");
// The kinds of failure that are about something other than the values, and the rule that each breaks.
const OTHER_RULES = {
  stray_write: "writes only its output's elements",
  input_modified: "leaves its inputs alone",
  unwritten: "writes every element",
  nondeterministic: "gives the same output each time",
  order_dependent: "does not depend on earlier calls",
  float_state: "restores the floating-point state",
  slow: "keeps to its time budget",
};

const shellWord = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

// Without the clipboard, as on plain HTTP, `otherwise` helps the reader to copy and gives the new label.
function copyButton(label, text, otherwise) {
  const button = element("button", { type: "button" }, label);
  button.onclick = async () => {
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    button.textContent = copied ? "Copied" : otherwise();
  };
  return button;
}

function copyable(text) {
  const shown = element("pre", {}, text);
  const select = () => (getSelection().selectAllChildren(shown), "Selected");
  return element("div", { className: "command" }, shown, copyButton("Copy", text, select));
}

function facts(pairs) {
  const rows = pairs.filter(([, text]) => text).map(([label, text]) => [element("dt", {}, label), element("dd", {}, text)]);
  return element("dl", {}, rows.flat());
}

// Each row is a rule, what was measured, the limit, and whether it was met.
function ruleRows({ errors, limits, worst, failure }, unit) {
  const [largest, mean, signed, unjudged] = errors;
  const stated = (value, limit) => (limit === undefined ? [] : [number(limit), value !== null && Math.abs(value) <= limit]);
  const rows = [
    [`largest error, ${unit}`, number(largest), ...stated(largest, limits.epsilon)],
    [`average error, ${unit}`, number(mean), ...stated(mean, limits.max_avg_error)],
    [`signed average, ${unit}`, number(signed), ...stated(signed, limits.max_avg_biased_error)],
  ];
  if (failure in OTHER_RULES) rows.unshift([OTHER_RULES[failure], "no", "always", false]);
  const off = worst && worst.got !== null && worst.expected !== null ? Math.abs(worst.got - worst.expected) : null;
  const difference = ["worst difference, absolute", worst ? number(off) : "–"];
  if ("slack" in limits) rows.push([...difference, `up to ${number(limits.slack)} + rounding`, !worst]);
  if ("atol" in limits || "rtol" in limits) {
    const { atol = 0, rtol = 0 } = limits;
    rows.push([...difference, `atol ${atol}, rtol ${rtol}`, !worst || (off !== null && off <= atol + rtol * Math.abs(worst.expected))]);
  }
  const declared = "slack" in limits ? Object.keys(limits).filter((key) => key !== "slack") : [];
  for (const key of declared) rows.push([`declared ${key}`, String(limits[key])]);
  if (unjudged) rows.push(["could not be judged", `${number(100 * unjudged, 2)}%`]);
  return rows;
}

function rulesTable(detail, unit) {
  const mark = (met) => element("span", { className: `tag ${met ? "pass" : "failing"}` }, met ? "✓ met" : "✕ broken");
  const row = ([name, value, limit, met]) =>
    element("tr", {}, [name, value, limit ?? "–", limit && mark(met)].map((cell) => element("td", {}, cell)));
  const heads = element("tr", {}, ["Rule", "Measured", "Limit", ""].map((text) => element("th", {}, text)));
  const meaning = unit === "relative" && "A relative error is the difference over max(|expected|, |got|, 1).";
  return [
    element("table", { className: "rules" }, element("thead", {}, heads), element("tbody", {}, ruleRows(detail, unit).map(row))),
    meaning && element("p", { className: "quiet" }, meaning),
  ];
}

function section(title, ...children) {
  const content = children.flat(2).filter(Boolean);
  return content.length ? element("div", {}, element("h4", {}, title), content) : null;
}

function fieldText(value) {
  const text = JSON.stringify(value).replaceAll('"', "").replaceAll(",", ", ").replaceAll(":", ": ");
  return typeof value === "string" ? value : text.length > 240 ? `${text.slice(0, 240)} …` : text;
}

// The headline and the facts are this result's own. Its finding is shared, and is labelled so.
async function detailBody(backend, caseNumber, { column, finding, isUnpictured }) {
  const detail = (await readDetail(backend, caseNumber)) ?? { reason: "The details were left out to keep this file small. results.json has them." };
  const { fields, worst, trespass } = detail;
  const layers = (worst || detail.failure === "values") && (await readPictures(backend, caseNumber));
  const output = fields?.[worst?.output ?? "output"];
  const unit = /int/.test(output?.dtype ?? fields?.dtype) ? "in steps" : "relative";
  const command = [...index.command, "-b", index.arguments[backend], "-k", index.cases[caseNumber]];
  const small = finding?.small;
  return [
    detail.reason && element("h3", { className: column }, capitalized(detail.reason)),
    facts([
      ...(detail.facts ?? []),
      [column === "known" ? "known deviation" : "its finding", finding?.cause],
      ["via", detail.via],
      ["memory", detail.guarded === false && "guard pages did not apply, because the kernel worked on a copy of the buffers"],
    ]),
    section("Where it happened", trespass && faultMap(trespass)),
    layers && new Viewer(layers, worst, output, unit).node,
    isUnpictured && element("p", { className: "quiet" }, "This failure's pictures were left out. The command below makes them."),
    element(
      "div",
      { className: "halves" },
      section("Rules", detail.errors && rulesTable(detail, unit)),
      section("Case", fields && facts(Object.entries(fields).map(([name, value]) => [name, fieldText(value)]))),
    ),
    section("What it printed", detail.log && element("pre", {}, detail.log)),
    section("Run this case", fields && copyable(command.map(shellWord).join(" "))),
    section("Smallest case of its finding", small && [element("p", {}, small.sentence), copyable(small.command), copyable(small.text)]),
    section("With the library alone", small?.script && copyable(small.script)),
    section("Memory layout", fields && operandMaps(fields, trespass)),
  ];
}

function detailHeader(backend, caseNumber, outcome, { previous, next, position }) {
  const step = (label, href) => (href ? element("a", { className: "button", href }, label) : element("button", { disabled: true }, label));
  const controls = element(
    "div",
    { className: "actions" },
    position && [step("Previous", previous), element("span", { className: "quiet" }, position), step("Next", next)],
    copyButton("Copy link", location.href, () => "Copy the address bar"),
    element("button", { type: "button", onclick: () => dialog.close() }, "Close"),
  );
  const tag = element("span", { className: `tag ${outcome.column}` }, outcome.label);
  const title = element("h2", { id: "detail-title", tabIndex: -1 }, index.cases[caseNumber]);
  return element("header", {}, element("div", {}, tag, element("b", {}, ` ${index.backends[backend]}`)), controls, title);
}

async function showDetail(backend, caseNumber, neighbours) {
  const [wanted, outcome] = [location.hash, outcomeOf(backend, caseNumber)];
  const body = await detailBody(backend, caseNumber, outcome);
  if (wanted !== location.hash) return;
  const pressed = dialog.open && document.activeElement.textContent;
  dialog.replaceChildren(detailHeader(backend, caseNumber, outcome, neighbours), ...body.filter(Boolean));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  // Next stays under the reader's finger.
  const same = [...dialog.querySelectorAll("header a")].find((link) => link.textContent === pressed);
  (same ?? byId("detail-title")).focus({ preventScroll: true });
}
