// From rows to what a chart draws.
import { interval } from "./clock.js";
import { themed } from "./colours.js";
import { seconds } from "./format.js";

/** @typedef {import("./format.js").Figure} Figure */
/** @typedef {import("./state.js").Span} Span */
/** @typedef {Span & {value: number}} Cell */
/**
 * @typedef {object} Series
 * @property {string} label
 * @property {string} colour
 * @property {"band" | "shade" | "area" | "line"} kind bands are stacked, and a shade lies behind them
 * @property {Cell[]} cells in order; between them is a gap
 * @property {string} [url]
 */

// From 15 minutes straight to whole hours, which the server has summed already.
const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 3600, 7200, 10800, 21600, 43200, 86400];

/**
 * Null where each poll can have a cell of its own.
 * @param {Span} span
 * @param {number} mostCells
 */
export function stepFor({ since, until }, mostCells) {
  if (until - since <= mostCells * interval()) return null;
  const least = (until - since) / mostCells;
  return STEPS.find((step) => step >= least) ?? 86400 * Math.max(Math.floor(least / 86400), 1);
}

/**
 * @template {import("./api.js").Spanned} Row
 * @param {Row[]} rows in the order of time
 * @param {(row: Row) => Figure} figure
 * @returns {Cell[]}
 */
export function cellsOf(rows, figure) {
  /** @type {Cell[]} */
  const cells = [];
  for (const row of rows) {
    const value = figure(row);
    if (value === null || row.since === null || row.until === null) continue;
    const since = Math.max(seconds(row.since), cells.at(-1)?.until ?? 0);
    if (since < seconds(row.until)) cells.push({ since, until: seconds(row.until), value });
  }
  return cells;
}

/**
 * @template {import("./api.js").Spanned} Row
 * @param {Row[]} rows
 * @param {Series["kind"]} kind
 * @param {[string, string, (row: Row) => Figure][]} parts label, custom property of its colour, and figure
 * @returns {Series[]}
 */
export const themedSeries = (rows, kind, parts) =>
  parts.map(([label, colour, figure]) => ({
    label,
    kind,
    colour: themed(colour),
    cells: cellsOf(rows, figure),
  }));

/**
 * A poll stands for the time up to it, so a cell holds its end and not its start.
 * @template {Span} Each
 * @param {Each[]} cells
 * @param {number} time
 */
export const cellAt = (cells, time) => cells.find((cell) => cell.since < time && time <= cell.until);

/**
 * Cuts time at every edge of every cell.
 * @param {Series[]} series
 * @returns {(Span & {values: Figure[]})[]}
 */
export function columnsOf(series) {
  const edges = [
    ...new Set(series.flatMap(({ cells }) => cells.flatMap((cell) => [cell.since, cell.until]))),
  ];
  edges.sort((a, b) => a - b);
  const places = series.map(() => 0);
  return edges.slice(1).map((until, edge) => ({
    since: edges[edge],
    until,
    values: series.map(({ cells }, i) => {
      while (cells[places[i]]?.until < until) ++places[i];
      return cells[places[i]]?.since < until ? cells[places[i]].value : null;
    }),
  }));
}

/**
 * How high a column reaches.
 * @param {Series[]} series
 * @param {Figure[] | null} values
 */
export function heightOf(series, values) {
  const own = (values ?? []).map(Number);
  return Math.max(
    own.reduce((sum, value, i) => sum + (series[i].kind === "band" ? value : 0), 0),
    ...own,
  );
}
