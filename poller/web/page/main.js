// Shows the view that the URL names, and keeps it fresh.
import { chosenTag, exactly, Source } from "./api.js";
import { setClock } from "./clock.js";
import { fill, h } from "./dom.js";
import { FleetView } from "./fleet.js";
import { Freshness, MOST_PAUSE_MS } from "./freshness.js";
import { HostView } from "./host.js";
import { NameView } from "./name.js";
import { Notices } from "./notices.js";
import * as state from "./state.js";
import { settleAddress } from "./times.js";
import { Toolbar } from "./toolbar.js";

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(source: Source, span: import("./state.js").Span) => Promise<unknown>} show
 * @property {(source: Source) => Promise<unknown>} [showPresent] the part that is about now, whatever time is shown
 * @property {() => void} [close]
 */

const LEAST_PAUSE_MS = 5000;

const main = h("main", { tabindex: "-1" });
const freshness = new Freshness();
const notices = new Notices();
const toolbar = new Toolbar(() => draw(), freshness.element);
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const footer = h(
  "footer",
  {},
  `Times are in ${zone}. The CPU of a process, user or service is in percent of one core. That of a host, and its ` +
    "I/O wait and steal, are in percent of all of its cores. Over a range, CPU and I/O are averages, and memory is the highest reading.",
);
fill(document.body, toolbar.element, notices.element, main, footer);

/** @type {{place: string, view: View} | undefined} the view on the screen, and whom it is about */
let shown;
let source = new Source();
/** @type {{times: string, wasLive: boolean, span: import("./state.js").Span} | undefined} what `source` has answers for */
let asked;
let timer = 0;
let turn = 0;

/** The part of the URL that chooses the window. */
const times = () => ["range", "since", "until", "live"].map(state.get).join();

function currentView() {
  const [name, host] = [state.get("name"), state.get("host")];
  const place = JSON.stringify(name ? { name } : { host });
  if (shown?.place !== place) {
    const view = name ? new NameView(name) : host ? new HostView(host) : new FleetView();
    shown?.view.close?.();
    fill(main, view.element);
    if (shown) main.focus({ preventScroll: true });
    scrollTo(0, 0);
    shown = { place, view };
    asked = undefined;
  }
  return shown.view;
}

/** Sorting, searching or a click on a chart keep the window, and with it the answers. */
function keepsWindow() {
  const at = state.getNumber("at");
  if (asked?.times !== times() || source.failures.length > 0) return false;
  return at === null ? asked.wasLive || !state.isLive() : at >= asked.span.since && at <= asked.span.until;
}

/** @param {Source} from */
async function readClock(from) {
  const [row] = await from
    .ask("clock", { host: state.getAll("host").map(exactly), tag: chosenTag() })
    .catch(() => []);
  if (row) setClock(row);
}

/** @param {"refresh" | "return"} [cause] a return is by Back or Forward */
async function draw(cause) {
  const mine = ++turn;
  const started = performance.now();
  const isRefresh = cause === "refresh";
  const position = cause === "return" ? history.state?.scrollY : undefined;
  clearTimeout(timer);
  main.removeAttribute("data-settled");
  main.classList.toggle("refreshing", isRefresh);
  freshness.ask(state.isLive());
  const view = currentView();
  const old = source;
  const fresh = !asked || isRefresh || !keepsWindow() ? new Source() : null;
  if (fresh) await readClock(fresh);
  const problems = await settleAddress();
  if (mine !== turn) return;
  source = fresh ?? source;
  const span = asked && !fresh && keepsWindow() ? asked.span : state.currentWindow();
  asked = { times: times(), wasLive: state.isLive(), span };
  freshness.ask(state.isLive());
  toolbar.show(isRefresh);
  // Without the server, what is shown stays, dimmed, under the reason.
  if (!isRefresh || source.failures.length === 0) {
    const drawn = view.show(source, span);
    if (old !== source) old.close();
    await drawn;
    if (mine !== turn) return;
  }
  notices.show([...problems, ...source.failures], source.notes(), span);
  freshness.answered(source.failures.length > 0);
  if (position !== undefined) scrollTo(0, position);
  main.setAttribute("data-settled", "");
  source.sweep();
  // A large fleet is asked less often, and so is a long range, where a poll changes little.
  const pause = Math.max(LEAST_PAUSE_MS, (span.until - span.since) / 2, 10 * (performance.now() - started));
  timer = setTimeout(refresh, source.failures.length > 0 ? LEAST_PAUSE_MS : Math.min(pause, MOST_PAUSE_MS));
}

async function refresh() {
  if (document.hidden) return;
  const selection = getSelection();
  const isSelecting = selection?.isCollapsed === false && main.contains(selection.anchorNode);
  if (isSelecting) {
    // Drawing would drop the text that is being copied. Meanwhile the age runs on.
    clearTimeout(timer);
    timer = setTimeout(refresh, 1000);
  } else if (state.isLive() || source.failures.length > 0) {
    await draw("refresh");
  } else {
    // The past does not change, but the age of the latest poll and the alerts that fire do.
    const [mine, own] = [turn, new Source()];
    await Promise.all([readClock(own), shown?.view.showPresent?.(own)]);
    if (mine !== turn) return;
    freshness.answered(own.failures.length > 0);
    clearTimeout(timer);
    timer = setTimeout(refresh, own.failures.length > 0 ? LEAST_PAUSE_MS : MOST_PAUSE_MS);
  }
}

history.scrollRestoration = "manual";
addEventListener("popstate", (event) => draw(event.isTrusted ? "return" : undefined));
addEventListener("scrollend", () => main.hasAttribute("data-settled") && state.notePosition());
document.addEventListener("visibilitychange", refresh);
document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key !== "/" || !search || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  search.focus();
});
draw("return");
