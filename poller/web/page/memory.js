// A host's memory: used, cache and free; swap; and what only hostwalk-agent tells.
import { pollsIn } from "./api.js";
import { Chart } from "./chart.js";
import { themed } from "./colours.js";
import { bar, fill, h } from "./dom.js";
import { dateTime, kib, percent, seconds } from "./format.js";
import { csvLink, Panel } from "./panel.js";
import { cellsOf, timeOfPeak } from "./series.js";
import { fixedWindow, getNumber } from "./state.js";
import { table } from "./table.js";

/** @typedef {import("./api.js").Rows["mem"]} Row */
/** @typedef {import("./series.js").Series} Series */

/** @param {Row} row all that is not used */
const spare = ({ total_kib: total, used_kib: used }) =>
  total === null || used === null ? null : total - used;

/** @param {Row} row the kernel may count less as available than is free */
function free(row) {
  const most = spare(row);
  return most === null || row.free_kib === null ? null : Math.min(row.free_kib, most);
}

/** @param {Row} row */
function cache(row) {
  const [all, idle] = [spare(row), free(row)];
  return all === null || idle === null ? null : all - idle;
}

/**
 * @param {Row[]} rows
 * @param {Series["kind"]} kind
 * @param {[string, string, (row: Row) => number | null][]} parts label, colour and figure
 * @returns {Series[]}
 */
const seriesOf = (rows, kind, parts) =>
  parts.map(([label, colour, figure]) => ({
    label,
    kind,
    colour: themed(colour),
    cells: cellsOf(rows, figure),
  }));

/**
 * @param {string} title
 * @param {Row[]} rows
 * @param {(row: Row) => string} label
 * @param {(row: Row) => string} size
 * @param {(row: Row) => number | null} share in percent
 */
const shares = (title, rows, label, size, share) =>
  table(rows, [
    { title, style: "label", cell: label },
    { title: "Size", style: "number", cell: size },
    {
      title: "Share",
      style: "number with-bar",
      cell: (row) => [bar((share(row) ?? 0) / 100), h("span", {}, percent(share(row)))],
    },
  ]);

export class MemoryPanels {
  #charts = {
    memory: new Chart("Memory", "kib"),
    swap: new Chart("Swap", "kib"),
    pressure: new Chart("Memory pressure", "percent"),
  };
  #memory = new Panel("memory", "Memory", this.#charts.memory.element);
  #swap = new Panel("swap", "Swap", this.#charts.swap.element);
  #pressure = new Panel("pressure", "Memory pressure", this.#charts.pressure.element);
  #pools = new Panel("pools", "Pools");
  #nodes = new Panel("nodes", "NUMA nodes");
  elements = [this.#memory, this.#swap, this.#pressure, this.#pools, this.#nodes].map(
    (panel) => panel.element,
  );

  constructor() {
    for (const element of this.elements.slice(2)) element.hidden = true;
  }

  close() {
    for (const chart of Object.values(this.#charts)) chart.close();
  }

  /**
   * @param {import("./api.js").Source} source
   * @param {import("./state.js").Span} span
   * @param {import("./api.js").Query} steps
   * @param {Promise<import("./api.js").Rows["events"][]>} events
   */
  show(source, span, steps, events) {
    const coming = Promise.all([source.ask("mem", steps), events]);
    for (const chart of Object.values(this.#charts)) {
      chart.findPeak = async (column) =>
        timeOfPeak(await source.ask("mem", { ...steps, ...pollsIn(column) }), (row) => row.used_kib);
    }
    const at = getNumber("at") ?? fixedWindow()?.until;
    const moment = { host: steps.host, at: at ? `@${at}` : null };
    /**
     * A panel that only some hosts have. The others tell of a failure.
     * @param {Panel} panel
     * @param {import("./api.js").Query} query
     * @param {(rows: Row[]) => Node} draw
     */
    const detail = (panel, query, draw) =>
      panel.show(
        source.ask("mem", query).catch(() => []),
        (rows) => {
          panel.element.hidden = rows.length === 0;
          if (rows.length === 0) return;
          panel.describe(`at ${dateTime(seconds(rows[0].time))}`, csvLink("mem", query));
          fill(panel.body, draw(rows));
        },
      );

    return Promise.all([
      this.#memory.show(coming, ([rows, marks]) => {
        this.#memory.describe("Cache is given back when it is needed", csvLink("mem", steps));
        const series = seriesOf(rows, "band", [
          ["used", "--used", (row) => row.used_kib],
          ["cache", "--cache", cache],
          ["free", "--free", free],
          ["free or cache", "--free", (row) => (row.free_kib === null ? spare(row) : null)],
        ]);
        if (!this.#charts.memory.show(series, span, marks))
          return "No memory figures were read in this range.";
      }),
      this.#swap.show(coming, ([rows, marks]) => {
        const total = Math.max(0, ...rows.map((row) => row.swap_total_kib ?? 0));
        this.#swap.describe(total > 0 ? `of ${kib(total)}` : "");
        if (total === 0 && rows.some((row) => row.swap_total_kib === 0)) return "This host has no swap.";
        const series = seriesOf(rows, "area", [["swap used", "--swap", (row) => row.swap_used_kib]]);
        if (!this.#charts.swap.show(series, span, marks, total))
          return "No swap figures were read in this range.";
      }),
      this.#pressure.show(
        coming.catch(() => null),
        (data) => {
          const [rows, marks] = data ?? [[], []];
          this.#pressure.element.hidden = rows.every((row) => row.pressure_some_percent === null);
          this.#pressure.describe("The share of time spent waiting for memory");
          const series = seriesOf(rows, "line", [
            ["some tasks", "--swap", (row) => row.pressure_some_percent],
            ["all tasks", "--bad", (row) => row.pressure_full_percent],
          ]);
          this.#charts.pressure.show(series, span, marks, 5);
        },
      ),
      detail(this.#pools, { ...moment, pools: 1 }, (all) => {
        const rows = all.filter((row) => row.kib).sort((a, b) => (b.kib ?? 0) - (a.kib ?? 0));
        return shares(
          "Pool",
          rows,
          (row) => row.pool,
          (row) => kib(row.kib),
          (row) => row.percent,
        );
      }),
      detail(this.#nodes, { ...moment, numa: 1 }, (rows) =>
        shares(
          "Node",
          rows,
          (row) => `node ${row.node}`,
          (row) => `${kib(row.used_kib)} of ${kib(row.total_kib)}`,
          (row) => (row.total_kib && row.used_kib !== null ? (100 * row.used_kib) / row.total_kib : null),
        ),
      ),
    ]);
  }
}
