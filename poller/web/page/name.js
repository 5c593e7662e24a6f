// One process name: its CPU, memory and count, on one host or compared across hosts.
import { chosenTag, during, exactly, pollsIn } from "./api.js";
import { Chart } from "./chart.js";
import { coloursOf, GREY } from "./colours.js";
import { fill, h } from "./dom.js";
import { FEW_HOSTS } from "./fleet.js";
import { counted, dateTime, visible } from "./format.js";
import { MOST_CELLS } from "./host.js";
import { csvLink, Panel } from "./panel.js";
import { cellsOf, stepFor, timeOfPeak } from "./series.js";
import * as state from "./state.js";
import { notable, peakSeries, usageColumns, usageTable } from "./usage_table.js";

/** @typedef {import("./api.js").Rows} Rows */
/** @typedef {import("./api.js").Source} Source */
/** @typedef {import("./state.js").Span} Span */
/** @typedef {import("./series.js").Series} Series */

const USUAL_LINES = 6;
const MOST_LINES = 12;
const MOST_LISTED = 200;

/** @type {{id: string, title: string, unit: import("./plot.js").Unit, field: keyof import("./api.js").Usage, leastTop: number}[]} */
const FIGURES = [
  { id: "cpu", title: "CPU", unit: "percent", field: "cpu_percent", leastTop: 5 },
  { id: "memory", title: "Memory", unit: "kib", field: "mem_kib", leastTop: 1024 },
  { id: "count", title: "Processes", unit: "count", field: "count", leastTop: 4 },
];

export class NameView {
  #head = h("header", { class: "head" });
  #figures = FIGURES.map((figure) => {
    const chart = new Chart(figure.title, figure.unit);
    return { ...figure, chart, panel: new Panel(figure.id, figure.title, chart.element) };
  });
  #hosts = new Panel("top", "Hosts");
  element = h(
    "div",
    {},
    this.#head,
    h(
      "div",
      { class: "grid" },
      this.#figures[0].panel.element,
      this.#hosts.element,
      ...this.#figures.slice(1).map(({ panel }) => panel.element),
    ),
  );
  #name;

  /** @param {string} name */
  constructor(name) {
    this.#name = name;
  }

  close() {
    for (const { chart } of this.#figures) chart.close();
  }

  /**
   * @param {Source} source
   * @param {Span} span
   */
  show(source, span) {
    const chosen = state.getAll("host").slice(0, MOST_LINES);
    const isAlone = chosen.length === 1;
    const compare = state.link(state.address({ host: null }), "compare", "Compare across hosts");
    const tag = state.get("tag") && `on hosts with the tag ${visible(state.get("tag"))}`;
    const place = isAlone ? [`on ${visible(chosen[0])} · `, compare] : [tag || "across hosts"];
    fill(this.#head, h("h1", {}, visible(this.#name)), h("p", { class: "facts" }, ...place));

    const ranking = this.#rank(source, span, chosen, state.getNumber("at"));
    const lines =
      chosen.length > 0
        ? Promise.resolve(chosen)
        : this.#rank(source, span, [], null).then(({ rows }) =>
            notable(rows, USUAL_LINES).map((row) => row.host),
          );
    const timeline = lines.then(async (hosts) => {
      const range = { host: hosts.map(exactly), ...during(span) };
      const query = { ...range, name: exactly(this.#name), step: stepFor(span, MOST_CELLS), spans: 1 };
      const [rows, events] = await Promise.all([
        hosts.length > 0 ? source.ask("history", query) : [],
        hosts.length === 1 ? source.ask("events", range) : [],
      ]);
      return { hosts, query, rows, events };
    });
    const colours = lines.then((hosts) =>
      isAlone ? new Map([[hosts[0], coloursOf([this.#name]).get(this.#name) ?? GREY]]) : coloursOf(hosts),
    );

    const charts = this.#figures.map(({ chart, panel, field, leastTop }) =>
      panel.show(Promise.all([timeline, colours]), ([{ hosts, query, rows, events }, colour]) => {
        /** @type {Series[]} */
        const series = hosts.map((host) => ({
          label: host,
          colour: colour.get(host) ?? GREY,
          kind: isAlone ? "area" : "line",
          url: state.address({ host }, true),
          cells: cellsOf(rows, (row) => (row.host === host ? row[field] : null)),
        }));
        if (hosts.length === 1 && field === "cpu_percent") series.push(peakSeries(rows));
        chart.findPeak = async (column) =>
          timeOfPeak(await source.ask("history", { ...query, ...pollsIn(column) }), (row) => row[field]);
        panel.describe("", rows.length > 0 && csvLink("history", query));
        if (chart.show(series, span, events, leastTop)) return;
        return rows.length > 0 ? "This was not measured in this range." : "No poll in this range shows it.";
      }),
    );
    const list = this.#hosts.show(
      Promise.all([ranking, lines, colours]),
      ([{ about, query, rows }, hosts, colour]) => {
        this.#hosts.describe(about, csvLink("top", query));
        return this.#showHosts(rows, hosts, colour);
      },
    );
    return Promise.all([...charts, list]);
  }

  /**
   * Where the name ran, at a moment or else over the range. A large fleet is searched at a moment if that finds any.
   * @param {Source} source
   * @param {Span} span
   * @param {string[]} chosen are listed in any case
   * @param {number | null} at
   */
  async #rank(source, span, chosen, at) {
    const tag = chosenTag();
    const isLarge = (await source.ask("hosts", { tag })).length > FEW_HOSTS;
    const base = { name: exactly(this.#name), tag, limit: MOST_LISTED };
    const host = chosen.map(exactly);
    if (isLarge || at !== null) {
      const time = at ?? state.getNumber("at") ?? state.fixedWindow()?.until;
      const query = { ...base, busy: isLarge ? 1 : null, at: time ? `@${time}` : null };
      const found = await source.ask("top", query);
      const own = host.length > 0 ? await source.ask("top", { ...query, busy: null, host }) : [];
      const rows = [...own, ...found.filter((row) => !chosen.includes(row.host))];
      if (rows.length > 0) return { query, rows, about: `at ${time ? dateTime(time) : "the latest poll"}` };
    }
    const query = { ...base, ...during(span), host: isLarge ? host : [] };
    const rows = await source.ask("top", query);
    const found = rows.length < MOST_LISTED ? counted(rows.length, "host") : `the busiest ${MOST_LISTED}`;
    return { query, rows, about: `${found} over the range` };
  }

  /**
   * @param {Rows["top"][]} all
   * @param {string[]} drawn
   * @param {Map<string, string>} colours
   */
  #showHosts(all, drawn, colours) {
    if (all.length === 0) return "No process of this name ran in this range. Take a longer one.";
    const columns = usageColumns(
      all,
      "host",
      ({ host }) => state.address({ host }, true),
      ({ host }) => colours.get(host),
    );
    fill(
      this.#hosts.body,
      ...usageTable(all, columns, "cpu", { title: "", style: "tick", cell: ({ host }) => tick(host, drawn) }),
    );
  }
}

/**
 * @param {string} host
 * @param {string[]} drawn
 */
function tick(host, drawn) {
  const checked = drawn.includes(host);
  return h("input", {
    type: "checkbox",
    checked,
    disabled: checked ? drawn.length === 1 : drawn.length >= MOST_LINES,
    "aria-label": `Draw ${host}`,
    "data-key": `draw ${host}`,
    change: () => state.change({ host: checked ? drawn.filter((each) => each !== host) : [...drawn, host] }),
  });
}
