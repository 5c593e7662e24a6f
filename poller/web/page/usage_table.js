// How all three views show the rows of `top`, and their peaks.
import { themed } from "./colours.js";
import { csvButton } from "./csv.js";
import { bar, h, swatch } from "./dom.js";
import { count, kib, percent, rate, visible } from "./format.js";
import { cellsOf } from "./series.js";
import { link } from "./state.js";
import { paged, sorted, table } from "./table.js";

/** @typedef {import("./api.js").Rows["top"]} Row */
/** @typedef {import("./table.js").Column<Row>} Column */

/** @param {import("./api.js").Usage} row */
export const ioOf = ({ read_kib_per_second: read, write_kib_per_second: written }) =>
  read === null || written === null ? null : read + written;

/**
 * @param {Row[]} rows
 * @param {"name" | "host"} field what tells the rows apart
 * @param {(row: Row) => string} url
 * @param {(row: Row) => string | undefined} colour
 * @returns {Record<"label" | "cpu" | "peak" | "mem" | "count" | "io", Column>}
 */
export function usageColumns(rows, field, url, colour) {
  const most = rows.reduce((highest, row) => Math.max(highest, row.cpu_percent ?? 0), 1);
  return {
    label: {
      title: field === "name" ? "Name" : "Host",
      key: field,
      style: "label",
      rank: (row) => row[field],
      cell: (row) => {
        const text = visible(row[field]);
        return [swatch(colour(row)), link(url(row), row[field], h("span", { title: text }, text))];
      },
    },
    cpu: {
      title: "CPU",
      key: "cpu",
      style: "number with-bar",
      rank: (row) => row.cpu_percent,
      cell: (row) => [
        bar((row.cpu_percent ?? 0) / most, colour(row)),
        h("span", {}, percent(row.cpu_percent)),
      ],
    },
    peak: {
      title: "Peak CPU",
      key: "peak",
      style: "number",
      rank: (row) => row.cpu_peak_percent,
      cell: (row) => percent(row.cpu_peak_percent),
    },
    mem: {
      title: "Memory",
      key: "mem",
      style: "number",
      rank: (row) => row.mem_kib,
      cell: (row) => kib(row.mem_kib),
    },
    io: { title: "I/O", key: "io", style: "number", rank: ioOf, cell: (row) => rate(ioOf(row)) },
    count: {
      title: "Count",
      key: "count",
      style: "number wide-only",
      rank: (row) => row.count,
      cell: (row) => count(row.count),
    },
  };
}

/**
 * A column of peaks says nothing about a single poll.
 * @param {import("./api.js").Usage[]} rows
 */
export const havePeaks = (rows) =>
  rows.some((row) => (row.cpu_peak_percent ?? 0) > (row.cpu_percent ?? 0) + 0.02);

/**
 * A page of the rows with its pager, and a button for all of them as CSV.
 * @param {Row[]} all
 * @param {ReturnType<typeof usageColumns>} columns
 * @param {string} order unless the URL has one
 * @param {Column[]} first further columns
 */
export function usageTable(all, { label, cpu, peak, mem, count, io }, order, ...first) {
  const columns = [
    ...first,
    label,
    cpu,
    ...(order === "io" ? [io] : havePeaks(all) ? [peak] : []),
    mem,
    count,
  ];
  const listed = sorted(all, columns, order);
  const { rows, pager } = paged(listed, 10);
  const csv = csvButton("top", listed, [
    "host",
    "name",
    "time",
    "cpu_percent",
    "cpu_peak_percent",
    "mem_kib",
    "count",
    "read_kib_per_second",
    "write_kib_per_second",
  ]);
  return { rows, element: table(rows, columns, order), pager, csv };
}

/**
 * @param {import("./api.js").Rows["history"][]} rows
 * @returns {import("./series.js").Series}
 */
export function peakSeries(rows) {
  const cells = havePeaks(rows) ? cellsOf(rows, (row) => row.cpu_peak_percent) : [];
  return { label: "highest poll", colour: themed("--peak"), kind: "shade", cells };
}

/**
 * The busiest on average, and those with the highest peaks: a short spike is what people come for.
 * @param {Row[]} rows by CPU
 * @param {number} most
 */
export function notable(rows, most) {
  const byPeak = [...rows].sort((a, b) => (b.cpu_peak_percent ?? 0) - (a.cpu_peak_percent ?? 0));
  const chosen = new Set([...new Set([...byPeak.slice(0, 2), ...rows])].slice(0, most));
  return rows.filter((row) => chosen.has(row));
}
