// A host's memory: used, cache and free; swap; and what only hostwalk-agent tells.
import { moment } from "./api.js";
import { ChartPanel } from "./chart_panel.js";
import { csvButton } from "./csv.js";
import { bar, fill, h } from "./dom.js";
import { dateTime, kib, percent, seconds } from "./format.js";
import { Panel } from "./panel.js";
import { themedSeries } from "./series.js";
import { momentShown } from "./state.js";
import { table } from "./table.js";

/** @typedef {import("./api.js").Rows["mem"]} Row */

/** @param {Row} row its agent tells only how much is not free */
const hidesCache = (row) => row.rule === "ram-row";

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
  return all === null || idle === null || hidesCache(row) ? null : all - idle;
}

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
  #memory = new ChartPanel("memory", "Memory");
  #swap = new ChartPanel("swap", "Swap");
  #pressure = new ChartPanel("pressure", "Memory pressure");
  #pools = new Panel("pools", "Pools");
  #nodes = new Panel("nodes", "NUMA nodes");
  elements = [this.#memory, this.#swap, this.#pressure, this.#pools, this.#nodes].map(
    (panel) => panel.element,
  );

  constructor() {
    for (const element of this.elements) element.hidden = true;
  }

  close() {
    for (const panel of [this.#memory, this.#swap, this.#pressure]) panel.close();
  }

  /**
   * @param {import("./api.js").Source} source
   * @param {import("./state.js").Span} span
   * @param {string} host as a glob
   * @param {Promise<import("./api.js").Rows["events"][]>} events
   */
  show(source, span, host, events) {
    /**
     * @param {(rows: Row[]) => import("./chart_panel.js").Loaded} draw
     * @returns {import("./chart_panel.js").Content["load"]}
     */
    const loading = (draw) => async (times) => draw(await source.ask("mem", { host, ...times }));
    /**
     * A table that only some hosts have.
     * @param {Panel} panel
     * @param {"pools" | "numa"} option
     * @param {(keyof Row & string)[]} fields for its CSV
     * @param {(rows: Row[]) => Node} draw
     */
    const detail = (panel, option, fields, draw) =>
      panel.show(source.ask("mem", { host, ...moment(momentShown()), [option]: 1 }), (all) => {
        const rows =
          option === "pools" ? all.filter((row) => row.kib).sort((a, b) => (b.kib ?? 0) - (a.kib ?? 0)) : all;
        panel.element.hidden = rows.length === 0;
        if (rows.length === 0) return;
        panel.describe(`at ${dateTime(seconds(rows[0].time))}`, csvButton(option, rows, ["time", ...fields]));
        fill(panel.body, draw(rows));
      });

    return Promise.all([
      this.#memory.plot(span, {
        unit: "kib",
        leastTop: 1,
        events,
        makesPeak: ({ label }) => label.startsWith("used"),
        load: loading((rows) => ({
          about: rows.some(hidesCache)
            ? "The cache is unknown on this host, and “used” may include it"
            : "Cache is given back when it is needed",
          series: themedSeries(rows, "band", [
            ["used", "--used", (row) => row.used_kib],
            ["cache", "--cache", cache],
            ["free", "--free", free],
            ["free or cache", "--free", (row) => (row.free_kib === null ? spare(row) : null)],
          ]),
        })),
      }),
      this.#swap.plot(span, {
        unit: "kib",
        leastTop: 1,
        events,
        load: loading((rows) => {
          const total = Math.max(0, ...rows.map((row) => row.swap_total_kib ?? 0));
          const series = themedSeries(total > 0 ? rows : [], "area", [
            ["swap used", "--swap", (row) => row.swap_used_peak_kib ?? row.swap_used_kib],
          ]);
          return { series, about: `of ${kib(total)}`, leastTop: total };
        }),
      }),
      this.#pressure.plot(span, {
        unit: "percent",
        leastTop: 5,
        events,
        load: loading((rows) => ({
          about: "Time spent waiting for it",
          series: themedSeries(rows, "line", [
            ["some tasks", "--swap", (row) => row.pressure_some_peak_percent ?? row.pressure_some_percent],
            ["all tasks", "--bad", (row) => row.pressure_full_peak_percent ?? row.pressure_full_percent],
          ]),
        })),
      }),
      detail(this.#pools, "pools", ["pool", "kib", "percent"], (rows) =>
        shares(
          "Pool",
          rows,
          (row) => row.pool,
          (row) => kib(row.kib),
          (row) => row.percent,
        ),
      ),
      detail(this.#nodes, "numa", ["node", "used_kib", "total_kib"], (rows) =>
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
