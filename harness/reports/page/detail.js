// The dialog that shows one result in full.

const dialog = document.getElementById("detail");
const MEMORY_CELLS = 400;

const shellWord = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

function copyable(text) {
  const shown = element("pre", {}, text);
  const button = element("button", { type: "button" }, "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(shown);
    // Without the clipboard, as on plain HTTP, the text is at least selected.
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected";
  };
  return element("div", { className: "command" }, shown, button);
}

function facts(pairs) {
  const rows = pairs.filter(([, text]) => text).map(([label, text]) => [element("dt", {}, label), element("dd", {}, text)]);
  return element("dl", {}, rows.flat());
}

function rulesTable({ errors, limits = {}, worst, failure }) {
  const [largest, mean, signed, unjudged] = errors;
  const stated = (value, limit) => (limit === undefined ? [] : [number(limit), value !== null && Math.abs(value) <= limit]);
  const rows = [
    ["largest error", number(largest), ...stated(largest, limits.epsilon)],
    ["average error", number(mean), ...stated(mean, limits.max_avg_error)],
    ["signed average", number(signed), ...stated(signed, limits.max_avg_biased_error)],
  ];
  const off = worst && worst.got !== null ? number(Math.abs(worst.got - worst.expected)) : "";
  if ("slack" in limits) rows.push(["worst difference", off, `up to ${number(limits.slack)} + rounding`, !worst && failure !== "values"]);
  if ("atol" in limits || "rtol" in limits) {
    const met = !worst || (worst.got !== null && off <= (limits.atol ?? 0) + (limits.rtol ?? 0) * Math.abs(worst.expected));
    rows.push(["worst difference", off, `atol ${limits.atol ?? 0}, rtol ${limits.rtol ?? 0}`, met]);
  }
  const declared = "slack" in limits ? Object.keys(limits).filter((key) => key !== "slack") : [];
  for (const key of declared) rows.push([`declared ${key}`, String(limits[key])]);
  if (unjudged) rows.push(["could not be judged", `${number(100 * unjudged, 2)}%`]);
  const mark = (met) => element("span", { className: `tag ${met ? "pass" : "failing"}` }, met ? "✓ met" : "✕ broken");
  const row = ([name, value, limit, met]) =>
    element("tr", {}, [name, value, limit ?? "–", limit && mark(met)].map((cell) => element("td", {}, cell)));
  const heads = element("tr", {}, ["Rule", "Measured", "Limit", ""].map((text) => element("th", {}, text)));
  return element("table", {}, element("thead", {}, heads), element("tbody", {}, rows.map(row)));
}

// The start of a buffer, a cell to an element: what the tensor uses, and the gaps that it must not.
function memoryMap(name, { shape, strides }, letters = "") {
  const axes = letters.toUpperCase();
  const reaches = shape.map((length, axis) => (length - 1) * strides[axis]);
  const origin = -reaches.reduce((sum, reach) => sum + Math.min(reach, 0), 0);
  const length = 1 + reaches.reduce((sum, reach) => sum + Math.abs(reach), 0);
  let used = new Map([[0, 0]]);
  shape.forEach((count, axis) => {
    const next = new Map();
    for (const [offset, row] of used) {
      for (let i = 0; i < Math.min(count, MEMORY_CELLS); i++) {
        const at = offset + i * Math.abs(strides[axis]);
        if (at < MEMORY_CELLS) next.set(at, axes[axis] === "H" ? i : row);
      }
    }
    used = next;
  });
  const kind = (at) => (at === origin ? "origin" : !used.has(at) ? "gap" : used.get(at) % 2 ? "odd" : "");
  const cells = Array.from({ length: Math.min(length, MEMORY_CELLS) }, (_, at) => element("i", { className: kind(at) }));
  const steps = shape.map((count, axis) => `${axes[axis] ?? axis}: ${count} × ${strides[axis]}`).join(", ");
  const part = length > MEMORY_CELLS ? `, of which the first ${MEMORY_CELLS} are shown` : "";
  return [
    element("p", {}, element("b", {}, name), ` lengths × strides are ${steps}. Index 0 is at offset ${origin} of ${length} elements${part}.`),
    element("div", { className: "memory", role: "img", "aria-label": `Memory of the ${name}` }, cells),
  ];
}

