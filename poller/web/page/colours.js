// A name's colour follows from the name, so it is the same on every host and for every colleague.

// prettier-ignore
const PALETTE = [
  "#4c8df6", "#f2a33c", "#43b581", "#e5566d", "#9b7bf0", "#2fbfd1", "#d9c53f", "#e880c4", "#5a5fd6",
  "#d9733a", "#8fcf5f", "#b455b0", "#2a9d9a",
];
/** Towards black, or towards white. */
const TONES = [0, -0.38, 0.5, -0.6, 0.75];

export const REST = "(rest)";
export const OTHER = "(other)";
export const GREY = "#98a2b3";

/** @param {string} name hashed by FNV-1a */
function colourOf(name) {
  if (name === OTHER) return "#667085";
  let hash = 0x811c9dc5;
  for (const each of name) hash = Math.imul(hash ^ (each.codePointAt(0) ?? 0), 0x01000193);
  return PALETTE[(hash >>> 0) % PALETTE.length];
}

/**
 * @param {string} colour
 * @param {number} tone
 */
const toned = (colour, tone) =>
  colour.replace(/\w\w/g, (digits) => {
    const level = parseInt(digits, 16);
    const moved = Math.round(level + tone * (tone < 0 ? level : 255 - level));
    return moved.toString(16).padStart(2, "0");
  });

/**
 * Where names of one chart have the same colour, the later ones get darker or lighter tones of it.
 * @param {string[]} names
 * @returns {Map<string, string>}
 */
export function coloursOf(names) {
  const colours = names.map(colourOf);
  const tinted = colours.map((colour, i) => {
    const earlier = colours.slice(0, i).filter((each) => each === colour).length;
    return toned(colour, TONES[earlier % TONES.length]);
  });
  return new Map(names.map((name, i) => [name, tinted[i]])).set(OTHER, colourOf(OTHER));
}

/** @param {string} name a custom property of the style sheet */
export const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
