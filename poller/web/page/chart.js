// A chart with its legend, marks and cursor. Pointer and keyboard choose a moment or a window.
import { fill, h, swatch } from "./dom.js";
import { dateTime, seconds, stretch, visible } from "./format.js";
import { plotOptions, UNITS } from "./plot.js";
import { cellAt, columnsOf, heightOf } from "./series.js";
import { change, getNumber, link, zoom } from "./state.js";

/** @typedef {import("./series.js").Series} Series */
/** @typedef {import("./state.js").Span} Span */
/** @typedef {import("./api.js").Rows["events"]} Event */

const LEAST_DRAG_PX = 8;
const MOST_MARKS = 100;

export class Chart {
  #canvas = h("div", { class: "canvas" });
  #marks = h("div", { class: "marks" });
  #cursor = h("div", { class: "cursor", hidden: true });
  #tip = h("div", { class: "tip", role: "status", hidden: true });
  #legend = h("ul", { class: "legend" });
  /** @type {import("dygraphs").default | undefined} */
  #graph;
  /** @type {Series[]} */
  #series = [];
  /** @type {import("./plot.js").Columns} */
  #columns = [];
  /** @type {Event[]} */
  #events = [];
  #span = { since: 0, until: 1 };
  /** @type {number | null} the cursor's time */
  #time = null;
  /** @type {number | null} */
  #dragFrom = null;
  /** @type {import("./plot.js").Unit} */
  #unit = "percent";
  /** @type {(column: Span) => Promise<number | null>} the highest poll of a column */
  findPeak = async () => null;

