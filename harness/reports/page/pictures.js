// The pictures of a failure: thumbnails, and the viewer with its inspector.

const TOO_LOW = [33, 102, 172];
const TOO_HIGH = [200, 70, 20];
const NEUTRAL = 247;
// So that the least error still shows beside the largest.
const FAINTEST = 0.25;
const NOT_FINITE = [220, 0, 220];
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

async function readPictures(backend, caseNumber) {
  const layers = await readBlob(`pictures-${backend}-${caseNumber}`);
  for (const layer of Object.values(layers ?? {})) {
    const buffer = await (await inflate(layer.data)).arrayBuffer();
    layer.values = layer.bits === 64 ? new Float64Array(buffer) : new Float32Array(buffer);
  }
  return layers;
}

function planeOf(layer, item, channel) {
  const [items, channels, height, width] = layer.shape;
  const start = (Math.min(item, items - 1) * channels + Math.min(channel, channels - 1)) * height * width;
  return { height, width, values: layer.values.subarray(start, start + height * width) };
}

// The planes of one item and channel. Input, expected and actual share one grey scale.
function viewOf(layers, item, channel) {
  const view = {};
  for (const name in layers) view[name] = planeOf(layers[name], item, channel);
  const { expected, actual, wrong } = view;
  // A run that an earlier release saved has no picture of the error.
  view.error ??= { ...actual, values: Float64Array.from(actual.values, (got, i) => (wrong.values[i] ? got - expected.values[i] : 0)) };
  const shown = [...view.input.values, ...expected.values].filter(Number.isFinite);
  const [low, high] = [Math.min(...shown), Math.max(...shown)];
  view.largest = Math.max(0, ...view.error.values.filter(Number.isFinite).map(Math.abs));
  view.grey = (value) => Array(3).fill(high > low ? (255 * (value - low)) / (high - low) : 128 + value - low);
  view.heat = (value) => {
    const share = value && FAINTEST + ((1 - FAINTEST) * Math.abs(value)) / view.largest;
    return (value < 0 ? TOO_LOW : TOO_HIGH).map((part) => NEUTRAL + share * (part - NEUTRAL));
  };
  return view;
}

