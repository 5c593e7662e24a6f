// Tables whose order and page are in the URL.
import { h } from "./dom.js";
import { count } from "./format.js";
import { address, get, getNumber, link } from "./state.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => import("./dom.js").Child | import("./dom.js").Child[]} cell
 * @property {string} [style] classes
 * @property {string} [key] its value of `sort` in the URL
 * @property {(row: Row) => string | number | null} [rank] numbers fall, texts rise, and unknown is last
 */

const collator = new Intl.Collator("en", { numeric: true });

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {string} usual the key to sort by unless the URL has one
 */
function order(columns, usual) {
  const asked = columns.find((column) => column.key === get("sort").replace(/^-/, ""));
  const isReversed = Boolean(asked) && get("sort").startsWith("-");
  return { column: asked ?? columns.find((column) => column.key === usual), isReversed };
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {string} usual
 */
export function sorted(rows, columns, usual) {
  const { column, isReversed } = order(columns, usual);
  const rank = column?.rank;
  if (!rank) return rows;
  return [...rows].sort((first, second) => {
    const [a, b] = [rank(first), rank(second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return (typeof a === "string" ? collator.compare(a, String(b)) : Number(b) - a) * (isReversed ? -1 : 1);
  });
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {string} [usual] as for sorted()
 */
export function table(rows, columns, usual = "") {
  const { column: current, isReversed } = order(columns, usual);
  const headings = columns.map((column) => {
    const { title, style, key, rank } = column;
    if (!key || !rank) return h("th", { class: style }, title);
    const isCurrent = column === current;
    const rises = rows.some((row) => typeof rank(row) === "string") !== isReversed;
    const url = address({ sort: isCurrent && !isReversed ? `-${key}` : key, page: null });
    const direction = isCurrent && (rises ? "ascending" : "descending");
    return h("th", { class: style, "aria-sort": direction }, link(url, `sort ${key}`, title));
  });
  const body = rows.map((row) =>
    h("tr", {}, ...columns.map(({ cell, style }) => h("td", { class: style }, ...[cell(row)].flat()))),
  );
  return h("table", {}, h("thead", {}, h("tr", {}, ...headings)), h("tbody", {}, ...body));
}

/**
 * @template Row
 * @param {Row[]} all
 * @param {number} size
 * @param {string} [key] in the URL
 */
export function paged(all, size, key = "page") {
  const last = Math.max(Math.ceil(all.length / size), 1);
  const page = Math.max(Math.min(getNumber(key) ?? 1, last), 1);
  const rows = all.slice((page - 1) * size, page * size);
  const first = (page - 1) * size + 1;
  const pager =
    last > 1 &&
    h(
      "nav",
      { class: "pager", "aria-label": "Pages" },
      `${count(first)}–${count(first + rows.length - 1)} of ${count(all.length)}`,
      page > 1 && link(address({ [key]: page - 1 }), "previous", "‹ Previous"),
      page < last && link(address({ [key]: page + 1 }), "next", "Next ›"),
    );
  return { rows, pager };
}