function section(title, ...children) {
  const content = children.flat(2).filter(Boolean);
  return content.length ? element("div", {}, element("h4", {}, title), content) : null;
}

async function detailBody(backend, caseNumber, outcome) {
  const page = await readBlob(`details-${Math.floor(caseNumber / index.pageCases)}`);
  const [fields, details] = page?.[caseNumber % index.pageCases] ?? [null, []];
  const detail = details[backend] ?? { reason: "The details were left out to keep this file small. results.json has them." };
  const layers = await readPictures(backend, caseNumber);
  const reduction = index.reductions[outcome.finding];
  const strided = Object.entries(index.operandAxes[fields?.op] ?? {}).filter(([name]) => fields[name]?.strides);
  const layout = index.layoutAxes[fields?.layout] ?? "";
  const maps = strided.map(([name, axes]) => memoryMap(name, fields[name], (axes ?? layout).replace("*", layout.replace(/[ncl]/g, ""))));
  const key = "Solid cells are elements, with rows in alternating shades. Hatched cells are gaps, and the dot is index 0.";
  const command = [...index.command, "-b", index.arguments[backend], "-k", index.cases[caseNumber]];
  const headline = detail.cause ?? (outcome.column === "known" && `Known: ${detail.verdict_reason}`);
  const unpictured = detail.status === "fail" && detail.errors && "This failure's pictures were left out. The command below makes them.";
  return [
    headline && element("h3", {}, headline[0].toUpperCase() + headline.slice(1)),
    facts([
      ["reason", detail.reason],
      ["gate", detail.cause && detail.verdict_reason],
      ["via", detail.via],
      ["memory", detail.guarded === false && "guard pages did not apply, because the kernel worked on a copy of the buffers"],
    ]),
    layers ? new Viewer(layers, fields?.[detail.worst?.output ?? "output"]).node : unpictured && element("p", { className: "quiet" }, unpictured),
    element(
      "div",
      { className: "halves" },
      section("Rules", detail.errors && rulesTable(detail)),
      section("Case", fields && facts(Object.entries(fields).map(([name, value]) => [name, fieldText(value)]))),
    ),
    section("Memory layout", maps.length > 0 && [element("p", { className: "quiet" }, key), ...maps.flat()]),
    section("What it printed", detail.log && element("pre", {}, detail.log)),
    section("Run this case", fields && copyable(command.map(shellWord).join(" "))),
    section("Smallest case", reduction && [element("p", {}, reduction.sentence), copyable(reduction.command), copyable(reduction.text)]),
    section("With the library alone", reduction?.script && copyable(reduction.script)),
  ];
}

function fieldText(value) {
  const text = JSON.stringify(value).replaceAll('"', "").replaceAll(",", ", ").replaceAll(":", ": ");
  return typeof value === "string" ? value : text.length > 240 ? `${text.slice(0, 240)} …` : text;
}

async function showDetail() {
  const wanted = location.hash;
  const [caseNumber, backend] = [index.cases.indexOf(state().get("open")), index.backends.indexOf(state().get("on"))];
  const outcome = caseNumber >= 0 && backend >= 0 && outcomeOf(backend, caseNumber);
  if (!outcome) return dialog.close();
  const body = await detailBody(backend, caseNumber, outcome);
  if (wanted !== location.hash) return;
  const title = element(
    "div",
    {},
    element("span", { className: `tag ${outcome.column}` }, outcome.label),
    element("b", {}, ` ${index.backends[backend]}`),
    element("h2", { id: "detail-title" }, index.cases[caseNumber]),
  );
  const close = element("button", { type: "button", onclick: () => dialog.close() }, "Close");
  dialog.replaceChildren(element("header", {}, title, close), ...body.filter(Boolean));
  if (!dialog.open) dialog.showModal();
}

dialog.onclose = () => history.replaceState(null, "", stateWith({ open: "", on: "" }));
