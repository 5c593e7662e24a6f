// The fleet's hosts. All are sorted and searched here, and only those on the page get sparklines.
import { during, exactly } from "./api.js";
import { now } from "./clock.js";
import { csvButton } from "./csv.js";
import { fill, h } from "./dom.js";
import { count, dateTime, duration, percent, seconds, UNKNOWN, visible } from "./format.js";
import { isOverdue } from "./freshness.js";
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

/** @type {Record<string, {label: string, needs?: keyof Host, holds: (host: Host) => boolean}>} */
const KINDS = {
  "": { label: "Hosts", holds: (host) => host.status !== "retired" },
  failing: {
    label: "Failing",
    needs: "status",
    holds: ({ status }) => status !== null && status !== "ok" && status !== "retired",
  },
  busy: {
    label: `CPU over ${FULL_PERCENT}%`,
    needs: "cpu_host_percent",
    holds: (host) => (host.cpu_host_percent ?? 0) > FULL_PERCENT,
  },
  full: {
    label: `Memory over ${FULL_PERCENT}%`,
    needs: "used_percent",
    holds: (host) => (host.used_percent ?? 0) > FULL_PERCENT,
  },
  disk: {
    label: `Disk over ${FULL_PERCENT}%`,
    needs: "disk_used_percent",
    holds: (host) => (host.disk_used_percent ?? 0) > FULL_PERCENT,
  },
  retired: { label: "Retired", holds: (host) => host.status === "retired" },
};

/** @type {(keyof Host & string)[]} the figures that the list shows */
// prettier-ignore
const CSV_FIELDS = ["host", "status", "time", "cpu_host_percent", "used_percent", "fullest_disk", "disk_used_percent",
  "busiest", "busiest_cpu_percent", "tags", "error"];

/**
 * A retired host has no latest figures.
 * @param {import("./api.js").Rows["hosts"]} known
 * @returns {Host}
 */
// prettier-ignore
const withoutFigures = (known) => ({ ...known, time: null, busiest: null, fullest_disk: null, missing: null,
  silenced_until: null, cpu_host_percent: null, used_percent: null, busiest_cpu_percent: null, disk_used_percent: null });

/**
 * The seconds since a host's reading, if that is overdue. Its poller may be one of several, and have stopped.
 * @param {Host} host
 */
function overdueFor({ time, interval_seconds: interval }) {
  const age = time !== null && state.isLive() ? now() - seconds(time) : 0;
  return isOverdue(age, interval) ? age : null;
}

/** @param {Host} host */
const tagsOf = (host) => host.tags?.split(",") ?? [];

/** @param {Host[]} hosts */
function searched(hosts) {
  const [tag, words] = [state.get("tag"), state.get("q").toLowerCase().split(/\s+/)];
  return hosts.filter((host) => {
    const text = [host.host, host.address, host.status, host.tags, host.system, host.busiest]
      .join(" ")
      .toLowerCase();
    return (!tag || tagsOf(host).includes(tag)) && words.every((word) => text.includes(word));
  });
}

