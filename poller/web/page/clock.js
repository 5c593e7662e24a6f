// The server's clock, which dated the polls, and where its history lies.
import { seconds } from "./format.js";

let skew = 0;
/** @type {import("./api.js").Rows["clock"] | undefined} */
let known;

export const now = () => Math.floor(Date.now() / 1000 + skew);
export const firstPoll = () => (known?.first_poll ? seconds(known.first_poll) : null);
/** Of the hosts that the view is about. */
export const lastPoll = () => (known?.last_poll ? seconds(known.last_poll) : null);
export const interval = () => known?.interval_seconds ?? 60;
export const historyAge = () => now() - (firstPoll() ?? now());

/** Every host's poll for this time has come, so what is shown up to it will not change. */
export const settledTime = () => now() - Math.ceil(interval() * 1.2);

/** The seconds by which the server's zone is ahead of UTC. */
export const serverOffset = () => known?.utc_offset ?? 0;

/** @param {number} time */
export const browserOffset = (time) => -60 * new Date(time * 1000).getTimezoneOffset();

/** @param {import("./api.js").Rows["clock"]} answer */
export function setClock(answer) {
  known = answer;
  skew = seconds(answer.now) - Date.now() / 1000;
}
