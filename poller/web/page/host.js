// One host: its state, what was unusual, its processes, load, disks and memory, and its events.
import { during, exactly, moment } from "./api.js";
import { csvButton } from "./csv.js";
import { fill, h } from "./dom.js";
import { alertList, findingList, noteOnZone } from "./findings.js";
import { counted, dateTime, duration, seconds, visible } from "./format.js";
import { LoadPanels } from "./load.js";
import { MemoryPanels } from "./memory.js";
import { badge, Panel } from "./panel.js";
import { ProcessPanels } from "./processes.js";
import * as state from "./state.js";
import { paged } from "./table.js";

/** @typedef {import("./api.js").Rows} Rows */
/** @typedef {import("./state.js").Span} Span */

const AGENT_WOULD_ADD =
  "On Linux, hostwalk-agent would add users, services, parents, I/O by process, pressure, inodes and memory pools.";

export class HostView {
  #head = h("header", { class: "head" });
  #alerts = new Panel("alerts", "Alerts firing now");
  #why = new Panel("why", "Unusual");
  #processes;
  #load = new LoadPanels();
  #memory = new MemoryPanels();
  #events = new Panel("events", "Events");
  #lacking = h("p", { class: "lacking", hidden: true }, AGENT_WOULD_ADD);
  #grid;
  #host;

  /** @param {string} host */
  constructor(host) {
    this.#host = host;
    this.#processes = new ProcessPanels(host);
    this.#alerts.element.hidden = true;
    const panels = [this.#processes, this.#load, this.#memory].flatMap(({ elements }) => elements);
    this.#grid = h(
      "div",
      { class: "grid" },
      this.#alerts.element,
      this.#why.element,
      ...panels,
      this.#lacking,
      this.#events.element,
    );
    this.element = h("div", {}, this.#head, this.#grid);
    fill(this.#head, h("h1", {}, visible(host)));
  }

  close() {
    for (const panels of [this.#processes, this.#load, this.#memory]) panels.close();
  }

  /**
   * @param {import("./api.js").Source} source
   * @param {Span} span
   */
  async show(source, span) {
    const host = exactly(this.#host);
    const [at, place] = [state.chosenMoment(), location.href];
    const facts = await Promise.all([
      source.ask("hosts", { host }),
      source.ask("overview", { host, ...moment(state.momentShown()) }),
    ]).catch(() => null);
    if (place !== location.href) return;
    const known = facts?.[0][0];
    if (facts) this.#showHead(known, facts[1][0]);
    else fill(this.#head, h("h1", {}, visible(this.#host)), badge(null));
    const events = source.ask("events", { host, ...during(span), open: 1 });
    await Promise.all([
      this.showPresent(source),
      this.#why.show(source.ask("why", { host, ...(at === null ? during(span) : moment(at)) }), (rows) => {
        this.#why.describe(`${at === null ? "in this range" : `at ${dateTime(at)}`}${noteOnZone()}`);
        fill(this.#why.body, ...findingList(rows, false));
      }),
      this.#processes.show(source, span, events, known?.source === "hostwalk"),
      this.#load.show(source, span, host, events),
      this.#memory.show(source, span, host, events),
      this.#events.show(events, (rows) => this.#showEvents(rows, span)),
    ]);
  }

  /** @param {import("./api.js").Source} source */
  showPresent(source) {
    return this.#alerts.show(source.ask("alerts", { host: exactly(this.#host) }), (rows) => {
      this.#alerts.element.hidden = rows.length === 0;
      fill(this.#alerts.body, ...alertList(rows, false));
    });
  }

  /**
   * @param {Rows["hosts"] | undefined} known as it is now
   * @param {Rows["overview"] | undefined} shown at the time that is shown; none for a retired host
   */
  #showHead(known, shown) {
    const title = h("h1", {}, visible(this.#host));
    this.#grid.hidden = !known;
    if (!known) {
      const back = state.link(state.address({}, true), "back", "See all hosts");
      fill(this.#head, title, h("p", { class: "trouble" }, "No host of this name is in the history. ", back));
      return;
    }
    this.#lacking.hidden = known.source !== "host-resources";
    const at = state.momentShown();
    const facts = [
      known.address !== known.host && known.address,
      known.system,
      known.cpus !== null && counted(known.cpus, "CPU"),
      at === null &&
        known.status !== "retired" &&
        known.uptime_seconds !== null &&
        `up ${duration(known.uptime_seconds)}`,
      known.mem_measure && `memory as ${known.mem_measure.toUpperCase()}`,
    ];
    const tags = known.tags
      ?.split(",")
      .map((tag) => state.link(state.address({ tag }, true), tag, visible(tag)));
    const trouble = shown?.error ?? shown?.missing;
    fill(
      this.#head,
      title,
      badge(shown ? shown.status : known.status),
      at !== null && h("span", { class: "facts" }, `at ${dateTime(at)}`),
      shown?.silenced_until && badge("silenced"),
      h("span", { class: "tags" }, ...(tags ?? [])),
      h("p", { class: "facts" }, visible(facts.filter(Boolean).join(" · "))),
      trouble && h("p", { class: "trouble" }, visible(trouble)),
    );
  }

  /**
   * @param {Rows["events"][]} all with those from before that were still open
   * @param {Span} span
   */
  #showEvents(all, span) {
    const latestFirst = [...all].reverse();
    this.#events.describe(
      "",
      csvButton("events", latestFirst, ["time", "host", "kind", "alert", "text", "delivery"]),
    );
    if (all.length === 0) return "No reboot, outage or alert was recorded in this range.";
    const { rows, pager } = paged(latestFirst, 8, "events");
    const items = rows.map(({ time, kind, text, alert, delivery }) => {
      const when = state.link(state.address({ at: seconds(time) }), time + kind, dateTime(seconds(time)));
      const remark = seconds(time) < span.since && h("i", {}, " (still open when this range began)");
      return h(
        "li",
        {},
        when,
        badge(kind),
        h(
          "span",
          {},
          alert && h("b", {}, `${visible(alert)} `),
          visible(text),
          remark,
          " ",
          delivery && badge(delivery),
        ),
      );
    });
    fill(this.#events.body, h("ul", { class: "events" }, ...items), pager);
  }
}
