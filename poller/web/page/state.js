// All that a view shows follows from the URL's query.
import { historyAge, lastPoll, now, settledTime } from "./clock.js";
import { h } from "./dom.js";

/** @typedef {{since: number, until: number}} Span in Unix seconds */
/** @typedef {Record<string, string | number | string[] | null>} Changes null removes a key */

/** @type {Record<string, number>} */
const UNITS = { "": 1, s: 1, m: 60, h: 3600, d: 86400, w: 7 * 86400, y: 365 * 86400 };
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
  const until = getNumber("until");
  const since = getNumber("since") ?? (until === null ? null : Math.max(until - rangeLength(), 0));
  return since !== null && until !== null && since < until ? { since, until } : null;
}

/** A chosen moment holds the view still, too. */
export const isLive = () => !fixedWindow() && getNumber("at") === null;

/** The time that tables of one poll are about; null for the latest. */
export const momentShown = () => getNumber("at") ?? fixedWindow()?.until ?? null;

export const chosenMoment = () => getNumber("at");

/**
 * In seconds, from 10 to 100 years; null if it is no such duration.
 * @param {string} range such as 90m, 1h30m or 2w
 */
export function lengthOf(range) {
  if (!/^(\d+(\.\d+)?[smhdwy])+$|^\d+$/.test(range)) return null;
  const parts = [...range.matchAll(/([\d.]+)([a-z]?)/g)];
  const length = Math.round(parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNITS[unit], 0));
  return length >= 10 && length <= 100 * UNITS.y ? length : null;
}

/** A day, unless the history is too young to show in one. */
export const rangeLength = () =>
  lengthOf(get("range")) ?? [600, 3600, 6 * 3600].find((length) => historyAge() < length) ?? UNITS.d;

/**
 * The window always holds the chosen moment, so a link still shows it a week later.
 * @returns {Span}
 */
export function currentWindow() {
  const start = Math.min(getNumber("since") ?? Math.max(now() - rangeLength(), 0), now() - 10);
  const span = fixedWindow() ?? { since: start, until: now() };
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

/** For Back and Forward to return to. */
export const notePosition = () => history.replaceState({ ...history.state, scrollY }, "");

/**
 * @param {string} url
 * @param {boolean} [inPlace] without an entry in the browser's history
 */
export function visit(url, inPlace = false) {
  notePosition();
  history[inPlace ? "replaceState" : "pushState"]({ scrollY }, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

/**
 * The changes that hold the view still. Its end goes back to the last time for which all polls are in, so that
 * the link shows the same later.
 * @returns {Changes}
 */
export function pause() {
  const { since, until } = currentWindow();
  if (!isLive()) return { live: null };
  const end = Math.min(settledTime(), lastPoll() ?? Infinity);
  return { since: Math.max(end - (until - since), 0), until: end, range: null, live: null };
}

/** @param {Changes} changes */
export const change = (changes) => visit(address(changes));

/**
 * Shows that window, at least ten seconds long, and moved back to where all polls are in.
 * @param {Span} span
 */
export function zoom(span) {
  const at = getNumber("at");
  const until = Math.max(Math.min(Math.ceil(span.until), Math.max(settledTime(), at ?? 0)), 10);
  const since = Math.max(until - Math.max(Math.ceil(span.until - span.since), 10), 0);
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
