// The JSON API.
import { get } from "./state.js";

/** @typedef {import("./format.js").Figure} Figure */
/** @typedef {import("./state.js").Changes} Query */
/** @typedef {{since: string | null, until: string | null}} Spanned */
/** @typedef {{cpu_percent: Figure, cpu_peak_percent: Figure, mem_kib: Figure, count: Figure}} Usage */
/** @typedef {{host: string, status: string | null, error: string | null, tags: string | null, system: string | null, cpus: Figure}} Known */
/**
 * @typedef {object} Rows
 * @property {{now: string, first_poll: string | null}} clock
 * @property {Known & {address: string, last_poll: string, uptime_seconds: Figure, processes: Figure, source: string | null, mem_measure: string | null}} hosts
 * @property {Known & {cpu_host_percent: Figure, used_percent: Figure, busiest: string | null, busiest_cpu_percent: Figure}} overview
 * @property {Usage & {host: string, name: string, time: string, hosts: number}} top
 * @property {Usage & Spanned & {host: string, name: string | null}} history
 * @property {Spanned & {host: string, time: string, pool: string, node: number} & Record<"kib" | "percent" | "total_kib" | "used_kib" | "used_percent" | "free_kib" | "swap_total_kib" | "swap_used_kib" | "pressure_some_percent" | "pressure_full_percent", Figure>} mem
 * @property {{time: string, host: string, kind: string, text: string}} events
 * @property {{host: string, alert: string, since: string, text: string | null}} alerts
 */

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
export function apiAddress(command, query) {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    [value ?? []].flat().map((each) => [key, String(each)]),
  );
  return `api/v1/${command}?${new URLSearchParams(pairs)}`;
}

/** Asks for one view. An answer is kept, so sorting and searching cost no request. */
export class Source {
  /** @type {Map<string, {answer: Promise<any>, controller: AbortController, isWanted: boolean}>} */
  #requests = new Map();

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
      request = { answer: read(url, controller.signal), controller, isWanted: true };
      this.#requests.set(url, request);
      request.answer.catch(() => controller.signal.aborted || this.#requests.delete(url));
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
 * @param {AbortSignal} signal
 */
async function read(url, signal) {
  // A relative address would inherit a password from the page's own, which fetch() refuses.
  const response = await fetch(new URL(url, location.origin + location.pathname), { signal }).catch(() => {
    throw new Error("The server does not answer. Is hostwalk serve still running?");
  });

  const body = await response.json().catch(() => null);
  if (!response.ok || !body) throw new Error(body?.error ?? `The server answered ${response.status}.`);
  const notes = decodeURIComponent(response.headers.get("Hostwalk-Notes") ?? "");
  return Object.assign(body, { notes: notes.split("\n").filter(Boolean) });
}
