// Figures and times for people. Times are in the browser's zone.

/** @typedef {number | null} Figure unknown is null */

export const UNKNOWN = "–";

/** @param {Figure} value */
export const percent = (value) => (value === null ? UNKNOWN : `${value.toFixed(1)}%`);

/** @param {Figure} value */
export const count = (value) => (value === null ? UNKNOWN : value.toLocaleString("en"));

/**
 * @param {number} value
 * @param {string} noun
 */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {Figure} value in KiB */
export function kib(value) {
  if (value === null) return UNKNOWN;
  if (value === 0) return "0";
  const power = Math.max(0, Math.min(Math.floor(Math.log2(Math.abs(value)) / 10), 4));
  return `${(value / 1024 ** power).toFixed(power ? 1 : 0)} ${"KMGTP"[power]}iB`;
}

/** @param {Figure} value in KiB a second */
export const rate = (value) => (value === null ? UNKNOWN : `${kib(value < 1 ? 0 : value)}/s`);

/** @param {Figure} value */
export const decimal = (value) => (value === null ? UNKNOWN : value.toFixed(2));

/** @param {number} length in seconds */
export function duration(length) {
  if (length >= 2 * 86400) return `${Math.round(length / 86400)} days`;
  if (length >= 2 * 3600) return `${Math.round(length / 3600)} h`;
  return length >= 120 ? `${Math.round(length / 60)} min` : `${Math.round(length)} s`;
}

/** @param {string} text RFC 3339 */
export const seconds = (text) => Date.parse(text) / 1000;

/** @param {number} value */
const two = (value) => String(value).padStart(2, "0");

/** @param {number} time */
export function clock(time) {
  const date = new Date(time * 1000);
  return `${two(date.getHours())}:${two(date.getMinutes())}:${two(date.getSeconds())}`;
}

/** @param {number} time */
export function dateTime(time) {
  const date = new Date(time * 1000);
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())} ${clock(time)}`;
}

/** @param {import("./state.js").Span} span */
export function stretch({ since, until }) {
  const [from, to] = [dateTime(since), dateTime(until)];
  return `${from} to ${from.slice(0, 10) === to.slice(0, 10) ? clock(until) : to}`;
}

/** @param {string} text that may end in `3am`, `3:30 pm`, `noon` or `midnight` */
const in24Hours = (text) =>
  text
    .replace(/\bnoon$/i, "12:00")
    .replace(/^midnight$/i, "00:00")
    .replace(
      /(?<![\d:])(0?[1-9]|1[0-2])((?::\d\d){0,2}) ?([ap])m$/i,
      (_, hour, rest, half) => `${(Number(hour) % 12) + (/p/i.test(half) ? 12 : 0)}${rest || ":00"}`,
    );

/**
 * Reads `03:00`, `3am` and `noon` (the latest past one), `yesterday 03:00` and `2026-12-24 03:00`.
 * @param {string} text
 * @param {number} now
 * @returns {Figure}
 */
export function parseTime(text, now) {
  const match = /^(?:(yesterday|\d{4}-\d\d-\d\d)[ T]+)?(\d\d?):([0-5]\d)(?::([0-5]\d))?$/i.exec(
    in24Hours(text.trim()),
  );
  if (!match || Number(match[2]) > 23) return null;
  const [, day, hour, minute, second] = match;
  const isDated = /^\d/.test(day ?? "");
  const date = isDated ? new Date(`${day}T12:00`) : new Date(now * 1000);
  if (isDated && !dateTime(date.getTime() / 1000).startsWith(day)) return null;
  const withClock = () => date.setHours(Number(hour), Number(minute), Number(second ?? 0), 0) / 1000;
  if (!isDated && (day || withClock() > now)) date.setDate(date.getDate() - 1);
  return withClock();
}

/**
 * Control and direction characters would hide or reorder what stands beside a name.
 * @param {string} name
 */
export const visible = (name) =>
  name.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (each) => `\\u{${each.charCodeAt(0).toString(16)}}`);
