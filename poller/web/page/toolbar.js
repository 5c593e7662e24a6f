// The bar above every view: where we are, and which time is shown.
import { now } from "./clock.js";
import { fill, h } from "./dom.js";
import { dateTime, stretch, visible } from "./format.js";
import * as state from "./state.js";
import { readTime } from "./times.js";

const RANGES = ["1h", "6h", "24h", "7d", "30d", "1y"];

/** @param {string | null} theme null follows the system */
function applyTheme(theme) {
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
}

/**
 * The theme is the reader's own, so it is not in the URL. A browser may refuse to store it.
 * @param {string} [theme] to store
 */
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("hostwalk-theme", theme);
    return localStorage.getItem("hostwalk-theme");
  } catch {
    return theme ?? null;
  }
}

/**
 * @param {number} before the window's start moves by this many of its lengths
 * @param {number} after and its end by this many
 */
function moveWindow(before, after) {
  const { since, until } = state.currentWindow();
  const length = until - since;
  state.zoom({ since: since + before * length, until: until + after * length });
}

/**
 * @param {string} label
 * @param {string} sign
 * @param {() => void} click
 */
const button = (label, sign, click) => h("button", { title: label, "aria-label": label, click }, sign);

export class Toolbar {
  #trail = h("nav", { class: "trail", "aria-label": "Place" });
  #ranges = h("nav", { class: "choices", "aria-label": "Range" });
  #live = h("span", { class: "live" });
  #window = h("span", { class: "window" });
  #moment = h("input", {
    id: "at",
    placeholder: "now, 03:00 or 2h",
    autocomplete: "off",
    input: () => this.#moment.setCustomValidity(""),
  });

  /**
   * @param {() => void} redraw
   * @param {HTMLElement} age of the figures
   */
  constructor(redraw, age) {
    applyTheme(storedTheme());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
      applyTheme(storedTheme());
      redraw();
    });
    const theme = button("Light or dark", "◐", () => {
      applyTheme(storedTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark"));
      redraw();
    });
    addEventListener("zoom-out", () => moveWindow(-1, 1));
    const moves = h(
      "span",
      { class: "choices" },
      button("Earlier", "‹", () => moveWindow(-0.5, -0.5)),
      button("Zoom out", "−", () => moveWindow(-1, 1)),
      button("Later", "›", () => moveWindow(0.5, 0.5)),
    );
    const form = h(
      "form",
      { submit: this.#choose.bind(this) },
      h("label", { for: "at" }, "At"),
      this.#moment,
    );
    const times = h("div", { class: "times" }, this.#window, form, this.#ranges, moves, this.#live);
    this.element = h("header", { class: "toolbar" }, this.#trail, age, times, theme);
  }

  /** @param {SubmitEvent} event */
  async #choose(event) {
    event.preventDefault();
    try {
      const at = /^\s*(now)?\s*$/i.test(this.#moment.value) ? null : await readTime(this.#moment.value);
      if (at !== null && at > now()) throw new Error("That time is in the future.");
      state.change({ at, page: null });
    } catch (error) {
      this.#moment.setCustomValidity(error instanceof Error ? error.message : String(error));
      this.#moment.reportValidity();
    }
  }

  /** @param {boolean} isRefresh which must not disturb typing */
  show(isRefresh) {
    const isLive = state.isLive();
    const [hosts, name, fixed] = [state.getAll("host"), state.get("name"), state.fixedWindow()];
    const host = hosts.length === 1 || !name ? hosts[0] : undefined;
    fill(
      this.#trail,
      state.link(
        state.address({}, true),
        "fleet",
        h("img", { src: "icon.svg", alt: "hostwalk" }),
        h("span", { "aria-hidden": "true" }, "hostwalk"),
      ),
      host && state.link(state.address({ host }, true), "host", visible(host)),
      name && h("span", {}, visible(name)),
    );
    document.title = [name, host, "hostwalk"].flatMap((part) => (part ? visible(part) : [])).join(" · ");
    const ranges = RANGES.map((range) => {
      const changes = { range, since: null, until: null };
      return state.choice(
        range,
        changes,
        !fixed && !state.get("since") && state.lengthOf(range) === state.rangeLength(),
        range,
      );
    });
    fill(this.#ranges, ...ranges);
    const resume = { live: null, since: null, until: null, at: null };
    fill(this.#live, state.choice("live", isLive ? state.pause() : resume, isLive, "Live"));
    this.#window.textContent = fixed ? stretch(state.currentWindow()) : "";
    const at = state.getNumber("at");
    if (!isRefresh) this.#moment.value = at === null ? "" : dateTime(at);
  }
}
