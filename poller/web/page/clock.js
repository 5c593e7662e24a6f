// The server's clock, which dated the polls, and the age of its history.
import { seconds } from "./format.js";

let skew = 0;
let firstPoll = 0;

export const now = () => Math.floor(Date.now() / 1000 + skew);
export const historyAge = () => now() - firstPoll;

/** @param {import("./api.js").Source} source if it fails, the views will tell */
export async function setClock(source) {
  const [row] = await source.ask("clock").catch(() => []);
  if (!row) return;
  skew = seconds(row.now) - Date.now() / 1000;
  firstPoll = seconds(row.first_poll ?? row.now);
}
