// Shows the view that the URL names, and keeps it fresh.
import { Source } from "./api.js";
import { setClock } from "./clock.js";
import { fill, h } from "./dom.js";
import { FleetView } from "./fleet.js";
import { HostView } from "./host.js";
import { NameView } from "./name.js";
import * as state from "./state.js";
import { Toolbar } from "./toolbar.js";

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(source: Source, span: import("./state.js").Span) => Promise<unknown>} show
 * @property {() => void} [close]
 */

const LEAST_PAUSE_MS = 5000;
const MOST_PAUSE_MS = 60000;

const main = h("main", { tabindex: "-1" });
const toolbar = new Toolbar(() => draw());
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const footer = h("footer", {}, `Times are in ${zone}. 100% of CPU is one core, except in the list of hosts.`);
fill(document.body, toolbar.element, main, footer);

/** @type {{place: string, view: View} | undefined} */
let shown;
let source = new Source();
/** @type {{times: string, wasLive: boolean, span: import("./state.js").Span} | undefined} */
let asked;
let timer = 0;
let turn = 0;

/** A chosen moment holds the view still, too. */
const isLive = () => !state.fixedWindow() && state.getNumber("at") === null && state.get("live") !== "off";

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
  if (asked?.times !== times()) return false;
  return at === null ? asked.wasLive || !isLive() : at >= asked.span.since && at <= asked.span.until;
}

/** @param {boolean} [isRefresh] */
async function draw(isRefresh = false) {
  const mine = ++turn;
  const started = performance.now();
  clearTimeout(timer);
  main.removeAttribute("data-settled");
  main.classList.toggle("refreshing", isRefresh);
  const view = currentView();
  const old = source;
  if (!asked || isRefresh || !keepsWindow()) {
    const fresh = new Source();
    await setClock(fresh);
    if (mine !== turn) return;
    source = fresh;
    asked = { times: times(), wasLive: true, span: state.currentWindow() };
  }
  asked.wasLive = isLive();
  toolbar.show(isLive(), isRefresh);
  const { span } = asked;
  const drawn = view.show(source, span);
  if (old !== source) old.close();
  await drawn;
  if (mine !== turn) return;
  main.setAttribute("data-settled", "");
  source.sweep();
  if (!isLive()) return;
  // A large fleet is asked less often, and so is a long range, where a poll changes little.
  const usual = Math.min((span.until - span.since) / 2, MOST_PAUSE_MS);
  const pause = Math.max(LEAST_PAUSE_MS, usual, 10 * (performance.now() - started));
  timer = setTimeout(() => document.hidden || draw(true), pause);
}

addEventListener("popstate", () => draw());
document.addEventListener("visibilitychange", () => !document.hidden && isLive() && draw(true));
document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key !== "/" || !search || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  search.focus();
});
draw();
