import { SettleError } from "../../model/diagnostic.ts";
import { MASK } from "../../model/secrets.ts";
import { didYouMean } from "../../model/suggest.ts";
import { readOutputs } from "../../stack/operations.ts";
import { namedValues } from "../render/summary.ts";
import { listed } from "../render/text.ts";
import { markerText, plainJson } from "../render/value.ts";
import type { Handler } from "../table.ts";

export const output: Handler = async (session, [name], flags) => {
  const { terminal } = session;
  const outputs = await readOutputs(session.target, { showSecrets: flags["show-secrets"] });
  const names = Object.keys(outputs);
  if (name === undefined) {
    if (flags.json) terminal.data(`${plainJson(outputs)}\n`);
    else if (names.length > 0) terminal.print(namedValues(outputs));
    else terminal.tell([[`Stack ${session.stack} has no outputs.`]]);
    return;
  }
  const value = Object.hasOwn(outputs, name) ? outputs[name] : undefined;
  if (value === undefined) {
    throw new SettleError({
      code: "unknown-output",
      summary: `Stack ${session.stack} has no output "${name}"`,
      detail: didYouMean(name, names) ?? (names.length > 0 ? `It has ${listed(names, 20)}.` : undefined),
      next: { text: "An output is a named export of the program, saved by:", commands: ["settle up"] },
    });
  }
  if (markerText(value) === MASK) terminal.tell([[`"${name}" is a secret. To print it, add --show-secrets.`]]);
  if (flags.json) terminal.data(`${plainJson(value)}\n`);
  else terminal.value(typeof value === "string" ? value : (markerText(value) ?? plainJson(value)));
};
