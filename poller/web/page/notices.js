// The one place that shows what the API notes, why it failed, and what is wrong with the time that was asked for.
import { firstPoll, lastPoll, now } from "./clock.js";
import { fill, h } from "./dom.js";
import { dateTime, visible } from "./format.js";
import { chosenMoment } from "./state.js";

/**
 * Notes of the queries in poller/query that a panel or a host's head gives in its own words and time zone. One that
 * is reworded there and no longer matches is merely shown at the top as well.
 */
const SAID_ELSEWHERE = [
  /^No poll (covers|falls)/,
  /^No (host|process|such process|events|alert|load|memory|file systems)/,
  /^(Nothing unusual|Nothing is known of|Pools and NUMA|The shares of CPU|CPU is not known here|That figure is not known here)|each command is ranked/,
  /(is|are) retired|holds no polls yet|hostwalk-agent would add|that told of no file systems/,
  /^\S+( and \d+ more)?: (down|denied|partial|no-processes|last polled)|^\.\.\. and/,
];

/** These limit what `why` could judge, so they stand with its findings. */
const LIMITS_OF_WHY = /cannot be judged|was not measured then|no poll covers that time|may be missed/;

/** @param {string[]} notes of `why` */
export const limitsOfWhy = (notes) =>
  notes
    .filter((note) => LIMITS_OF_WHY.test(note))
    .map((note) => h("p", { class: "lacking" }, visible(note.replace(/; `hostwalk .*/, "."))));

/** @param {import("./state.js").Span} span */
function aboutHistory(span) {
  const [first, last, at] = [firstPoll(), lastPoll(), chosenMoment()];
  if (first === null || last === null) return null;
  const where = `The history runs from ${dateTime(first)} to ${dateTime(last)}.`;
  const { since, until } = at === null ? span : { since: at, until: at };
  if (since > now()) return `That time is in the future. ${where}`;
  if (until < first) return `That time is before the first poll. ${where}`;
  return since > last + 900 ? `That time is after the last poll. ${where}` : null;
}

export class Notices {
  element = h("div", { class: "notices", role: "status" });
  #shown = "";

  /**
   * @param {string[]} errors
   * @param {string[]} notes of the API
   * @param {import("./state.js").Span} span
   */
  show(errors, notes, span) {
    const own = notes.filter(
      (note) => ![...SAID_ELSEWHERE, LIMITS_OF_WHY].some((pattern) => pattern.test(note)),
    );
    const remarks = [...new Set([aboutHistory(span) ?? [], own].flat())];
    const shown = JSON.stringify([errors, remarks]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    fill(
      this.element,
      ...[...new Set(errors)].map((text) => h("p", { class: "trouble" }, visible(text))),
      ...remarks.map((text) => h("p", { class: "note" }, visible(text))),
    );
  }
}
