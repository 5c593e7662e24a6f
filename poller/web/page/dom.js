// Elements are built here and nowhere from markup, so that text from hosts stays text.

/** @typedef {Node | string | null | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | undefined | ((event: any) => void)>} attributes a function is a listener
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, ...children);
  return element;
}

/**
 * Replaces the children. The keyboard's focus moves to the new element with the same `data-key`.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const focused = document.activeElement;
  const key = focused && parent.contains(focused) && focused.getAttribute("data-key");
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  const heir = key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/** @param {string | undefined} colour */
export function swatch(colour) {
  const element = h("span", { class: "swatch" });
  if (colour) element.style.background = colour;
  return element;
}

/**
 * @param {number} share from 0 to 1
 * @param {string} [colour]
 */
export function bar(share, colour) {
  const part = h("span");
  part.style.width = `${100 * Math.max(0, Math.min(share, 1))}%`;
  if (colour) part.style.background = colour;
  return h("span", { class: "bar" }, part);
}