function paint(view, name) {
  const { width, height, values } = view[name];
  const colour = name === "error" ? view.heat : view.grey;
  const image = new ImageData(width, height);
  values.forEach((value, i) => image.data.set([...(Number.isFinite(value) ? colour(value) : NOT_FINITE), 255], 4 * i));
  const canvas = element("canvas", { width, height, role: "img", "aria-label": name });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// The item, channel, row and column of the worst value, within the pictures.
function worstPlace({ actual }, worst) {
  if (!worst) return [0, 0, 0, 0];
  const [n, c, ...position] = worst.index;
  const [y, x] = [0, ...position].slice(-2);
  return [n, c, y, x].map((i, axis) => i - actual.origin[axis]);
}

async function addThumbnails(holder) {
  const result = [index.backends.indexOf(holder.dataset.backend), index.cases.indexOf(holder.dataset.case)];
  const [layers, detail] = await Promise.all([readPictures(...result), readDetail(...result)]);
  if (!layers || !(detail?.worst || detail?.failure === "values")) return;
  const view = viewOf(layers, ...worstPlace(layers, detail.worst));
  for (const name of ["expected", "actual", "error"]) {
    holder.append(element("figure", {}, paint(view, name), element("figcaption", {}, name)));
  }
}

// Expected under actual, with a slider and a blink whose settings outlast a change of plane.
class Comparison {
  constructor() {
    this.slider = element("input", { type: "range", value: 50, "aria-label": "Slide between expected and actual", oninput: () => this.apply() });
    this.blink = element("button", { type: "button", "aria-pressed": false, onclick: () => this.toggle() }, "Blink");
    this.controls = element("div", { className: "actions" }, this.slider, this.blink);
  }

  layers(view) {
    const labelled = (name) => element("div", { className: `layer ${name}` }, paint(view, name), element("span", {}, name));
    this.top = labelled("actual");
    this.apply();
    return [labelled("expected"), this.top];
  }

  toggle() {
    this.slider.disabled = !this.slider.disabled;
    this.blink.setAttribute("aria-pressed", this.slider.disabled);
    this.apply();
  }

  apply() {
    this.top.classList.toggle("blinking", this.slider.disabled);
    this.top.style.clipPath = `inset(0 0 0 ${this.slider.disabled ? 0 : this.slider.value}%)`;
  }
}

class Viewer {
  constructor(layers, worst, output, unit) {
    Object.assign(this, { layers, worst, unit, comparison: new Comparison() });
    this.panes = element("div", { className: "panes" });
    this.inspector = element("div", { className: "inspector", role: "status" });
    this.choosers = { item: this.chooser("item", 0), channel: this.chooser("channel", 1) };
    const isCropped = (output?.shape?.reduce((a, b) => a * b) ?? 0) > layers.actual.values.length;
    const hint = `Point at a pixel, or focus a picture and use the arrow keys.${isCropped ? " This is a window on the output." : ""}`;
    const controls = element(
      "div",
      { className: "actions" },
      element("label", {}, "Batch item ", this.choosers.item),
      element("label", {}, "Channel ", this.choosers.channel),
      worst && element("button", { type: "button", onclick: () => this.showWorst() }, "Show the worst pixel"),
      element("span", { className: "quiet" }, hint),
    );
    this.node = element("div", {}, controls, this.panes, this.inspector);
    this.showWorst();
  }

  chooser(key, axis) {
    const { origin, shape } = this.layers.actual;
    const options = Array.from({ length: shape[axis] }, (_, i) => new Option(origin[axis] + i, i));
    const onchange = (event) => {
      this[key] = Number(event.target.value);
      this.draw();
    };
    return element("select", { name: key, onchange }, options);
  }

  showWorst() {
    [this.item, this.channel, this.row, this.column] = worstPlace(this.layers, this.worst);
    for (const key in this.choosers) this.choosers[key].value = this[key];
    this.draw();
  }

  // The worst pixel's row and column, if it is in the plane that is shown.
  get worstHere() {
    const [item, channel, ...place] = worstPlace(this.layers, this.worst);
    return this.worst && item === this.item && channel === this.channel ? place : null;
  }

  draw() {
    const view = (this.view = viewOf(this.layers, this.item, this.channel));
    const pane = (title, ...children) => element("figure", {}, element("figcaption", {}, title), ...children);
    const ends = [`−${number(view.largest, 3)} low`, `+${number(view.largest, 3)} high`];
    this.panes.replaceChildren(
      ...["input", "expected", "actual"].map((name) => pane(name, this.frame(name, view[name], paint(view, name)))),
      pane(
        this.worst ? "error outside the limits" : "error",
        this.frame("error", view.error, paint(view, "error")),
        element("div", { className: "scale" }),
        element("div", { className: "scale-labels" }, ends.map((text) => element("span", {}, text))),
        element("div", { className: "scale-labels" }, `${this.layers.error ? this.unit : "absolute"}; magenta is not finite`),
      ),
      pane("slide or blink", this.frame("comparison", view.actual, this.comparison.layers(view)), this.comparison.controls),
    );
    if (this.worstHere) this.mark(".worst", ...this.worstHere);
    this.inspect();
  }

  frame(name, { width, height }, pictures) {
    const frame = element("div", { className: "frame", tabIndex: 0, role: "group", "aria-label": `${name} picture` }, pictures);
    // A very thin image is stretched, or its pixels could not be seen.
    const aspect = Math.min(Math.max(width / height, 1 / 4), 4);
    Object.assign(frame.style, { aspectRatio: aspect, width: `${100 * Math.min(aspect, 1)}%` });
    let place = [0, 0];
    const move = (row, column) => {
      place = [Math.min(Math.max(row, 0), height - 1), Math.min(Math.max(column, 0), width - 1)];
      if (name === "input") return this.inspectInput(...place);
      [this.row, this.column] = place;
      this.inspect();
    };
    frame.onpointermove = frame.onpointerdown = (event) => {
      const box = frame.getBoundingClientRect();
      move(Math.floor(((event.clientY - box.top) / box.height) * height), Math.floor(((event.clientX - box.left) / box.width) * width));
    };
    frame.onpointerleave = (event) => {
      if (event.pointerType !== "mouse") return;
      [this.row, this.column] = this.worstHere ?? [this.row, this.column];
      this.inspect();
    };
    frame.onkeydown = (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      const [row, column] = name === "input" ? place : [this.row, this.column];
      move(row + ARROWS[event.key][0], column + ARROWS[event.key][1]);
    };
    const markers = name === "input" ? [] : this.worstHere ? ["worst", "cursor"] : ["cursor"];
    frame.append(...markers.map((className) => element("div", { className })));
    return frame;
  }

  mark(selector, row, column) {
    const [width, height] = [100 / this.view.actual.width, 100 / this.view.actual.height];
    for (const { style } of this.panes.querySelectorAll(selector)) {
      Object.assign(style, { left: `${column * width}%`, top: `${row * height}%`, width: `${width}%`, height: `${height}%` });
    }
  }

  // In the terminal's order. Of a volume, the pictures hold the worst value's slice.
  where(layer, row, column, slice) {
    const [n, c, y, x] = [this.item, this.channel, row, column].map((i, axis) => layer.origin[axis] + Math.min(i, layer.shape[axis] - 1));
    return `n=${n} ${slice === undefined ? "" : `z=${slice} `}y=${y} x=${x} c=${c}`;
  }

  inspectInput(row, column) {
    const { values, width } = this.view.input;
    this.inspector.textContent = `${this.where(this.layers.input, row, column)} · input ${number(values[row * width + column], 7)}`;
  }

  inspect() {
    const { expected, actual, wrong } = this.view;
    const at = this.row * actual.width + this.column;
    const digits = this.layers.actual.bits === 64 ? 16 : 7;
    const isWorst = String(this.worstHere) === String([this.row, this.column]);
    const accepted = isWorst && this.worst.accepted && [...new Set(this.worst.accepted.map((end) => number(end, digits)))];
    this.inspector.textContent = [
      this.where(this.layers.actual, this.row, this.column, this.worst?.index.length > 4 ? this.worst.index[2] : undefined),
      `got ${number(actual.values[at], digits)}`,
      `expected ${number(expected.values[at], digits)}`,
      accepted && `accepted ${accepted.join(" to ")}`,
      wrong.values[at] ? "✕ outside its limit" : "✓ within its limit",
      isWorst && "the worst pixel",
    ].filter(Boolean).join(" · ");
    this.mark(".cursor", this.row, this.column);
  }
}