export class HostList {
  #search = h("input", {
    id: "search",
    type: "search",
    placeholder: "Search hosts, addresses, statuses, tags  ( / )",
    "aria-label": "Search hosts",
    input: () => this.#searchFor(this.#search.value),
  });
  /** The URL of the search that is being typed. Its further keys make no further entries in the history. */
  #typedAt = "";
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

  /** @param {string} text */
  #searchFor(text) {
    state.visit(state.address({ q: text, page: null }), location.href === this.#typedAt);
    this.#typedAt = location.href;
  }

  /**
   * @param {Source} source
   * @param {Span} span
   * @param {Promise<Host[]>} coming
   * @param {string} about
   */
  async show(source, span, coming, about) {
    const turn = ++this.#turn;
    /** @type {Host[]} */
    let page = [];
    const retired = state.isLive() ? source.ask("hosts", { status: "retired" }) : [];
    coming.catch((error) => turn === this.#turn && error.name !== "AbortError" && fill(this.summary));
    await this.#panel.show(Promise.all([coming, retired]), ([polled, gone]) => {
      const all = [...polled, ...gone.map(withoutFigures)];
      if (all.length === 0) return "No host has been polled yet. Run: hostwalk poll HOST";
      this.#showFilters(all);
      const kind = Object.hasOwn(KINDS, state.get("show")) ? state.get("show") : "";
      const found = searched(all);
      const tiles = Object.entries(KINDS).map(([key, { label, needs, holds }]) => {
        // With no figure to go by, "0" would be good news that nobody knows.
        const isKnown = !needs || found.some((host) => host[needs] !== null);
        const number = found.filter(holds).length;
        const figure = h(
          "b",
          { class: key && key !== "retired" && number > 0 ? "bad" : "" },
          count(isKnown ? number : null),
        );
        return (
          (key !== "retired" || number > 0) &&
          state.choice(key || "all", { show: key, page: null }, key === kind, figure, label)
        );
      });
      fill(this.summary, ...tiles);
      // A search finds a retired host too.
      const listed = sorted(
        kind === "" && state.get("q") ? found : found.filter(KINDS[kind].holds),
        this.#columns,
        usualOrder(),
      );
      this.#panel.describe(about, csvButton("hosts", listed, CSV_FIELDS));
      page = this.#showTable(listed);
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

  /** @type {import("./table.js").Column<Host>[]} */
  #columns = [
    { title: "Host", key: "host", style: "host", rank: (row) => row.host, cell: describe },
    {
      title: "Status",
      key: "status",
      style: "status",
      // What fails comes first, and then what is busiest.
      rank: (row) => (KINDS.failing.holds(row) ? 1000 : row.cpu_host_percent),
      cell: (row) => [badge(row.status), row.silenced_until && silenceMark(row.silenced_until)],
    },
    {
      title: "CPU",
      key: "cpu",
      style: "gauge cpu",
      rank: (row) => row.cpu_host_percent,
      cell: (row) => this.#gauge("cpu", row, row.cpu_host_percent),
    },
    {
      title: "Memory",
      key: "mem",
      style: "gauge mem",
      rank: (row) => row.used_percent,
      cell: (row) => this.#gauge("mem", row, row.used_percent),
    },
    {
      title: "Fullest disk",
      key: "disk",
      style: "disk",
      rank: (row) => row.disk_used_percent,
      cell: fullestDisk,
    },
    {
      title: "Busiest",
      key: "busiest",
      style: "busiest",
      rank: (row) => row.busiest_cpu_percent,
      cell: busiest,
    },
  ];

  /**
   * @param {"cpu" | "mem"} kind
   * @param {Host} host
   * @param {number | null} value
   */
  #gauge(kind, { host }, value) {
    return [
      this.#sparks.get(host)?.[kind],
      h("span", { class: (value ?? 0) > FULL_PERCENT ? "bad" : "" }, percent(value)),
    ];
  }

  /** @param {Host[]} hosts in their order */
  #showTable(hosts) {
    const { rows, pager } = paged(hosts, PAGE_SIZE);
    /** @param {string} host */
    const spark = (host) =>
      h("span", { class: "spark", click: () => state.visit(state.address({ host }, true)) });
    // A host keeps its sparklines until the new ones have come.
    this.#sparks = new Map(
      rows.map(({ host }) => [host, this.#sparks.get(host) ?? { cpu: spark(host), mem: spark(host) }]),
    );
    const reset = state.link(state.address({ q: null, tag: null, show: null }), "reset", "Show all hosts");
    const nothing = h("p", { class: "message" }, "No host matches. ", reset);
    const list = table(rows, this.#columns, usualOrder());
    [...list.tBodies[0].rows].forEach((line, i) => {
      const age = overdueFor(rows[i]);
      const error =
        age === null
          ? (rows[i].error ?? rows[i].missing)
          : `Last read ${duration(age)} ago. ${rows[i].error ?? ""}`;
      line.classList.toggle("overdue", age !== null);
      const { cpu_host_percent: cpu, used_percent: used } = rows[i];
      line.classList.toggle("unread", cpu === null && used === null);
      if (error) line.after(h("tr", { class: "reason" }, h("td", { colspan: "6" }, visible(error))));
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

const usualOrder = () => (state.chosenMoment() === null ? "status" : "cpu");

/** @param {string} until */
function silenceMark(until) {
  const mark = badge("silenced");
  mark.title = `until ${dateTime(seconds(until))}`;
  return mark;
}

/** @param {Host} row */
function fullestDisk({ fullest_disk: mount, disk_used_percent: used }) {
  if (mount === null) return UNKNOWN;
  const figure = h("small", { class: (used ?? 0) > FULL_PERCENT ? "bad" : "" }, percent(used));
  return h("span", { class: "pair" }, h("span", { title: visible(mount) }, visible(mount)), figure);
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
  return h(
    "span",
    { class: "pair" },
    state.link(url, `${host} busiest`, visible(name)),
    h("small", {}, percent(used)),
  );
}
