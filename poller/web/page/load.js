// A host's load, what its CPUs waited for, and its file systems.
import { moment } from "./api.js";
import { ChartPanel } from "./chart_panel.js";
import { csvButton } from "./csv.js";
import { bar, fill, h } from "./dom.js";
import { counted, dateTime, duration, kib, percent, seconds, UNKNOWN, visible } from "./format.js";
import { Panel } from "./panel.js";
import { themedSeries } from "./series.js";
import { momentShown } from "./state.js";
import { paged, table } from "./table.js";

/** @typedef {import("./api.js").Rows["df"]} FileSystem */

const FULL_PERCENT = 90;

/** @param {number | null} value */
const share = (value) => h("span", { class: (value ?? 0) > FULL_PERCENT ? "bad" : "" }, percent(value));

/** @param {FileSystem} row */
function fullIn({ full_in_hours: hours }) {
  if (hours === null) return UNKNOWN;
  return h("span", { class: hours < 24 ? "bad" : "" }, hours === 0 ? "full" : duration(hours * 3600));
}

/** @type {import("./table.js").Column<FileSystem>[]} */
const COLUMNS = [
  {
    title: "Mount",
    style: "label",
    cell: ({ mount }) => h("span", { title: visible(mount) }, visible(mount)),
  },
  { title: "Size", style: "number", cell: (row) => kib(row.total_kib) },
  {
    title: "Used",
    style: "number with-bar",
    cell: (row) => [bar((row.used_percent ?? 0) / 100), share(row.used_percent)],
  },
  { title: "Inodes", style: "number", cell: (row) => share(row.inodes_used_percent) },
  { title: "Full in", style: "number", cell: fullIn },
];

/** @param {import("./api.js").Rows["load"]} row */
const highestWait = ({ iowait_peak_percent: wait, steal_peak_percent: steal }) =>
  wait === null || steal === null ? (wait ?? steal) : Math.max(wait, steal);

/**
 * A column of several polls is their average, which would hide a spike.
 * @param {import("./api.js").Rows["load"][]} rows
 * @param {(row: import("./api.js").Rows["load"]) => number | null} peak
 * @param {unknown} step none where each column is one poll
 */
const peaksOf = (rows, peak, step) =>
  step ? themedSeries(rows, "shade", [["highest poll", "--peak", peak]]) : [];

export class LoadPanels {
  #load = new ChartPanel("load", "Load");
  #waits = new ChartPanel("waits", "I/O wait and steal");
  #disks = new Panel("disks", "File systems");
  elements = [this.#load.element, this.#waits.element, this.#disks.element];

  constructor() {
    for (const element of this.elements) element.hidden = true;
  }

  close() {
    this.#load.close();
    this.#waits.close();
  }

  /**
   * @param {import("./api.js").Source} source
   * @param {import("./state.js").Span} span
   * @param {string} host as a glob
   * @param {Promise<import("./api.js").Rows["events"][]>} events
   */
  show(source, span, host, events) {
    return Promise.all([
      this.#load.plot(span, {
        unit: "decimal",
        leastTop: 1,
        events,
        load: async (times) => {
          const rows = await source.ask("load", { host, ...times });
          const cpus = rows.filter((row) => row.cpus).at(-1)?.cpus;
          const series = themedSeries(rows, "area", [["load average", "--used", (row) => row.load1]]);
          return {
            series: [...series, ...peaksOf(rows, (row) => row.load1_peak, times.step)],
            about: cpus ? `on ${counted(cpus, "CPU")}` : "",
          };
        },
      }),
      this.#waits.plot(span, {
        unit: "percent",
        leastTop: 10,
        events,
        load: async (times) => {
          const rows = await source.ask("load", { host, ...times });
          const series = themedSeries(rows, "line", [
            ["I/O wait", "--swap", (row) => row.iowait_percent],
            ["steal", "--bad", (row) => row.steal_percent],
            ["I/O pressure", "--pressure", (row) => row.pressure_io_percent],
          ]);
          return { series: [...series, ...peaksOf(rows, highestWait, times.step)] };
        },
      }),
      this.#disks.show(source.ask("df", { host, ...moment(momentShown()) }), (all) => {
        this.#disks.element.hidden = all.length === 0;
        if (all.length === 0) return;
        const fullest = [...all].sort((a, b) => (b.used_percent ?? 101) - (a.used_percent ?? 101));
        const csv = csvButton("df", fullest, [
          "time",
          "mount",
          "total_kib",
          "used_percent",
          "inodes_used_percent",
          "full_in_hours",
        ]);
        this.#disks.describe(`at ${dateTime(seconds(all[0].time))}`, csv);
        const hasInodes = all.some((row) => row.inodes_used_percent !== null);
        const { rows, pager } = paged(fullest, 7, "disks");
        fill(
          this.#disks.body,
          table(
            rows,
            COLUMNS.filter(({ title }) => hasInodes || title !== "Inodes"),
          ),
          pager,
        );
      }),
    ]);
  }
}
