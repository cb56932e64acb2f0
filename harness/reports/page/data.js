// Reading the embedded data, and building elements. Text only ever becomes text nodes.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [key, value] of Object.entries(properties)) {
    if (key.includes("-") || key === "role") node.setAttribute(key, value);
    else node[key] = value;
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

// Gives null for what was left out of the report.
async function readBlob(name) {
  const node = byId(name);
  if (!node) return null;
  if (node.type === "application/json") return JSON.parse(node.textContent);
  return (await inflate(node.textContent)).json();
}

const index = await readBlob("index");

const outcomes = index.outcomes.map(([column, word, finding, isWrong, isUnpictured]) => ({
  column,
  label: `${index.marks[column]} ${word}`,
  finding: index.findings[finding],
  isWrong,
  isUnpictured,
}));

// A result is a backend's number and a case's number. Not every such pair has an outcome.
const outcomeOf = (backend, caseNumber) => outcomes[index.cells[backend]?.[caseNumber]];

// Null for a result whose page was left out of the report.
async function readDetail(backend, caseNumber) {
  const page = await readBlob(`details-${Math.floor(caseNumber / index.pageCases)}`);
  const [fields, details] = page?.[caseNumber % index.pageCases] ?? [];
  return details ? { fields, ...details[backend] } : null;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function number(value, digits = 4) {
  if (value === null) return "not finite";
  return Number.isFinite(value) ? String(Number(value.toPrecision(digits))) : String(value);
}