  /** @param {string} label */
  constructor(label) {
    const attributes = {
      class: "plot",
      tabindex: "0",
      role: "application",
      "aria-label": `${label}. Arrows move, P goes to the peak, Enter chooses a moment, plus and minus zoom.`,
      pointerdown: this.#press.bind(this),
      pointermove: this.#move.bind(this),
      pointerup: this.#release.bind(this),
      pointercancel: () => this.#point(null),
      pointerleave: () => this.#point(null),
      blur: () => this.#dragFrom === null && this.#point(null),
      keydown: this.#key.bind(this),
    };
    this.plot = h("div", attributes, this.#canvas, this.#marks, this.#cursor, this.#tip);
    const keys = h("p", { class: "keys" }, "← → move · P peak · Enter choose · Esc drop · + − zoom");
    this.element = h("div", { class: "chart" }, this.plot, keys, this.#legend);
    // A panel grows when the one beside it is left out.
    new ResizeObserver(() => this.#canvas.clientWidth > 0 && this.#graph?.resize()).observe(this.plot);
  }

  /**
   * Returns whether there was anything to draw.
   * @param {Series[]} series
   * @param {Span} span
   * @param {Event[]} events
   * @param {{unit: import("./plot.js").Unit, leastTop: number}} scale leastTop keeps noise from filling the chart
   * @param {Series[] | null} chosen the same series for the chosen poll alone
   */
  show(series, span, events, { unit, leastTop }, chosen) {
    this.#unit = unit;
    this.#series = series.filter(({ cells }) => cells.length > 0);
    this.#columns = columnsOf(this.#series);
    this.#span = span;
    this.#events = events;
    if (this.#columns.length === 0 || !this.element.isConnected) return false;
    const { file, ...options } = plotOptions(this.#series, this.#columns, span, this.#unit, leastTop);
    this.close();
    this.#graph = new Dygraph(this.#canvas, /** @type {any} */ (file), {
      ...options,
      drawCallback: () => queueMicrotask(() => this.#mark()),
    });
    const entries = this.#series.map(({ label, colour, url, kind }) => {
      const value = chosen?.find((each) => each.label === label)?.cells.at(-1)?.value ?? null;
      const figure = chosen && kind !== "shade" && h("b", {}, UNITS[unit].text(value));
      return h(
        "li",
        {},
        swatch(colour),
        url ? link(url, label, visible(label)) : h("span", {}, visible(label)),
        figure,
      );
    });
    fill(this.#legend, ...entries);
    return true;
  }

  close() {
    this.#graph?.destroy();
    this.#graph = undefined;
  }

  /** @param {number} time */
  #x(time) {
    const within = Math.max(this.#span.since, Math.min(time, this.#span.until));
    return this.#graph?.toDomXCoord(within * 1000) ?? 0;
  }

  /** @param {PointerEvent} event */
  #timeOf(event) {
    const time =
      (this.#graph?.toDataXCoord(event.clientX - this.plot.getBoundingClientRect().left) ?? 0) / 1000;
    return Math.ceil(Math.max(this.#span.since + 1, Math.min(time, this.#span.until)));
  }

  /**
   * @param {HTMLElement} element
   * @param {Span} span
   */
  #cover(element, { since, until }) {
    element.style.left = `${this.#x(since)}px`;
    element.style.width = `${this.#x(until) - this.#x(since)}px`;
    return element;
  }

  /** @param {number} time */
  #around(time) {
    const column = cellAt(this.#columns, time);
    return column?.values.some((value) => value !== null)
      ? column
      : { since: time, until: time, values: null };
  }

  #mark() {
    // A reboot ends an outage, and must not vanish under the mark of that.
    const isLoud = (/** @type {Event} */ { kind }) => Number(kind === "reboot" || kind === "alert");
    const events = this.#events
      .filter(({ time }) => seconds(time) >= this.#span.since)
      .sort((a, b) => isLoud(a) - isLoud(b));
    const marks = events.slice(-MOST_MARKS).map(({ time, kind }) => {
      const mark = h("div", { class: "mark", "data-kind": kind });
      return this.#cover(mark, { since: seconds(time), until: seconds(time) });
    });
    const at = getNumber("at");
    fill(this.#marks, ...marks, at !== null && this.#cover(h("div", { class: "chosen" }), this.#around(at)));
    if (this.#time !== null && this.#dragFrom === null) this.#point(this.#time);
  }

  /** @param {number | null} time */
  #point(time) {
    this.#time = time;
    this.#cursor.hidden = this.#tip.hidden = time === null;
    if (time === null) {
      this.#dragFrom = null;
      return;
    }
    const column = this.#around(time);
    this.#cover(this.#cursor, column);
    const lines = this.#series.map(({ label, colour }, i) => {
      const value = h("b", {}, UNITS[this.#unit].text(column.values?.[i] ?? null));
      return h("div", {}, swatch(colour), h("span", {}, visible(label)), value);
    });
    const near = this.#events.filter((event) => Math.abs(this.#x(seconds(event.time)) - this.#x(time)) < 6);
    fill(
      this.#tip,
      h("header", {}, column.values ? stretch(column) : dateTime(time)),
      ...(column.values ? lines.reverse() : ["Not measured"]),
      ...near.slice(0, 3).map(({ kind, text }) => h("p", {}, h("b", {}, kind), ` ${visible(text)}`)),
    );
    const [x, width] = [this.#x(time), this.#tip.offsetWidth];
    this.#tip.style.left = `${Math.max(x + 16 + width < this.plot.clientWidth ? x + 16 : x - 16 - width, 0)}px`;
  }

  /** @param {Span} span */
  #peakIn({ since, until }) {
    const columns = this.#columns.filter((column) => column.until >= since && column.since < until);
    const heights = columns.map(({ values }) => heightOf(this.#series, values));
    return columns.at(heights.indexOf(Math.max(...heights)));
  }

  /**
   * A column can be a whole day, and the moment worth seeing is its highest poll.
   * @param {number} time
   */
  async #choose(time) {
    const [column, place] = [this.#around(time), location.href];
    const peak = column.values && (await this.findPeak(column).catch(() => null));
    if (place !== location.href) return;
    const at = Math.min(peak ?? time, this.#span.until);
    // So that zooming by the keyboard centres on the moment, and not on the end of its column.
    if (this.#time !== null) this.#time = at;
    change({ at, page: null, open: null });
  }

  /**
   * A spike can be thinner than a finger, so the highest column within reach wins, if it stands out.
   * @param {PointerEvent} event
   */
  #aim(event) {
    const time = this.#timeOf(event);
    const perPixel = (this.#span.until - this.#span.since) / (this.#graph?.getArea().w ?? 1);
    const reach = (event.pointerType === "touch" ? 12 : 4) * perPixel;
    const peak = this.#peakIn({ since: time - reach, until: time + reach });

    return peak && heightOf(this.#series, peak.values) > 2 * heightOf(this.#series, this.#around(time).values)
      ? peak.until
      : time;
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0) return;
    this.plot.setPointerCapture(event.pointerId);
    this.#dragFrom = this.#timeOf(event);
  }

  /**
   * @param {PointerEvent} event
   * @returns {Span | null}
   */
  #dragged(event) {
    if (this.#dragFrom === null) return null;
    const [since, until] = [this.#dragFrom, this.#timeOf(event)].sort((a, b) => a - b);
    return this.#x(until) - this.#x(since) >= LEAST_DRAG_PX ? { since, until } : null;
  }

  /** @param {PointerEvent} event */
  #move(event) {
    this.#point(this.#aim(event));
    const span = this.#dragged(event);
    if (span) this.#cover(this.#cursor, span);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    if (this.#dragFrom === null) return;
    const span = this.#dragged(event);
    this.#point(null);
    if (span) zoom(span);
    else this.#choose(this.#aim(event));
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || this.#columns.length === 0) return;
    const time = this.#time ?? getNumber("at") ?? this.#span.until;
    const found = this.#columns.findIndex((column) => time <= column.until);
    const here = found < 0 ? this.#columns.length - 1 : found;
    const stride = event.shiftKey ? 10 : 1;
    /** @param {number} index */
    const go = (index) =>
      this.#point(this.#columns[Math.max(0, Math.min(index, this.#columns.length - 1))].until);
    const eighth = (this.#span.until - this.#span.since) / 8;
    /** @type {Record<string, () => void>} */
    const actions = {
      arrowleft: () => go(here - stride),
      arrowright: () => go(here + stride),
      home: () => go(0),
      end: () => go(Infinity),
      p: () => this.#point(this.#peakIn(this.#span)?.until ?? null),
      enter: () => this.#choose(this.#columns[here].until),
      escape: () => change({ at: null }),
      "+": () => zoom({ since: time - eighth, until: time + eighth }),
    };
    const action = actions[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
