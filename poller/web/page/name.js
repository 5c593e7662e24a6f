// One process name, user or service: its CPU, memory and count, on one host or compared across hosts.
import { chosenTag, during, exactly, moment } from "./api.js";
import { ChartPanel } from "./chart_panel.js";
import { coloursOf, GREY } from "./colours.js";
import { fill, h } from "./dom.js";
import { counted, dateTime, visible } from "./format.js";
import { Panel } from "./panel.js";
import { chosenPer } from "./processes.js";
import { cellsOf } from "./series.js";
import * as state from "./state.js";
import { havePeaks, notable, peakSeries, usageColumns, usageTable } from "./usage_table.js";

/** @typedef {import("./api.js").Rows} Rows */
/** @typedef {import("./api.js").Source} Source */
/** @typedef {import("./state.js").Span} Span */
/** @typedef {import("./series.js").Series} Series */

const USUAL_LINES = 6;
const MOST_LINES = 12;
const MOST_LISTED = 200;
/** Beyond this many hosts, a range takes seconds to search, so a moment is tried first. */
const FEW_HOSTS = 300;

/** @type {{id: string, title: string, unit: import("./plot.js").Unit, field: keyof import("./api.js").Usage, leastTop: number}[]} */
const FIGURES = [
  { id: "cpu", title: "CPU", unit: "percent", field: "cpu_percent", leastTop: 5 },
  { id: "memory", title: "Memory", unit: "kib", field: "mem_kib", leastTop: 1024 },
  { id: "count", title: "Processes", unit: "count", field: "count", leastTop: 4 },
];

export class NameView {
  #head = h("header", { class: "head" });
  #figures = FIGURES.map((figure) => ({ ...figure, panel: new ChartPanel(figure.id, figure.title) }));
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
    for (const { panel } of this.#figures) panel.close();
  }

  /**
   * @param {Source} source
   * @param {Span} span
   */
  show(source, span) {
    const chosen = state.getAll("host").slice(0, MOST_LINES);
    const isAlone = chosen.length === 1;
    const compare = state.link(
      state.address({ host: null, from: chosen[0] ?? null }),
      "compare",
      "Compare across hosts",
    );
    const tag = state.get("tag") && `on hosts with the tag ${visible(state.get("tag"))}`;
    const place = isAlone ? [`on ${visible(chosen[0])} · `, compare] : [tag || "across hosts"];
    fill(
      this.#head,
      h("h1", {}, visible(this.#name)),
      h("p", { class: "facts" }, chosenPer() !== "name" && `The ${chosenPer()}, `, ...place),
    );

    const trouble = isAlone && this.#showTrouble(source, chosen[0]);
    const ranking = this.#rank(
      source,
      span,
      chosen.length > 0 ? chosen : state.getAll("from"),
      state.chosenMoment(),
    );
    const lines =
      chosen.length > 0
        ? Promise.resolve(chosen)
        : this.#rank(source, span, [], null).then(({ rows }) =>
            // The host that one came from is what the others are compared with.
            [...new Set([...state.getAll("from"), ...notable(rows, USUAL_LINES).map((row) => row.host)])],
          );
    const events = lines.then(async (hosts) =>
      hosts.length === 1 ? source.ask("events", { host: exactly(hosts[0]), ...during(span) }) : [],
    );
    const colours = lines.then((hosts) =>
      isAlone ? new Map([[hosts[0], coloursOf([this.#name]).get(this.#name) ?? GREY]]) : coloursOf(hosts),
    );

    const charts = this.#figures.map(({ panel, unit, field, leastTop }) =>
      panel.plot(span, {
        unit,
        leastTop,
        events,
        empty: "No poll in this range shows this.",
        load: async (times) => {
          const [hosts, colour] = await Promise.all([lines, colours]);
          const query = { host: hosts.map(exactly), name: exactly(this.#name), per: chosenPer(), ...times };
          const rows = hosts.length > 0 ? await source.ask("history", query) : [];
          /** @type {Series[]} */
          const series = hosts.map((host) => ({
            label: host,
            colour: colour.get(host) ?? GREY,
            kind: isAlone ? "area" : "line",
            url: state.address({ host }, true),
            cells: cellsOf(rows, (row) => (row.host === host ? row[field] : null)),
          }));
          if (hosts.length === 1 && field === "cpu_percent") series.push(peakSeries(rows));
          return { series };
        },
      }),
    );
    const list = this.#hosts.show(Promise.all([ranking, lines, colours]), ([ranked, hosts, colour]) =>
      this.#showHosts(ranked, hosts, colour),
    );
    return Promise.all([...charts, list, trouble]);
  }

  /**
   * @param {Source} source
   * @param {string} host
   */
  async #showTrouble(source, host) {
    const heading = this.#head.firstChild;
    const rows = await source
      .ask("overview", { host: exactly(host), ...moment(state.momentShown()) })
      .catch(() => null);
    if (heading !== this.#head.firstChild || !rows) return;
    const isUnknown = rows.notes.some((note) => note.startsWith("No host matches"));
    const text = isUnknown
      ? "No host of this name is in the history."
      : rows[0]?.error && `${rows[0].status}: ${rows[0].error}`;
    if (text) this.#head.append(h("p", { class: "trouble" }, visible(text)));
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
    const base = { name: exactly(this.#name), per: chosenPer(), tag, limit: MOST_LISTED };
    const host = chosen.map(exactly);
    if (isLarge || at !== null) {
      const time = state.momentShown();
      const query = { ...base, busy: isLarge ? 1 : null, ...moment(time) };
      const found = await source.ask("top", query);
      const own = host.length > 0 ? await source.ask("top", { ...query, busy: null, host }) : [];
      const rows = [...own, ...found.filter((row) => !chosen.includes(row.host))];
      if (rows.length > 0)
        return {
          rows,
          about: `${havePeaks(rows) ? "around" : "at"} ${time ? dateTime(time) : "the latest poll"}`,
        };
    }
    const query = { ...base, ...during(span), host: isLarge ? host : [] };
    const rows = await source.ask("top", query);
    const found = rows.length < MOST_LISTED ? counted(rows.length, "host") : `the busiest ${MOST_LISTED}`;
    const isUnknown = rows.notes.some((note) => /^(No poll|No process table|Nothing is known)/.test(note));
    return { rows, about: `${found} over the range`, isUnknown };
  }

  /**
   * @param {{about: string, rows: Rows["top"][], isUnknown?: boolean}} ranking
   * @param {string[]} drawn
   * @param {Map<string, string>} colours
   */
  #showHosts({ about, rows: all, isUnknown }, drawn, colours) {
    const columns = usageColumns(
      all,
      "host",
      ({ host }) => state.address({ host }, true),
      ({ host }) => colours.get(host),
    );
    const { element, pager, csv } = usageTable(all, columns, "cpu", {
      title: "",
      style: "tick",
      cell: ({ host }) => tick(host, drawn),
    });
    this.#hosts.describe(about, csv);
    if (all.length === 0)
      return isUnknown
        ? "It is not known whether it ran in this range, as no poll has read that."
        : "No process of this name ran in this range. Take a longer one.";
    fill(this.#hosts.body, element, pager);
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
