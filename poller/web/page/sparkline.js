// A host's range in the width of a table cell. A table has a hundred, so they are plain SVG.

const SVG = "http://www.w3.org/2000/svg";
const [WIDTH, HEIGHT] = [1000, 100];

/** @typedef {import("./series.js").Cell} Cell */

/**
 * @param {import("./state.js").Span} span
 * @param {number} ceiling the value at the top
 * @param {Record<string, Cell[]>} layers by class, from back to front
 * @param {number | null} at
 */
export function sparkline(span, ceiling, layers, at) {
  /** @param {number} time */
  const x = (time) => ((Math.max(time - span.since, 0) / (span.until - span.since)) * WIDTH).toFixed(1);
  /** @param {Cell} cell even an idle host has a line, unlike a gap */
  const block = ({ since, until, value }) =>
    `M${x(since)} ${HEIGHT}v-${Math.max(Math.min(value / ceiling, 1) * HEIGHT, 4).toFixed(1)}H${x(until)}V${HEIGHT}z`;

  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
  svg.setAttribute("preserveAspectRatio", "none");
  svg.setAttribute("aria-hidden", "true");
  const paths = Object.entries(layers).map(([name, cells]) => [name, cells.map(block).join("")]);
  if (at !== null) paths.push(["moment", `M${x(at)} 0V${HEIGHT}`]);
  for (const [name, outline] of paths) {
    const path = svg.appendChild(document.createElementNS(SVG, "path"));
    path.setAttribute("class", name);
    path.setAttribute("d", outline);
  }
  return svg;
}
