// A table as CSV. It is made from the very rows that the table shows, in their order.
import { h } from "./dom.js";
import { visible } from "./format.js";

/**
 * As the commands write it: a spreadsheet would run some texts as formulas.
 * @param {unknown} value
 */
function cell(value) {
  if (typeof value !== "string") return String(value ?? "");
  const text = visible(value).replace(/^[=+\-@]/, "'$&");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * @template {object} Row
 * @param {string} name
 * @param {Row[]} rows of all pages
 * @param {(keyof Row & string)[]} fields
 */
export function csvButton(name, rows, fields) {
  const click = () => {
    const lines = [fields, ...rows.map((row) => fields.map((field) => cell(row[field])))];
    const file = new Blob([lines.map((line) => `${line.join(",")}\n`).join("")], { type: "text/csv" });
    const href = URL.createObjectURL(file);
    h("a", { href, download: `hostwalk-${name}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  return (
    rows.length > 0 &&
    h("button", { class: "csv", title: "Download as CSV", "data-key": "csv", click }, "CSV")
  );
}
