// The fleet's hosts. All are sorted and searched here, and only those on the page get sparklines.
import { during, exactly } from "./api.js";
import { fill, h } from "./dom.js";
import { count, percent, UNKNOWN, visible } from "./format.js";
import { badge, Panel } from "./panel.js";
import { cellsOf, stepFor } from "./series.js";
import { sparkline } from "./sparkline.js";
import * as state from "./state.js";
import { paged, sorted, table } from "./table.js";

/** @typedef {import("./api.js").Rows["overview"]} Host */
/** @typedef {import("./api.js").Source} Source */
/** @typedef {import("./state.js").Span} Span */

const PAGE_SIZE = 25;
const FULL_PERCENT = 90;

/** @type {Record<string, {label: string, holds: (host: Host) => boolean}>} */
const KINDS = {
  "": { label: "Hosts", holds: () => true },
  failing: { label: "Failing", holds: (host) => host.status !== "ok" && host.status !== null },
  busy: { label: `CPU over ${FULL_PERCENT}%`, holds: (host) => (host.cpu_host_percent ?? 0) > FULL_PERCENT },
  full: { label: `Memory over ${FULL_PERCENT}%`, holds: (host) => (host.used_percent ?? 0) > FULL_PERCENT },
};

/** @param {Host} host */
const tagsOf = (host) => host.tags?.split(",") ?? [];

/** @param {Host[]} hosts */
function searched(hosts) {
  const [tag, words] = [state.get("tag"), state.get("q").toLowerCase().split(/\s+/)];
  return hosts.filter((host) => {
    const text = [host.host, host.tags, host.system, host.busiest].join(" ").toLowerCase();
    return (!tag || tagsOf(host).includes(tag)) && words.every((word) => text.includes(word));
  });
}

