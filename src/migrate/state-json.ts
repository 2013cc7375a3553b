import { parseExactJson } from "../cty/exact-json.ts";
import { type Attributes, isAttributes, type Value } from "../model/value.ts";

export const MAX_STATE_BYTES: number = 256 * 2 ** 20;
const MAX_DEPTH = 100;

/** Another tool's state. No error quotes it, since it holds secrets. */
export function parseStateJson(json: string, broken: (why: string, line?: number) => Error): Attributes {
  let depth = 0;
  for (let at = 0, quoted = false; at < json.length; at++) {
    const character = json[at];
    if (character === '"') quoted = !quoted;
    else if (quoted) at += Number(character === "\\");
    else if (character === "}" || character === "]") depth--;
    else if ((character === "{" || character === "[") && ++depth > MAX_DEPTH) {
      throw broken(`It nests deeper than the limit of ${MAX_DEPTH} levels.`);
    }
  }
  let state: Value;
  try {
    state = parseExactJson(json);
  } catch (error) {
    const offset = /at position (\d+)/.exec(String(error))?.[1];
    const line = offset === undefined ? undefined : json.slice(0, Number(offset)).split("\n").length;
    throw broken(depth > 0 ? "It is not valid JSON, and seems to be cut short." : "It is not valid JSON.", line);
  }
  if (isAttributes(state)) return state;
  throw broken("It is not a JSON object.");
}
