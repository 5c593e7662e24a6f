// A card of a view, with its waiting, empty and error states.
import { fill, h } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

export class Panel {
  #title = h("h2");
  #about = h("span", { class: "about" });
  #tools = h("span", { class: "tools" });
  #message = h("p", { class: "message", role: "status" }, "Loading …");
  #turn = 0;

  /**
   * @param {string} id
   * @param {string} title
   * @param {Child[]} content
   */
  constructor(id, title, ...content) {
    this.body = h("div", { class: "body" }, ...content);
    const header = h("header", {}, this.#title, this.#about, this.#tools);
    this.element = h(
      "section",
      { id, class: "panel", "aria-label": title, tabindex: "-1" },
      header,
      this.#message,
      this.body,
    );
    this.#title.textContent = title;
  }

  /** @param {string} title */
  rename(title) {
    this.#title.textContent = title;
  }

  /**
   * @param {string} about
   * @param {Child[]} tools
   */
  describe(about, ...tools) {
    this.#about.textContent = about;
    fill(this.#tools, ...tools);
  }

  /**
   * What was there stays until the data has come, and an answer that a newer one overtook is dropped.
   * @template Data
   * @param {Promise<Data>} coming
   * @param {(data: Data) => string | void} draw returns why there is nothing to show, if so
   */
  async show(coming, draw) {
    const turn = ++this.#turn;
    this.element.setAttribute("aria-busy", "true");
    let message;
    let failed = false;
    try {
      const data = await coming;
      if (turn !== this.#turn) return;
      this.body.hidden = false;
      message = draw(data);
    } catch (error) {
      // A question that the page itself has dropped is soon followed by another.
      if (turn !== this.#turn || (error instanceof DOMException && error.name === "AbortError")) return;
      this.#about.textContent = "";
      message = error instanceof Error ? error.message : String(error);
      failed = true;
      this.element.hidden = false;
    }
    this.#message.textContent = message ?? "";
    this.#message.classList.toggle("failed", failed);
    // What is hidden loses the keyboard's focus, so the panel keeps it until there is a chart again.
    const plot = this.body.querySelector(".plot");
    if (message && this.body.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    this.body.hidden = Boolean(message);
    if (!message && plot instanceof HTMLElement && document.activeElement === this.element)
      plot.focus({ preventScroll: true });
    this.element.removeAttribute("aria-busy");
  }
}

/** @param {string | null} status */
export const badge = (status) =>
  h("span", { class: "badge", "data-kind": status ?? "unknown" }, status ?? "unknown");
