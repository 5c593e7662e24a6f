// What dygraphs draws: axes, areas and lines. It writes labels as markup, so it never sees a name.
import { themed } from "./colours.js";
import { clock, count, decimal, kib, percent, rate } from "./format.js";

/** @typedef {import("./series.js").Series} Series */
/** @typedef {ReturnType<typeof import("./series.js").columnsOf>} Columns */
/** @typedef {keyof typeof UNITS} Unit */

// Its legend sets a style attribute, which the content security policy forbids.
const library = /** @type {any} */ (Dygraph);
library.PLUGINS = [library.Plugins.Axes, library.Plugins.Grid];

export const UNITS = {
  percent: { text: percent, tick: (/** @type {number} */ value) => `${+value.toFixed(2)}%` },
  kib: { text: kib, tick: (/** @type {number} */ value) => kib(value).replace(".0", "") },
  rate: { text: rate, tick: (/** @type {number} */ value) => rate(value).replace(".0", "") },
  decimal: { text: decimal, tick: (/** @type {number} */ value) => String(+value.toFixed(2)) },
  count: {
    text: count,
    tick: (/** @type {number} */ value) => (Number.isInteger(value) ? count(value) : ""),
  },
};

const STYLES = {
  band: { fillGraph: true, fillAlpha: 1, strokeWidth: 0 },
  shade: { fillGraph: true, fillAlpha: 1, strokeWidth: 0 },
  area: { fillGraph: true, fillAlpha: 0.3, strokeWidth: 1.5 },
  line: { strokeWidth: 1.3 },
};

/** @param {number | Date} tick */
function timeLabel(tick) {
  const date = new Date(tick);
  const time = clock(date.getTime() / 1000).replace(/:00$/, "");
  if (time !== "00:00") return time;
  const isNewYear = date.getMonth() === 0 && date.getDate() === 1;
  return date.toLocaleDateString("en", isNewYear ? { year: "numeric" } : { month: "short", day: "numeric" });
}

/**
 * Each band lies on those before it.
 * @param {Series[]} series
 * @param {Columns[number]["values"]} values
 */
function stacked(series, values) {
  let sum = 0;
  return values.map((value, i) => (value !== null && series[i].kind === "band" ? (sum += value) : value));
}

/**
 * @param {Series[]} series bands from the bottom up, then shades
 * @param {Columns} columns
 * @param {import("./state.js").Span} span
 * @param {Unit} unit
 * @param {number} leastTop
 * @returns {import("dygraphs").dygraphs.Options}
 */
export function plotOptions(series, columns, span, unit, leastTop) {
  const heights = columns.map(({ values }) => stacked(series, values));
  const highest = heights.flat().reduce((/** @type {number} */ most, each) => Math.max(most, each ?? 0), 0);
  // A value holds for its whole column, so it is a point at either end.
  const file = columns.flatMap(({ since, until }, i) =>
    [since, until].map((time) => [new Date(time * 1000), ...heights[i]]),
  );
  const gaps = columns.filter(({ values }) => values.every((value) => value === null));
  const styles = series.map(({ kind, colour }, i) => [`s${i}`, { color: colour, ...STYLES[kind] }]);
  return {
    file: /** @type {any} */ (file),
    labels: ["time", ...series.map((_, i) => `s${i}`)],
    series: Object.fromEntries(styles),
    dateWindow: [span.since * 1000, span.until * 1000],
    valueRange: [0, Math.max(highest * 1.08, leastTop)],

    highlightCircleSize: 0,
    interactionModel: {},
    rightGap: 8,
    gridLineColor: themed("--grid"),
    gridLineWidth: 1,
    axisLineColor: themed("--border"),
    axisLabelFontSize: 11,
    labelsKMG2: unit === "kib" || unit === "rate",
    axes: {
      x: { axisLabelFormatter: timeLabel, pixelsPerLabel: 60, drawGrid: false },
      y: {
        axisLabelFormatter: (value) => UNITS[unit].tick(Number(value)),
        axisLabelWidth: unit === "rate" ? 64 : 52,
        pixelsPerLabel: 30,
      },
    },
    underlayCallback(context, area, graph) {
      context.fillStyle = themed("--gap");
      for (const { since, until } of gaps) {
        const [left, right] = [since, until].map((time) => graph.toDomXCoord(time * 1000) ?? 0);
        context.fillRect(left, area.y, right - left, area.h);
      }
    },
  };
}
