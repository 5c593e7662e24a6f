// All that a view shows follows from the URL's query.
import { historyAge, now } from "./clock.js";
import { h } from "./dom.js";

/** @typedef {{since: number, until: number}} Span in Unix seconds */
/** @typedef {Record<string, string | number | string[] | null>} Changes null removes a key */

/** @type {Record<string, number>} */
const UNITS = { m: 60, h: 3600, d: 86400, y: 365 * 86400 };
const KEPT_BETWEEN_VIEWS = ["range", "since", "until", "at", "live"];

const query = () => new URLSearchParams(location.search);

/** @param {string} key */
export const get = (key) => query().get(key) ?? "";

/** @param {string} key */
export const getAll = (key) => query().getAll(key).filter(Boolean);

/** @param {string} key */
export const getNumber = (key) => (/^\d{1,11}$/.test(get(key)) ? Number(get(key)) : null);

/** @returns {Span | null} the window, if it does not move with the clock */
export function fixedWindow() {
  const [since, until] = [getNumber("since"), getNumber("until")];
  return since !== null && until !== null && since < until ? { since, until } : null;
}

/** @param {string} range */
const lengthOf = (range) => parseInt(range) * UNITS[range.slice(-1)];

/** A day, unless the history is too young to show in one. */
export function rangeName() {
  if (/^[1-9]\d{0,2}[mhdy]$/.test(get("range"))) return get("range");
  return ["10m", "1h", "6h"].find((range) => historyAge() < lengthOf(range)) ?? "24h";
}

/**
 * The window always holds the chosen moment, so a link still shows it a week later.
 * @returns {Span}
 */
export function currentWindow() {
  const span = fixedWindow() ?? { since: Math.max(now() - lengthOf(rangeName()), 0), until: now() };
  const at = getNumber("at");
  if (at === null || at > now() || (at >= span.since && at <= span.until)) return span;
  const length = span.until - span.since;
  const until = Math.min(at + Math.ceil(length / 2), now());
  return { since: Math.max(until - length, 0), until };
}

/**
 * @param {Changes} changes
 * @param {boolean} [isOtherView] only the times are kept
 */
export function address(changes, isOtherView = false) {
  const next = new URLSearchParams(
    [...query()].filter(([key]) => (!isOtherView || KEPT_BETWEEN_VIEWS.includes(key)) && !(key in changes)),
  );
  for (const [key, value] of Object.entries(changes)) {
    for (const each of [value ?? []].flat()) if (each !== "") next.append(key, String(each));
  }
  return `./?${next}`.replace(/\?$/, "");
}

/**
 * @param {string} url
 * @param {boolean} [inPlace] without an entry in the browser's history
 */
export function visit(url, inPlace = false) {
  history[inPlace ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** @param {Changes} changes */
export const change = (changes) => visit(address(changes));

/**
 * Shows that window, at least ten seconds long, and moved out of the future.
 * @param {Span} span
 */
export function zoom(span) {
  const until = Math.max(Math.min(Math.ceil(span.until), now()), 10);
  const since = Math.max(until - Math.max(Math.ceil(span.until - span.since), 10), 0);
  const at = getNumber("at");
  change({ since, until, range: null, at: at !== null && at >= since && at <= until ? at : null });
}

/**
 * @param {string} url
 * @param {string} key tells this link from the others when it is drawn again
 * @param {import("./dom.js").Child[]} children
 */
export function link(url, key, ...children) {
  /** @param {MouseEvent} event */
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    visit(url);
  };
  return h("a", { href: url, "data-key": key, click }, ...children);
}

/**
 * One of several settings, as a link.
 * @param {string} key
 * @param {Changes} changes
 * @param {boolean} isCurrent
 * @param {import("./dom.js").Child[]} children
 */
export function choice(key, changes, isCurrent, ...children) {
  const element = link(address(changes), key, ...children);
  if (isCurrent) element.setAttribute("aria-current", "true");
  return element;
}
