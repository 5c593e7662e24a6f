// A host's processes: the chart by name, user or service, and the table that opens into commands.
import { during, exactly, moment } from "./api.js";
import { ChartPanel, chartTimes } from "./chart_panel.js";
import { coloursOf, GREY, OTHER, REST } from "./colours.js";
import { fill, h } from "./dom.js";
import { dateTime, kib, percent, rate, seconds, visible } from "./format.js";
import { Panel } from "./panel.js";
import { cellsOf } from "./series.js";
import * as state from "./state.js";
import { havePeaks, ioOf, notable, peakSeries, usageColumns, usageTable } from "./usage_table.js";

/** @typedef {import("./api.js").Rows} Rows */
/** @typedef {import("./api.js").Usage} Usage */
/** @typedef {import("./series.js").Series} Series */
/** @typedef {{title: string, unit: import("./plot.js").Unit, leastTop: number, of: (row: Usage) => number | null, text: typeof percent}} Measure */

const BANDS = 6;
const CLOSE_UP = 1800;
const MOST_COMMANDS = 5;
/** For the URL's `open`, which without a value opens the first row. */
const ALL_CLOSED = "(none open)";

/** @type {Record<string, Measure>} by the URL's `by` */
const MEASURES = {
  cpu: { title: "CPU", unit: "percent", leastTop: 10, of: (row) => row.cpu_percent, text: percent },
  io: { title: "I/O", unit: "rate", leastTop: 1024, of: ioOf, text: rate },
  mem: { title: "Memory", unit: "kib", leastTop: 1024, of: (row) => row.mem_kib, text: kib },
};

/** @returns {"name" | "user" | "service"} what processes are added up by */
export function chosenPer() {
  const per = state.get("per");
  return per === "user" || per === "service" ? per : "name";
}

const chosenBy = () => (Object.hasOwn(MEASURES, state.get("by")) ? state.get("by") : "cpu");

/** @param {boolean} hasAgent without it, a host has only names, and no I/O */
function switches(hasAgent) {
  const afresh = { page: null, sort: null, open: null };
  const measures = Object.entries(MEASURES).map(
    ([by, { title }]) =>
      (hasAgent || by !== "io" || by === chosenBy()) &&
      state.choice(`by ${by}`, { ...afresh, by }, by === chosenBy(), title),
  );
  const pers = ["name", "user", "service"].map((per) =>
    state.choice(`per ${per}`, { ...afresh, per }, per === chosenPer(), per),
  );
  return [
    h("span", { class: "choices" }, ...measures),
    (hasAgent || chosenPer() !== "name") && h("span", { class: "choices" }, ...pers),
  ];
}

/** @param {Rows["ps"]} command */
function commandLine(command) {
  const { of, text } = MEASURES[chosenBy()];
  const { user, service, parents } = command;
  const owner = [
    user && `user ${user}`,
    service && service !== "(none)" && `in ${service}`,
    parents && `started by ${parents}`,
  ];
  return h(
    "li",
    {},
    h("b", {}, text(of(command))),
    h("code", {}, visible(command.command)),
    h("p", {}, visible(owner.filter(Boolean).join(", "))),
  );
}

/** @param {number} at */
const zoomButton = (at) =>
  h("button", { click: () => state.zoom({ since: at - CLOSE_UP, until: at + CLOSE_UP }) }, "Zoom in");

