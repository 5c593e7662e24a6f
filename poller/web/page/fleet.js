// The fleet: every host at one moment, the top names, and the open alerts.
import { chosenTag, during } from "./api.js";
import { now } from "./clock.js";
import { coloursOf } from "./colours.js";
import { fill, h } from "./dom.js";
import { count, dateTime, duration, seconds, visible } from "./format.js";
import { HostList } from "./host_list.js";
import { csvLink, Panel } from "./panel.js";
import * as state from "./state.js";
import { paged, table } from "./table.js";
import { usageColumns } from "./usage_table.js";

/** @typedef {import("./api.js").Source} Source */
/** @typedef {import("./state.js").Span} Span */

/** Beyond this many hosts, a range takes seconds to add up, so it waits to be asked for. */
export const FEW_HOSTS = 300;

export class FleetView {
  #hosts = new HostList();
  #names = new Panel("names", "Top names");
  #alerts = new Panel("alerts", "Open alerts");
  element = h(
    "div",
    { class: "fleet" },
    this.#hosts.summary,
    this.#hosts.element,
    h("div", { class: "side" }, this.#alerts.element, this.#names.element),
  );

  /**
   * @param {Source} source
   * @param {Span} span
   */
  show(source, span) {
    const at = state.getNumber("at") ?? (span.until < now() - 60 ? state.fixedWindow()?.until : null) ?? null;
    const moment = { at: at === null ? null : `@${at}` };
    const about = at === null ? "at the latest poll" : `at ${dateTime(at)}`;
    const all = source.ask("overview", moment);
    const tag = chosenTag();

    const wanted = state.get("names") || (state.getNumber("at") === null ? "" : "moment");
    const overRange = wanted
      ? Promise.resolve(wanted === "range")
      : all.then((hosts) => hosts.length <= FEW_HOSTS);
    const names = overRange.then(async (isRange) => {
      const query = { fleet: 1, busy: 1, limit: 10, tag, ...(isRange ? during(span) : moment) };
      return { isRange, query, rows: await source.ask("top", query) };
    });
    return Promise.all([
      this.#hosts.show(source, span, all, about, csvLink("overview", { ...moment, tag })),
      this.#names.show(names, ({ isRange, query, rows }) => {
        const choices = h(
          "span",
          { class: "choices" },
          state.choice("moment", { names: "moment" }, !isRange, at === null ? "Latest" : "Moment"),
          state.choice("range", { names: "range" }, isRange, "Range"),
        );
        this.#names.describe(tag ? `tag ${visible(state.get("tag"))}` : "", choices, csvLink("top", query));
        return this.#showNames(rows);
      }),
      this.#alerts.show(source.ask("alerts", { tag }), (rows) => this.#showAlerts(rows)),
    ]);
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

  /** @param {import("./api.js").Rows["alerts"][]} all */
  #showAlerts(all) {
    this.#alerts.describe(all.length > 0 ? count(all.length) : "");
    if (all.length === 0) return "None. A [[watch]] in the configuration raises them.";
    const { rows, pager } = paged(all, 5, "alerts");
    const items = rows.map(({ host, alert, since, text }) =>
      h(
        "li",
        {},
        h(
          "time",
          { title: dateTime(seconds(since)) },
          `for ${duration(Math.max(now() - seconds(since), 0))}`,
        ),
        state.link(state.address({ host }, true), host + alert, visible(host)),
        h("b", {}, ` ${visible(alert)}`),
        text && h("p", {}, visible(text)),
      ),
    );
    fill(this.#alerts.body, h("ul", { class: "alerts" }, ...items), pager);
  }
}
