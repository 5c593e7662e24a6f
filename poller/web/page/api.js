// The JSON API.
import { get } from "./state.js";

/** @typedef {import("./format.js").Figure} Figure */
/** @typedef {import("./state.js").Changes} Query */
/** @typedef {{since: string | null, until: string | null}} Spanned */
/** @typedef {Record<"cpu_percent" | "cpu_peak_percent" | "mem_kib" | "count" | "read_kib_per_second" | "write_kib_per_second", Figure>} Usage */
/** @typedef {string | null} Text */
/** @typedef {{host: string, address: string, status: Text, error: Text, tags: Text, system: Text, cpus: Figure, interval_seconds: number}} Known */
/**
 * @typedef {object} Rows
 * @property {{now: string, first_poll: Text, last_poll: Text, interval_seconds: Figure, at: Text, utc_offset: number}} clock
 * @property {Known & {last_poll: string, uptime_seconds: Figure, processes: Figure, source: Text, mem_measure: Text}} hosts
 * @property {Known & Record<"time" | "busiest" | "fullest_disk" | "missing" | "silenced_until", Text> & Record<"cpu_host_percent" | "used_percent" | "busiest_cpu_percent" | "disk_used_percent", Figure>} overview
 * @property {Usage & {host: string, name: string, time: string, hosts: number}} top
 * @property {Usage & {name: string, command: string, user: Text, service: Text, parents: Text}} ps
 * @property {Usage & Spanned & {host: string, name: Text}} history
 * @property {Spanned & {host: string, time: string, pool: string, node: number, rule: Text} & Record<"kib" | "percent" | "total_kib" | "used_kib" | "used_percent" | "free_kib" | "swap_total_kib" | "swap_used_kib" | "pressure_some_percent" | "pressure_full_percent" | "swap_used_peak_kib" | "pressure_some_peak_percent" | "pressure_full_peak_percent", Figure>} mem
 * @property {Spanned & Record<"load1" | "load1_peak" | "iowait_peak_percent" | "steal_peak_percent" | "cpus" | "iowait_percent" | "steal_percent" | "pressure_io_percent", Figure>} load
 * @property {{time: string, mount: string} & Record<"total_kib" | "used_percent" | "inodes_used_percent" | "full_in_hours", Figure>} df
 * @property {{time: string, host: string, kind: string, subject: Text, text: string}} why
 * @property {{time: string, host: string, kind: string, text: string, alert: Text, delivery: Text}} events
 * @property {{host: string, alert: string, since: string, text: Text, severity: string, silenced_until: Text, silence_reason: Text}} alerts
 */

/** The server gives up on a query after 30 s. The clock is no work for it. */
const PATIENCE_MS = { clock: 10000, query: 35000 };

/** @type {Record<number, string>} */
const ADVICE = {
  401: "The server wants its password. Reload the page to give it.",
  403: "The server refuses this address. Add its name to host_names under [serve].",
  429: "Too many wrong passwords have come from this address. The page tries again.",
  502: "A proxy cannot reach hostwalk. Is hostwalk serve still running?",
  504: "A proxy gave up waiting for hostwalk. Take a shorter range, or raise the proxy's timeout.",
};

/** The server found fault with the question, so asking again would not help. */
export class Refusal extends Error {}

/** @param {number | null} time null for the latest poll */
export const moment = (time) => ({ at: time === null ? null : `@${time}` });

/** @param {import("./state.js").Span} span */
export const during = ({ since, until }) => ({ since: `@${since}`, until: `@${until}` });

/**
 * Each poll that a column of a chart is made of.
 * @param {import("./state.js").Span} column
 */
export const pollsIn = ({ since, until }) => ({
  ...during({ since: since + 1, until }),
  step: null,
  spans: 1,
});

/**
 * A glob that matches only this text.
 * @param {string} text
 */
export const exactly = (text) => text.replace(/[*?[]/g, "[$&]");

/** The URL's tag, for a query. */
export const chosenTag = () => (get("tag") ? exactly(get("tag")) : null);

/**
 * @param {keyof Rows} command
 * @param {Query} query
 */
function apiAddress(command, query) {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    [value ?? []].flat().map((each) => [key, String(each)]),
  );
  return `api/v1/${command}?${new URLSearchParams(pairs)}`;
}

/** Asks for one view. An answer is kept, so sorting and searching cost no request. */
export class Source {
  /** @type {Map<string, {answer: Promise<any>, controller: AbortController, isWanted: boolean, notes: string[]}>} */
  #requests = new Map();
  /** @type {string[]} why answers failed that may come at another try */
  failures = [];

  /** Of the answers that were asked for since the last sweep. */
  notes() {
    return [...this.#requests.values()].flatMap(({ isWanted, notes }) => (isWanted ? notes : []));
  }

  /**
   * @template {keyof Rows} Command
   * @param {Command} command
   * @param {Query} query
   * @returns {Promise<Rows[Command][] & {notes: string[]}>}
   */
  ask(command, query = {}) {
    const url = apiAddress(command, query);
    let request = this.#requests.get(url);
    if (!request) {
      const controller = new AbortController();
      const patience = PATIENCE_MS[command === "clock" ? "clock" : "query"];
      /** @type {string[]} */
      const notes = [];
      const answer = read(url, controller, patience).then((rows) => {
        notes.push(...rows.notes);
        return rows;
      });
      request = { answer, controller, isWanted: true, notes };
      this.#requests.set(url, request);
      answer.catch((error) => {
        if (controller.signal.reason?.name === "AbortError") return;
        this.#requests.delete(url);
        if (!(error instanceof Refusal)) this.failures.push(error.message);
      });
    }
    request.isWanted = true;
    return request.answer;
  }

  /** Drops what nobody asked for since the last sweep. */
  sweep() {
    for (const [url, request] of this.#requests) {
      if (!request.isWanted) {
        request.controller.abort();
        this.#requests.delete(url);
      }
      request.isWanted = false;
    }
  }

  close() {
    for (const request of this.#requests.values()) request.controller.abort();
  }
}

/**
 * @param {string} url
 * @param {AbortController} controller
 * @param {number} patience in milliseconds
 */
async function read(url, controller, patience) {
  const late = new Error(`The server did not answer within ${patience / 1000} s. The page tries again.`);
  const timer = setTimeout(() => controller.abort(late), patience);
  try {
    // A relative address would inherit a password from the page's own, which fetch() refuses.
    const { signal } = controller;
    const response = await fetch(new URL(url, location.origin + location.pathname), { signal }).catch(
      () => null,
    );
    const body = await response?.json().catch(() => null);
    if (signal.aborted) throw signal.reason;
    if (!response) throw new Error("The server does not answer. Is hostwalk serve still running?");
    if (response.status === 400 && body?.error) throw new Refusal(body.error);
    if (!response.ok || !Array.isArray(body)) {
      const advice = ADVICE[response.status] ?? "If a proxy wants you to sign in, reload the page.";
      throw new Error(body?.error ?? `${advice} (HTTP status ${response.status}, and no figures)`);
    }
    const notes = decodeURIComponent(response.headers.get("Hostwalk-Notes") ?? "");
    return Object.assign(body, { notes: notes.split("\n").filter(Boolean) });
  } finally {
    clearTimeout(timer);
  }
}
