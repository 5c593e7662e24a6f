// What `why` found, and the alerts that fire, as the fleet and a host show them.
import { browserOffset, now, serverOffset } from "./clock.js";
import { h } from "./dom.js";
import { dateTime, duration, seconds, visible } from "./format.js";
import { limitsOfWhy } from "./notices.js";
import { badge } from "./panel.js";
import { address, link } from "./state.js";
import { paged } from "./table.js";

/** @typedef {import("./api.js").Rows} Rows */

/** The sentences come from the server, with its times. */
export function noteOnZone() {
  const offset = serverOffset();
  return offset === browserOffset(now())
    ? ""
    : `; times in the text are UTC${offset < 0 ? "−" : "+"}${Math.abs(offset) / 3600}`;
}

/**
 * Each finding leads to its host at the moment of the trouble.
 * @param {Rows["why"][] & {notes: string[]}} all
 * @param {boolean} namesHosts
 */
export function findingList(all, namesHosts) {
  const limits = limitsOfWhy(all.notes);
  if (all.length === 0) return [h("p", { class: "calm" }, noFindings(all.notes)), ...limits];
  const { rows, pager } = paged(all, namesHosts ? 8 : 4, "findings");
  const items = rows.map(({ time, host, kind, subject, text }) => {
    const url = address({ host, at: seconds(time), page: null, findings: null, open: null }, namesHosts);
    const place = link(url, `${host} ${kind} ${subject}`, namesHosts ? visible(host) : "Show");
    return h(
      "li",
      {},
      badge(kind),
      namesHosts && place,
      h("span", {}, visible(text), " ", !namesHosts && place),
    );
  });
  return [h("ul", { class: "findings" }, ...items), pager, ...limits];
}

/**
 * An empty answer is good news only if the server says so.
 * @param {string[]} notes
 */
const noFindings = (notes) =>
  notes.some((note) => note.startsWith("Nothing unusual"))
    ? `Nothing unusual${limitsOfWhy(notes).length > 0 ? " in what could be judged" : ""}.`
    : "There are too few polls at this time to tell.";

/**
 * @param {Rows["alerts"][]} all
 * @param {boolean} namesHosts
 */
export function alertList(all, namesHosts) {
  const { rows, pager } = paged(all, 5, "alerts");
  const items = rows.map(
    ({ host, alert, since, text, severity, silenced_until: until, silence_reason: reason }) =>
      h(
        "li",
        { class: until ? "silenced" : severity },
        h(
          "time",
          { title: dateTime(seconds(since)) },
          `for ${duration(Math.max(now() - seconds(since), 0))}`,
        ),
        namesHosts && link(address({ host }, true), host + alert, visible(host)),
        h("b", {}, ` ${visible(alert)} `),
        badge(severity),
        until && badge("silenced"),
        text && h("p", {}, visible(text)),
        until &&
          h("p", {}, `Silenced until ${dateTime(seconds(until))}${reason ? `: ${visible(reason)}` : ""}`),
      ),
  );
  return [h("ul", { class: "alerts" }, ...items), pager];
}
