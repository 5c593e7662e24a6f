// Shows the view that the URL names, and keeps it fresh.
import { now, Source } from "./api.js";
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
/** @type {{times: string, span: import("./state.js").Span} | undefined} */
let asked;
let timer = 0;
let turn = 0;

/** A chosen moment holds the view still, too. */
const isLive = () => !state.fixedWindow() && state.getNumber("at") === null && state.get("live") !== "off";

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

/** @param {boolean} [isRefresh] */
async function draw(isRefresh = false) {
  const mine = ++turn;
  clearTimeout(timer);
  main.removeAttribute("data-settled");
  toolbar.show(isLive());
  const view = currentView();
  // Sorting, searching or a click on a chart keep the window, and with it the answers.
  const times = ["range", "since", "until", "live"].map(state.get).join();
  const at = state.getNumber("at");
  const old = source;
  if (
    isRefresh ||
    asked?.times !== times ||
    (at !== null && (at < asked.span.since || at > asked.span.until))
  ) {
    source = new Source();
    asked = { times, span: state.currentWindow(now()) };
  }
  main.classList.toggle("refreshing", isRefresh);
  const { span } = asked;
  const started = performance.now();
  const drawn = view.show(source, span);
  if (old !== source) old.close();
  await drawn;
  if (mine !== turn) return;
  main.setAttribute("data-settled", "");
  source.sweep();
  if (!isLive()) return;
  // The first answer tells the server's clock.
  const isOff = !isRefresh && Math.abs(now() - span.until) > 120 && old !== source;
  // A large fleet is asked less often, and so is a long range, where a poll changes little.
  const usual = Math.min((span.until - span.since) / 2, MOST_PAUSE_MS);
  const pause = Math.max(LEAST_PAUSE_MS, usual, 10 * (performance.now() - started));
  timer = setTimeout(() => document.hidden || draw(true), isOff ? 0 : pause);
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
