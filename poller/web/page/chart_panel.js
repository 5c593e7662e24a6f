// A panel with a chart. Given how to load its series for any time, it finds peaks and the chosen poll by itself.
import { during, pollsIn } from "./api.js";
import { Chart } from "./chart.js";
import { csvButton } from "./csv.js";
import { Panel } from "./panel.js";
import { columnsOf, heightOf, stepFor } from "./series.js";
import { chosenMoment } from "./state.js";

/** @typedef {import("./series.js").Series} Series */
/** @typedef {import("./api.js").Query} Query */
/**
 * @typedef {object} Loaded
 * @property {Series[]} series
 * @property {string} [about]
 * @property {number} [leastTop]
 */
/**
 * @typedef {object} Content
 * @property {import("./plot.js").Unit} unit
 * @property {number} leastTop
 * @property {(times: Query) => Promise<Loaded>} load
 * @property {Promise<import("./api.js").Rows["events"][]>} events
 * @property {string} [empty] why there may be nothing; without it, an empty panel is left out
 * @property {(series: Series) => boolean} [makesPeak] if not all of them do
 * @property {import("./dom.js").Child[]} [tools]
 */

const MOST_CELLS = 366;

/**
 * The times of a chart's query.
 * @param {import("./state.js").Span} span
 */
export const chartTimes = (span) => ({ ...during(span), step: stepFor(span, MOST_CELLS), spans: 1 });

/**
 * What a chart draws, for its CSV.
 * @param {Series[]} series
 * @param {import("./plot.js").Unit} unit
 */
function rowsOf(series, unit) {
  /** @param {number} time */
  const text = (time) => new Date(time * 1000).toISOString().replace(".000", "");
  const named = { percent: "percent", kib: "KiB", rate: "KiB/s", decimal: "", count: "" }[unit];
  return series
    .flatMap(({ label, cells }) => cells.map((cell) => ({ ...cell, label })))
    .sort((a, b) => a.until - b.until)
    .map(({ since, until, label, value }) => ({
      since: text(since),
      until: text(until),
      series: label,
      value: Number(value.toFixed(2)),
      unit: named,
    }));
}

export class ChartPanel extends Panel {
  #chart;

  /**
   * @param {string} id
   * @param {string} title
   */
  constructor(id, title) {
    const chart = new Chart(title);
    super(id, title, chart.element);
    this.#chart = chart;
    // On the panel, so that it also leads out of a gap, where there is no chart.
    this.element.addEventListener("keydown", (event) => {
      if (event.key === "-" && !event.ctrlKey && !event.metaKey) dispatchEvent(new Event("zoom-out"));
    });
  }

  close() {
    this.#chart.close();
  }

  /**
   * @param {import("./state.js").Span} span
   * @param {Content} content
   */
  plot(span, { unit, leastTop, load, events, empty, makesPeak = () => true, tools = [] }) {
    this.#chart.findPeak = async (column) => {
      const series = (await load(pollsIn(column))).series.filter(makesPeak);
      const polls = columnsOf(series);
      const heights = polls.map(({ values }) => heightOf(series, values));
      return polls[heights.indexOf(Math.max(...heights))]?.until ?? null;
    };
    const at = chosenMoment();
    const chosen = at === null ? null : load(pollsIn({ since: at - 1, until: at }));
    return this.show(Promise.all([load(chartTimes(span)), events, chosen]), ([loaded, marks, poll]) => {
      const csv = csvButton(this.element.id, rowsOf(loaded.series, unit), [
        "since",
        "until",
        "series",
        "value",
        "unit",
      ]);
      this.describe(loaded.about ?? "", ...tools, csv);
      this.element.hidden = !empty && loaded.series.every(({ cells }) => cells.length === 0);
      const scale = { unit, leastTop: loaded.leastTop ?? leastTop };
      if (!this.#chart.show(loaded.series, span, marks, scale, poll?.series ?? null)) return empty;
    });
  }
}