export class ProcessPanels {
  #chart = new ChartPanel("cpu", "CPU by name");
  #top = new Panel("top", "Top");
  elements = [this.#chart.element, this.#top.element];
  #host;

  /** @param {string} host */
  constructor(host) {
    this.#host = host;
  }

  close() {
    this.#chart.close();
  }

  /** @param {string} name */
  #addressOf(name) {
    return state.address({ host: this.#host, name, per: chosenPer() === "name" ? null : chosenPer() }, true);
  }

  /**
   * @param {import("./api.js").Source} source
   * @param {import("./state.js").Span} span
   * @param {Promise<Rows["events"][]>} events
   * @param {boolean} hasAgent
   */
  show(source, span, events, hasAgent) {
    const [host, per, by] = [exactly(this.#host), chosenPer(), chosenBy()];
    const measure = MEASURES[by];
    // The chart also draws the poll that covers the window's end, so the ranking must have that too.
    const range = source.ask("history", { host, ...chartTimes(span) }).then((totals) => {
      const end = totals.at(-1)?.until;
      return during({ since: span.since, until: Math.max(end ? seconds(end) : 0, span.until) });
    });
    const ranking = range.then((times) => source.ask("top", { host, per, by, ...times, limit: 0 }));
    const charted = ranking.then((rows) => {
      const used = rows.filter(
        (row) => (by === "cpu" ? row.cpu_peak_percent : measure.of(row)) && row.name !== OTHER,
      );
      return (by === "cpu" ? notable(used, BANDS) : used.slice(0, BANDS)).map((row) => row.name);
    });
    /** @type {import("./chart_panel.js").Content["load"]} */
    const load = async (times) => {
      const names = await charted;
      const query = { host, per, ...times, name: [...names, OTHER].map(exactly) };
      const [rows, totals] = await Promise.all([
        source.ask("history", query),
        source.ask("history", { host, ...times }),
      ]);
      const series = per !== "name" && (await ranking).length === 0 ? [] : this.#stack(names, rows, totals);
      const arePeaks = by === "mem" && times.step;
      const about = `${arePeaks ? "Each band is its own peak, so the stack can be above what was in use. " : ""}Click a moment, or drag to zoom`;
      return { series, about };
    };
    const needsAgent = per !== "name" || by === "io";
    const empty = needsAgent
      ? "This was not measured in this range. It takes hostwalk-agent on the host."
      : `No ${by === "cpu" ? "CPU" : "memory"} was measured in this range.`;
    this.#chart.rename(`${measure.title} by ${per}`);

    const at = state.chosenMoment();
    const table = (at === null ? range : Promise.resolve(moment(at))).then((times) =>
      Promise.all([
        source.ask("top", { host, per, by, ...times, limit: 0 }),
        source.ask("ps", { host, by, ...times, limit: 200 }),
        charted,
      ]),
    );
    return Promise.all([
      this.#chart.plot(span, {
        unit: measure.unit,
        leastTop: measure.leastTop,
        load,
        events,
        empty,
        tools: switches(hasAgent),
      }),
      this.#top.show(table, ([rows, commands, names]) => this.#showTable(rows, commands, names, span)),
    ]);
  }

  /**
   * @param {string[]} names
   * @param {Rows["history"][]} rows of the names and of (other)
   * @param {Rows["history"][]} totals
   * @returns {Series[]}
   */
  #stack(names, rows, totals) {
    const { of } = MEASURES[chosenBy()];
    const colours = coloursOf(names);
    /** @type {(name: string) => Series} */
    const band = (name) => ({
      label: name,
      colour: colours.get(name) ?? GREY,
      kind: "band",
      url: this.#addressOf(name),
      cells: cellsOf(rows, (row) => (row.name === name ? of(row) : null)),
    });
    /** @type {Map<string | null, number>} */
    const named = new Map();
    for (const row of rows) named.set(row.until, (named.get(row.until) ?? 0) + (of(row) ?? 0));
    const rest = cellsOf(totals, (row) => {
      const total = of(row);
      return total === null ? null : Math.max(total - (named.get(row.until) ?? 0), 0);
    });
    /** @type {Series[]} */
    const bands = [...names.map(band), { label: REST, colour: GREY, kind: "band", cells: rest }];
    return chosenBy() === "cpu" ? [...bands, band(OTHER), peakSeries(totals)] : bands;
  }

  /**
   * @param {Rows["top"][]} all
   * @param {Rows["ps"][]} commands
   * @param {string[]} charted
   * @param {import("./state.js").Span} span
   */
  #showTable(all, commands, charted, span) {
    const [at, per] = [state.chosenMoment(), chosenPer()];
    // Where the poll has expired, its hour or day stands in, and only the peak still tells.
    const isWidened = at !== null && havePeaks(all);
    const colours = coloursOf(charted);
    const columns = usageColumns(
      all,
      "name",
      ({ name }) => this.#addressOf(name),
      ({ name }) => colours.get(name) ?? GREY,
    );
    /** @param {string} name a command that only repeats it tells nothing more */
    const commandsOf = (name) =>
      commands.filter((each) => each[per] === name && (each.user || each.command !== name));
    // At a moment, the first row is open until another is chosen.
    const opened =
      state.get("open") || (at === null || state.get("sort") || state.get("page") ? "" : all[0]?.name);
    /** @type {import("./usage_table.js").Column} */
    const opener = {
      title: "",
      style: "opener",
      cell: ({ name }) => {
        if (commandsOf(name).length === 0) return null;
        const toggle = state.link(
          state.address({ open: name === opened ? ALL_CLOSED : name }),
          `open ${name}`,
        );
        toggle.setAttribute("aria-expanded", String(name === opened));
        toggle.setAttribute("aria-label", `The commands of ${visible(name)}`);
        return toggle;
      },
    };
    const label = { ...columns.label, title: per[0].toUpperCase() + per.slice(1) };
    const order = chosenBy() === "cpu" && isWidened ? "peak" : chosenBy();
    const { rows, element, pager, csv } = usageTable(all, { ...columns, label }, order, opener);
    this.#top.describe(
      at === null ? "over the range" : `${isWidened ? "around" : "at"} ${dateTime(at)}`,
      at !== null && span.until - span.since > 2 * CLOSE_UP && zoomButton(at),
      at !== null && state.link(state.address({ at: null, page: null, open: null }), "clear", "Clear"),
      csv,
    );
    if (all.length === 0) return `No ${per === "name" ? "processes" : `${per}s`} were read at this time.`;
    const own = commandsOf(opened);
    const list = h(
      "ul",
      {},
      ...own.slice(0, MOST_COMMANDS).map(commandLine),
      own.length > MOST_COMMANDS && h("li", {}, "and more; `hostwalk ps` lists them"),
    );
    const line = element.tBodies[0].rows[rows.findIndex((row) => row.name === opened)];
    if (own.length > 0)
      line?.after(
        h("tr", { class: "commands" }, h("td"), h("td", { colspan: String(line.cells.length - 1) }, list)),
      );
    fill(this.#top.body, element, pager);
  }
}
