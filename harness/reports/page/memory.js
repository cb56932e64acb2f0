// A map of an operand's buffer, a cell to an element, with the place of a fault.

const OUTSIDE_CELLS = 4;
const WINDOW_CELLS = 120;
const AXIS_NAMES = { N: "batch items", C: "channels", L: "channels", D: "slices", H: "rows", W: "columns" };

const denseStrides = (shape) => shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));

class MemoryMap {
  // `fault` is a byte's offset from the operand's lowest byte, and the size of an element.
  constructor(name, { shape, strides = denseStrides(shape) }, axes, fault) {
    Object.assign(this, { name, shape, strides, fault, axes: axes.toUpperCase() });
    const reaches = shape.map((length, axis) => (length - 1) * strides[axis]);
    this.origin = -reaches.reduce((sum, reach) => sum + Math.min(reach, 0), 0);
    this.length = 1 + reaches.reduce((sum, reach) => sum + Math.abs(reach), 0);
    this.faultAt = fault && Math.floor(fault.byte / fault.element_bytes);
  }

  // The index of the element at an offset, or null for a gap. Axes may interleave, so this searches.
  indexAt(offset) {
    const steps = this.strides.map(Math.abs);
    const moving = [...steps.keys()].filter((axis) => steps[axis]).sort((a, b) => steps[b] - steps[a]);
    const found = this.shape.map(() => 0);
    const search = (rest, [axis, ...inner]) => {
      if (axis === undefined) return rest === 0;
      const innerReach = inner.reduce((sum, each) => sum + (this.shape[each] - 1) * steps[each], 0);
      const last = Math.min(Math.floor(rest / steps[axis]), this.shape[axis] - 1);
      for (let i = Math.max(0, Math.ceil((rest - innerReach) / steps[axis])); i <= last; i++) {
        found[axis] = this.strides[axis] < 0 ? this.shape[axis] - 1 - i : i;
        if (search(rest - i * steps[axis], inner)) return true;
      }
      return false;
    };
    return search(offset, moving) ? found : null;
  }

  placeOf(offset) {
    if (offset < 0) return "before the start";
    if (offset >= this.length) return "past the end";
    return this.indexAt(offset)?.map((i, axis) => `${this.axes[axis] ?? axis}=${i}`).join(" ") ?? "in a gap";
  }

  cell(offset) {
    const at = this.indexAt(offset);
    const [row, column] = [this.axes.indexOf("H"), this.axes.indexOf("W")];
    const kind = offset < 0 || offset >= this.length ? "outside" : !at ? "gap" : at[row] % 2 ? "odd" : "";
    const startsRow = at && column >= 0 && at[column] === 0 && at.slice(column).every((i) => i === 0);
    const arrow = startsRow ? (this.strides[column] < 0 ? "‹" : "›") : "";
    const [mark, text] = offset === this.faultAt ? ["fault", "✕"] : at && offset === this.origin ? ["origin", "0"] : ["", arrow];
    return element("i", { className: `${kind} ${mark}`, title: `element ${offset}: ${this.placeOf(offset)}` }, text);
  }

  // The start, the end and what lies around the fault, with the count of what is left out between.
  cells() {
    const half = WINDOW_CELLS / 2;
    const windows = [[-OUTSIDE_CELLS, Math.min(WINDOW_CELLS, this.length)], [Math.max(this.length - WINDOW_CELLS, 0), this.length + OUTSIDE_CELLS]];
    if (this.fault) {
      const reach = this.faultAt >= 0 && this.faultAt < this.length ? half : OUTSIDE_CELLS;
      windows.push([Math.max(this.faultAt - reach, Math.min(this.faultAt, 0) - OUTSIDE_CELLS), Math.min(this.faultAt + reach, Math.max(this.faultAt, this.length) + OUTSIDE_CELLS)]);
    }
    windows.sort(([a], [b]) => a - b);
    const cells = [];
    let next = windows[0][0];
    for (const [start, stop] of windows) {
      if (start - next > half) {
        cells.push(element("span", { className: "quiet" }, `… ${counted(start - next, "element")} …`));
        next = start;
      }
      for (; next < stop; next++) cells.push(this.cell(next));
    }
    return cells;
  }

  sentences() {
    const steps = this.shape.map((length, axis) => `${this.axes[axis] ?? axis} ${length} × ${this.strides[axis]}`).join(", ");
    const named = (test) => [...this.shape.keys()].filter((axis) => this.shape[axis] > 1 && test(this.strides[axis])).map((axis) => AXIS_NAMES[this.axes[axis]] ?? `axis ${axis}`).join(" and ");
    const [backwards, shared] = [named((stride) => stride < 0), named((stride) => stride === 0)];
    return [
      ` spans ${counted(this.length, "element")}. Its lengths × strides, in elements, are ${steps}.`,
      backwards && ` Its ${backwards} run backwards, so index 0 is element ${this.origin}.`,
      shared && ` Its ${shared} share their memory.`,
    ];
  }

  nodes() {
    const fault = this.fault && `✕ marks element ${this.faultAt}, ${this.placeOf(this.faultAt)}. That is byte ${this.fault.byte}, at ${counted(this.fault.element_bytes, "byte")} an element.`;
    return [
      element("p", {}, "The ", element("b", {}, this.name), this.sentences()),
      fault && element("p", {}, element("b", {}, fault)),
      element("div", { className: "memory", role: "img", "aria-label": `Memory of the ${this.name}` }, this.cells()),
    ];
  }
}

const memoryKey = () =>
  element("p", { className: "quiet" }, "Addresses rise to the right. Rows alternate in shade, and an arrow starts each in its direction. Hatched cells are gaps, hollow ones are outside the buffer, and 0 is index 0.");

const faultMap = (trespass) => [...new MemoryMap(trespass.operand, trespass, trespass.axes, trespass).nodes(), memoryKey()];

// Of each operand whose shape the case states, but for the one that has a map of its fault.
function operandMaps(fields, trespass) {
  const layout = index.layoutAxes[fields.layout] ?? "";
  const operands = Object.entries(index.operandAxes[fields.op] ?? {}).filter(([name]) => fields[name]?.shape && name !== trespass?.operand);
  const lettered = (axes) => (axes ?? layout).replace("*", layout.replace(/[ncl]/g, ""));
  const maps = operands.flatMap(([name, axes]) => new MemoryMap(name, fields[name], lettered(axes)).nodes());
  return maps.length && !trespass ? [...maps, memoryKey()] : maps;
}
