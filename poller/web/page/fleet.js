// The fleet: what is unusual, every host at one moment, the alerts that fire, and the top names.
import { chosenTag, during, moment } from "./api.js";
import { coloursOf } from "./colours.js";
import { csvButton } from "./csv.js";
import { fill, h } from "./dom.js";
import { alertList, findingList, noteOnZone } from "./findings.js";
import { count, dateTime, visible } from "./format.js";
import { HostList } from "./host_list.js";
import { Panel } from "./panel.js";
import * as state from "./state.js";
import { table } from "./table.js";
import { usageColumns } from "./usage_table.js";

/** @typedef {import("./api.js").Source} Source */
/** @typedef {import("./state.js").Span} Span */

/** Beyond this many hosts and days, searching a range for trouble takes seconds, so it waits to be asked for. */
const MOST_HOST_DAYS = 300;
const MOST_FINDINGS = 100;

/**
 * The switch of a panel between one moment and the range.
 * @param {string} key in the URL
 * @param {boolean} isRange
 */
const timeChoices = (key, isRange) =>
  h(
    "span",
    { class: "choices" },
    state.choice(
      `${key} moment`,
      { [key]: "moment" },
      !isRange,
      state.momentShown() === null ? "Latest" : "Moment",
    ),
    state.choice(`${key} range`, { [key]: "range" }, isRange, "Range"),
  );

/**
 * @param {string} key in the URL
 * @param {boolean} usually unless a moment is chosen
 */
const wantsRange = (key, usually) =>
  state.get(key) ? state.get(key) === "range" : usually && state.chosenMoment() === null;

const noHostWithTag = () => `No host has the tag ${visible(state.get("tag"))}.`;

export class FleetView {
  #hosts = new HostList();
  #why = new Panel("why", "Unusual");
  #names = new Panel("names", "Top names");
  #alerts = new Panel("alerts", "Alerts firing now");
  element = h(
    "div",
    { class: "fleet" },
    this.#hosts.summary,
    h("div", { class: "side" }, this.#why.element, this.#hosts.element),
    h("div", { class: "side" }, this.#alerts.element, this.#names.element),
  );

  /**
   * @param {Source} source
   * @param {Span} span
   */
  show(source, span) {
    const at = state.momentShown();
    const about = at === null ? "at the latest poll" : `at ${dateTime(at)}`;
    const all = source.ask("overview", moment(at));
    const tag = chosenTag();
    /** @param {boolean} isRange */
    const times = (isRange) => (isRange ? during(span) : moment(at));
    const hasHosts = source.ask("clock", { tag }).then(([row]) => !tag || row.last_poll !== null);

    const findings = all.then(async (hosts) => {
      const isRange = wantsRange(
        "why",
        hosts.length * Math.max((span.until - span.since) / 86400, 1) <= MOST_HOST_DAYS,
      );
      return { isRange, rows: await source.ask("why", { tag, limit: MOST_FINDINGS, ...times(isRange) }) };
    });
    const namesInRange = wantsRange("names", true);
    const names = source.ask("top", { fleet: 1, busy: 1, limit: 10, tag, ...times(namesInRange) });
    this.#names.describe("", timeChoices("names", namesInRange));
    return Promise.all([
      this.#hosts.show(source, span, all, about),
      this.#why.show(Promise.all([findings, hasHosts]), ([{ isRange, rows }, isKnown]) => {
        this.#why.describe(
          `${rows.length === MOST_FINDINGS ? `the first ${MOST_FINDINGS} ` : ""}${isRange ? "in this range" : about}${noteOnZone()}`,
          timeChoices("why", isRange),
        );
        if (!isKnown) return noHostWithTag();
        fill(this.#why.body, ...findingList(rows, true));
      }),
      this.#names.show(Promise.all([names, hasHosts]), ([rows, isKnown]) => {
        const csv = csvButton("top", rows, ["name", "cpu_percent", "hosts"]);
        this.#names.describe(
          tag ? `tag ${visible(state.get("tag"))}` : "",
          timeChoices("names", namesInRange),
          csv,
        );
        if (!isKnown) return noHostWithTag();
        if (rows.notes.some((note) => note.startsWith("No poll"))) return "No poll covers this time.";
        return this.#showNames(rows);
      }),
      this.showPresent(source),
    ]);
  }

  /** @param {Source} source */
  showPresent(source) {
    return this.#alerts.show(source.ask("alerts", { tag: chosenTag() }), (rows) => {
      this.#alerts.describe(rows.length > 0 ? count(rows.length) : "");
      if (rows.notes.some((note) => note.startsWith("No host matches"))) return noHostWithTag();
      if (rows.length === 0) return "No alert is firing.";
      fill(this.#alerts.body, ...alertList(rows, true));
    });
  }

  /** @param {import("./api.js").Rows["top"][]} rows */
  #showNames(rows) {
    if (rows.length === 0) return "No CPU use is known for this time. It takes two polls.";
    const colours = coloursOf(rows.map((row) => row.name));
    const { label, cpu } = usageColumns(
      rows,
      "name",
      ({ name }) => state.address({ name, tag: state.get("tag") }, true),
      ({ name }) => colours.get(name),
    );
    /** @type {import("./usage_table.js").Column} */
    const hosts = { title: "Hosts", style: "number", cell: (row) => count(row.hosts) };
    // The URL's order is that of the hosts.
    fill(this.#names.body, table(rows, [{ ...label, key: "" }, { ...cpu, key: "" }, hosts]));
  }
}
