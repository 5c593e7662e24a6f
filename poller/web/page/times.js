// Times as people write them, in the field At and in the URL. They are those of the commands.
import { Refusal, Source } from "./api.js";
import { browserOffset, now } from "./clock.js";
import { parseTime, seconds } from "./format.js";
import { address, get, getNumber, lengthOf, pause } from "./state.js";

/** A time ago, a Unix time, or one with its offset: the same in every zone. */
const HAS_NO_LOCAL_PART =
  /^[-@]?\d[\d.smhdwy]*$|^now$|ago$|:\d\d[\d.]*\s*(z|utc|gmt|[+-]\d\d:?\d*)(\s\d{4})?$/i;

/**
 * Reads a time in the browser's zone. Throws an Error that says what is wrong with it.
 * @param {string} written
 */
export async function readTime(written) {
  const text = written.trim();
  const usual = parseTime(text, now());
  if (usual !== null) return usual;
  const [row] = await new Source().ask("clock", { at: text }).catch((error) => {
    throw error instanceof Refusal ? new Error(error.message.replace(/^--at: /, "")) : error;
  });
  const time = seconds(row.at ?? row.now);
  // The server has read it in its own zone.
  return HAS_NO_LOCAL_PART.test(text) ? time : time + row.utc_offset - browserOffset(time);
}

/** Rewrites the URL's times as Unix seconds, so that the link keeps its meaning. Returns what it cannot read. */
export async function settleAddress() {
  const problems = [];
  for (const key of ["at", "since", "until"]) {
    if (!get(key) || getNumber(key) !== null) continue;
    try {
      history.replaceState(history.state, "", address({ [key]: await readTime(get(key)) }));
    } catch (error) {
      problems.push(`The link's "${key}" is left out: ${error instanceof Error ? error.message : error}`);
    }
  }
  if (get("range") && lengthOf(get("range")) === null)
    problems.push(
      `The link's "range" is left out: '${get("range")}' is not a duration such as 90m, 6h or 2w.`,
    );
  const [since, until] = [getNumber("since"), getNumber("until")];
  if (since !== null && until !== null && since >= until)
    problems.push("The link's window ends before it begins.");
  if (get("live") === "off") history.replaceState(history.state, "", address(pause()));
  return problems;
}
