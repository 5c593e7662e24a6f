// One host: its CPU by name, `top` for the range or for a moment, its memory and its events.
import { during, exactly, pollsIn } from "./api.js";
import { now } from "./clock.js";
import { Chart } from "./chart.js";
import { coloursOf, GREY, OTHER, REST } from "./colours.js";
import { fill, h } from "./dom.js";
import { counted, dateTime, duration, seconds, visible } from "./format.js";
import { MemoryPanels } from "./memory.js";
import { badge, csvLink, Panel } from "./panel.js";
import { cellsOf, stepFor, timeOfPeak } from "./series.js";
import * as state from "./state.js";
import { paged } from "./table.js";
import { havePeaks, notable, peakSeries, usageColumns, usageTable } from "./usage_table.js";

/** @typedef {import("./api.js").Rows} Rows */
/** @typedef {import("./api.js").Source} Source */
/** @typedef {import("./state.js").Span} Span */
/** @typedef {import("./series.js").Series} Series */

const BANDS = 6;
const CLOSE_UP = 1800;
export const MOST_CELLS = 366;

export class HostView {
  #head = h("header", { class: "head" });
  #chart = new Chart("CPU by name", "percent");
  #cpu = new Panel("cpu", "CPU by name", this.#chart.element);
  #top = new Panel("top", "Top");
  #memory = new MemoryPanels();
  #events = new Panel("events", "Events");
  #grid = h(
    "div",
    { class: "grid" },
    this.#cpu.element,
    this.#top.element,
    ...this.#memory.elements,
    this.#events.element,
  );
  element = h("div", {}, this.#head, this.#grid);
  #host;

  /** @param {string} host */
  constructor(host) {
    this.#host = host;
    fill(this.#head, h("h1", {}, visible(host)));
  }

  close() {
    this.#chart.close();
    this.#memory.close();
  }

  /**
   * @param {Source} source
   * @param {Span} span
   */
  show(source, span) {
    const host = exactly(this.#host);
    const range = { host, ...during(span) };
    const steps = { ...range, step: stepFor(span, MOST_CELLS), spans: 1 };
    const facts = Promise.all([source.ask("hosts", { host }), source.ask("overview", { host })]);
    const events = source.ask("events", range);
    const totals = source.ask("history", steps);
    const ranking = source.ask("top", { ...range, limit: 0 });
    const names = ranking.then((rows) => {
      const busy = rows.filter((row) => row.cpu_peak_percent && row.name !== OTHER);
      return notable(busy, BANDS).map((row) => row.name);
    });
    const bands = names.then(async (chosen) => {
      const query = { ...steps, name: [...chosen, OTHER].map(exactly) };
      return { chosen, query, rows: await source.ask("history", query) };
    });

    const at = state.getNumber("at");
    // A window can be shorter than a poll.
    const top = (at === null ? ranking : Promise.resolve([])).then(async (rows) => {
      if (rows.length > 0) return { query: { ...range, limit: 0 }, rows };
      const query = { host, at: `@${at ?? span.until}`, limit: 0 };
      return { query, rows: await source.ask("top", query) };
    });
    this.#chart.findPeak = async (column) =>
      timeOfPeak(await source.ask("history", { host, ...pollsIn(column) }), (row) => row.cpu_peak_percent);

    return Promise.all([
      facts.then(
        ([[known], [current]]) => this.#showHead(known, current),
        () => {}, // the panels tell
      ),
      this.#cpu.show(
        Promise.all([bands, totals, events, facts]),
        ([{ chosen, query, rows }, sums, marks, [[known]]]) => {
          const widened = sums.notes.find((note) => note.includes("expired"));
          this.#cpu.describe(widened ?? "Click a moment, or drag to zoom", csvLink("history", query));
          if (!this.#chart.show(this.#stack(chosen, rows, sums), span, marks, 10))
            return whyNoCpu(known, span);
        },
      ),
      this.#top.show(Promise.all([top, names]), ([{ query, rows }, chosen]) => {
        const isMoment = at !== null;
        const zoomIn = isMoment && span.until - span.since > 2 * CLOSE_UP && zoomButton(at);
        // Where the poll has expired, its hour or day stands in, and only the peak still tells.
        const isWidened = isMoment && havePeaks(rows);
        const clear = isMoment && state.link(state.address({ at: null, page: null }), "clear", "Clear");
        const about = !isMoment ? "over the range" : `${isWidened ? "around" : "at"} ${dateTime(at)}`;
        this.#top.describe(about, zoomIn, clear, csvLink("top", query));
        return this.#showTop(rows, chosen, isWidened ? "peak" : "cpu");
      }),
      this.#memory.show(source, span, steps, events),
      this.#events.show(events, (rows) => this.#showEvents(rows, range)),
    ]);
  }

  /**
   * @param {Rows["hosts"] | undefined} known
   * @param {Rows["overview"] | undefined} current
   */
  #showHead(known, current) {
    const title = h("h1", {}, visible(this.#host));
    this.#grid.hidden = !known;
    if (!known || !current) {
      const back = state.link(state.address({}, true), "back", "See all hosts");
      fill(this.#head, title, h("p", { class: "trouble" }, "No host of this name is in the history. ", back));
      return;
    }
    const facts = [
      known.address !== known.host && known.address,
      known.system,
      known.cpus !== null && counted(known.cpus, "CPU"),
      known.uptime_seconds !== null && `up ${duration(known.uptime_seconds)}`,
      known.mem_measure && `memory as ${known.mem_measure.toUpperCase()}`,
      `polled ${duration(Math.max(now() - seconds(known.last_poll), 0))} ago`,
    ];
    const tags = known.tags
      ?.split(",")
      .map((tag) => state.link(state.address({ tag }, true), tag, visible(tag)));
    fill(
      this.#head,
      title,
      badge(current.status),
      h("span", { class: "tags" }, ...(tags ?? [])),
      h("p", { class: "facts" }, visible(facts.filter(Boolean).join(" · "))),
      current.error && h("p", { class: "trouble" }, visible(current.error)),
    );
  }

  /**
   * @param {string[]} names
   * @param {Rows["history"][]} rows of the names and of (other)
   * @param {Rows["history"][]} totals
   * @returns {Series[]}
   */
  #stack(names, rows, totals) {
    const colours = coloursOf(names);
    /** @type {(name: string) => Series} */
    const band = (name) => ({
      label: name,
      colour: colours.get(name) ?? GREY,
      kind: "band",
      url: state.address({ host: this.#host, name }, true),
      cells: cellsOf(rows, (row) => (row.name === name ? row.cpu_percent : null)),
    });
    /** @type {Map<string | null, number>} */
    const named = new Map();
    for (const row of rows) named.set(row.until, (named.get(row.until) ?? 0) + (row.cpu_percent ?? 0));
    const rest = cellsOf(totals, ({ until, cpu_percent: total }) =>
      total === null ? null : Math.max(total - (named.get(until) ?? 0), 0),
    );

    return [
      ...names.map(band),
      { label: REST, colour: GREY, kind: "band", cells: rest },
      band(OTHER),
      peakSeries(totals),
    ];
  }

  /**
   * @param {Rows["top"][]} all
   * @param {string[]} charted
   * @param {string} order
   */
  #showTop(all, charted, order) {
    if (all.length === 0) return "No processes were read at this time.";
    const colours = coloursOf(charted);
    const columns = usageColumns(
      all,
      "name",
      ({ name }) => state.address({ host: this.#host, name }, true),
      ({ name }) => colours.get(name) ?? GREY,
    );
    fill(this.#top.body, ...usageTable(all, columns, order));
  }

  /**
   * @param {Rows["events"][]} all
   * @param {import("./api.js").Query} query
   */
  #showEvents(all, query) {
    this.#events.describe("", all.length > 0 && csvLink("events", query));
    if (all.length === 0) return "No reboot, outage or alert in this range.";
    const { rows, pager } = paged([...all].reverse(), 8, "events");
    const items = rows.map(({ time, kind, text }) => {
      const when = state.link(state.address({ at: seconds(time) }), time + kind, dateTime(seconds(time)));
      return h("li", {}, when, badge(kind), h("span", {}, visible(text)));
    });
    fill(this.#events.body, h("ul", { class: "events" }, ...items), pager);
  }
}

/** @param {number} at */
const zoomButton = (at) =>
  h("button", { click: () => state.zoom({ since: at - CLOSE_UP, until: at + CLOSE_UP }) }, "Zoom in");

/**
 * @param {Rows["hosts"] | undefined} known
 * @param {Span} span
 */
function whyNoCpu(known, span) {
  if (known && seconds(known.last_poll) < span.since)
    return `The last poll is from ${dateTime(seconds(known.last_poll))}. Take a longer range.`;
  return "No CPU was measured in this range. It takes two good polls, 32 s apart on stock snmpd.";
}
