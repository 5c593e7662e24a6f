// The one place that knows how old the figures are. It ticks by itself, so it stays right when no answer comes.
import { interval, lastPoll, now } from "./clock.js";
import { h } from "./dom.js";
import { duration } from "./format.js";

const SIGN_OF_WAITING_MS = 2000;
/** A reading may age this long on the screen, between two refreshes. */
export const MOST_PAUSE_MS = 60000;

/**
 * @param {number} age in seconds
 * @param {number} length of the interval between polls
 */
export const isOverdue = (age, length) => age > 3 * length + 10;

export class Freshness {
  element = h("span", { class: "age" });
  /** @type {number | null} */
  #waitingSince = null;
  #hasFailed = false;
  #isLive = false;
  /** The age of the last poll when the server last told of it. */
  #ageAtAnswer = 0;
  #answeredAt = 0;

  constructor() {
    setInterval(() => this.#show(), 1000);
  }

  /** @param {boolean} isLive whether the view claims to show the present */
  ask(isLive) {
    this.#isLive = isLive;
    this.#waitingSince ??= performance.now();
    this.#show();
  }

  /** @param {boolean} hasFailed */
  answered(hasFailed) {
    this.#waitingSince = null;
    this.#hasFailed = hasFailed;
    this.#ageAtAnswer = now() - (lastPoll() ?? now());
    this.#answeredAt = Date.now();
    this.#show();
  }

  #show() {
    const waited = performance.now() - (this.#waitingSince ?? Infinity);
    const last = lastPoll();
    // A hidden tab does not refresh, and neither does a computer that sleeps.
    const missedRefresh = this.#answeredAt > 0 && Date.now() - this.#answeredAt > 2 * MOST_PAUSE_MS;
    const isOld = this.#hasFailed || missedRefresh || isOverdue(this.#ageAtAnswer, interval());
    const isWaiting = waited > SIGN_OF_WAITING_MS;
    const parts = [
      isWaiting ? `Waiting for the server, ${duration(waited / 1000)}` : this.#hasFailed && "No answer",
      last !== null && `polled ${duration(Math.max(now() - last, 0))} ago`,
    ];
    const text = parts.filter(Boolean).join(" · ");
    if (this.element.textContent !== text) this.element.textContent = text;
    const { dataset } = document.body;
    dataset.freshness = isOld ? "old" : isWaiting ? "waiting" : "fresh";
    document.body.classList.toggle("dimmed", this.#isLive && (isOld || waited > 5 * SIGN_OF_WAITING_MS));
  }
}