export class HostList {
  #search = h("input", {
    id: "search",
    type: "search",
    placeholder: "Search hosts, tags, systems  ( / )",
    "aria-label": "Search hosts",
    input: () => state.visit(state.address({ q: this.#search.value, page: null }), true),
  });
  #tags = h("select", {
    "aria-label": "Tag",
    change: () => state.change({ tag: this.#tags.value, page: null }),
  });
  #table = h("div");
  #panel = new Panel("hosts", "Hosts", h("div", { class: "filters" }, this.#search, this.#tags), this.#table);
  /** @type {Map<string, {cpu: HTMLElement, mem: HTMLElement}>} of the hosts on the page */
  #sparks = new Map();
  #turn = 0;
  summary = h("nav", { class: "summary", "aria-label": "Kinds of host" });
  element = this.#panel.element;

  /**
   * @param {Source} source
   * @param {Span} span
   * @param {Promise<Host[]>} coming
   * @param {string} about
   * @param {HTMLElement} csv
   */
  async show(source, span, coming, about, csv) {
    const turn = ++this.#turn;
    /** @type {Host[]} */
    let page = [];
    await this.#panel.show(coming, (all) => {
      if (all.length === 0) return "No host has been polled yet. Run: hostwalk poll HOST";
      this.#panel.describe(about, csv);
      this.#showFilters(all);
      const kind = Object.hasOwn(KINDS, state.get("show")) ? state.get("show") : "";
      const found = searched(all);
      const tiles = Object.entries(KINDS).map(([key, { label, holds }]) => {
        const number = found.filter(holds).length;
        const figure = h("b", { class: key && number > 0 ? "bad" : "" }, count(number));
        return state.choice(key || "all", { show: key, page: null }, key === kind, figure, label);
      });
      fill(this.summary, ...tiles);
      page = this.#showTable(found.filter(KINDS[kind].holds));
    });
    // Not at each key of a search.
    if (document.activeElement === this.#search) await new Promise((resume) => setTimeout(resume, 200));
    if (turn === this.#turn) await this.#showSparklines(source, span, page, turn);
  }

  /** @param {Host[]} all */
  #showFilters(all) {
    if (this.#search.value !== state.get("q")) this.#search.value = state.get("q");
    const tags = [...new Set([...all.flatMap(tagsOf), ...state.getAll("tag")])].sort();
    fill(this.#tags, ...["", ...tags].map((value) => h("option", { value }, visible(value) || "All tags")));
    this.#tags.value = state.get("tag");
    this.#tags.hidden = tags.length === 0;
  }

  /** @param {Host[]} hosts */
  #showTable(hosts) {
    const before = this.#sparks;
    this.#sparks = new Map();
    /**
     * @param {"cpu" | "mem"} kind
     * @param {Host} host
     * @param {number | null} value
     */
    const gauge = (kind, { host }, value) => {
      const spark = () =>
        h("span", { class: "spark", click: () => state.visit(state.address({ host }, true)) });
      const sparks = before.get(host) ?? this.#sparks.get(host) ?? { cpu: spark(), mem: spark() };
      this.#sparks.set(host, sparks);
      return [sparks[kind], h("span", { class: (value ?? 0) > FULL_PERCENT ? "bad" : "" }, percent(value))];
    };
    /** @type {import("./table.js").Column<Host>[]} */
    const columns = [
      { title: "Host", key: "host", style: "host", rank: (row) => row.host, cell: describe },
      {
        title: "Status",
        key: "status",
        style: "status",
        // What fails comes first, and then what is busiest.
        rank: (row) => (KINDS.failing.holds(row) ? 1000 : row.cpu_host_percent),
        cell: (row) => badge(row.status),
      },
      {
        title: "CPU",
        key: "cpu",
        style: "gauge cpu",
        rank: (row) => row.cpu_host_percent,
        cell: (row) => gauge("cpu", row, row.cpu_host_percent),
      },
      {
        title: "Memory",
        key: "mem",
        style: "gauge mem",
        rank: (row) => row.used_percent,
        cell: (row) => gauge("mem", row, row.used_percent),
      },
      {
        title: "Busiest",
        key: "busiest",
        style: "busiest",
        rank: (row) => row.busiest_cpu_percent,
        cell: busiest,
      },
    ];
    const usual = state.getNumber("at") === null ? "status" : "cpu";
    const { rows, pager } = paged(sorted(hosts, columns, usual), PAGE_SIZE);
    const reset = state.link(state.address({ q: null, tag: null, show: null }), "reset", "Show all hosts");
    const nothing = h("p", { class: "message" }, "No host matches. ", reset);
    const list = table(rows, columns, usual);
    [...list.tBodies[0].rows].forEach((line, i) => {
      const { error, cpu_host_percent: cpu, used_percent: used } = rows[i];
      line.classList.toggle("unread", cpu === null && used === null);
      if (error) line.after(h("tr", { class: "reason" }, h("td", { colspan: "5" }, visible(error))));
    });
    fill(this.#table, rows.length > 0 ? list : nothing, pager);
    return rows;
  }

  /**
   * @param {Source} source
   * @param {Span} span
   * @param {Host[]} hosts
   * @param {number} turn
   */
  async #showSparklines(source, span, hosts, turn) {
    if (hosts.length === 0) return;
    const step = stepFor(span, 72);
    const query = { host: hosts.map(({ host }) => exactly(host)), ...during(span), step, spans: 1 };
    const answers = await Promise.all([source.ask("history", query), source.ask("mem", query)]).catch(
      () => null,
    );
    if (turn !== this.#turn) return;
    for (const { host, cpus } of hosts) {
      const sparks = this.#sparks.get(host);
      if (!sparks) continue;
      const cpu = answers?.[0].filter((row) => row.host === host) ?? [];
      const mem = answers?.[1].filter((row) => row.host === host) ?? [];
      const layers = {
        peak: cellsOf(cpu, (row) => row.cpu_peak_percent),
        mean: cellsOf(cpu, (row) => row.cpu_percent),
      };
      const ceiling = cpus ? 100 * cpus : Math.max(100, ...layers.peak.map((cell) => cell.value));
      const at = state.getNumber("at");
      fill(sparks.cpu, answers ? sparkline(span, ceiling, layers, at) : "no answer");
      fill(
        sparks.mem,
        answers && sparkline(span, 100, { mean: cellsOf(mem, (row) => row.used_percent) }, at),
      );
    }
  }
}

/** @param {Host} row */
function describe(row) {
  const tags = tagsOf(row).map((tag) =>
    state.link(state.address({ tag, page: null }), row.host + tag, visible(tag)),
  );
  const name = state.link(state.address({ host: row.host }, true), row.host, visible(row.host));
  return [name, h("span", { class: "tags" }, ...tags)];
}

/** @param {Host} row */
function busiest({ host, busiest: name, busiest_cpu_percent: used }) {
  if (name === null) return UNKNOWN;
  const url = state.address({ host, name }, true);
  return [state.link(url, `${host} busiest`, visible(name)), h("small", {}, percent(used))];
}
