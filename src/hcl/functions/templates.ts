import { SettleError } from "../../model/diagnostic.ts";
import { didYouMean } from "../../model/suggest.ts";
import { evaluateOrFault } from "../evaluate/evaluate.ts";
import { Fault, fail } from "../fault.ts";
import { MAX_CALL_DEPTH } from "../limits.ts";
import type { Expr } from "../syntax/ast.ts";
import { parseTemplate } from "../syntax/parse.ts";
import { isName } from "../syntax/scanner.ts";
import type { Source } from "../syntax/source.ts";
import { usesOf } from "../syntax/walk.ts";
import { describe, isMappingVal, type Val } from "../values/value.ts";
import { ANY, type Definitions, type Host, STRING, text } from "./define.ts";
import { readText } from "./files.ts";

function parsed(source: Source): Expr {
  try {
    return parseTemplate(source);
  } catch (error) {
    if (!(error instanceof SettleError)) throw error;
    const { summary, position } = error.diagnostics[0] ?? {};
    return fail(`${source.file || "The template"}, line ${position?.line}: ${summary}`);
  }
}

function render(source: Source, variables: Val, host: Host): Val {
  if (!isMappingVal(variables)) return fail(`The variables must be a map, and are ${describe(variables)}`);
  const templateDepth = (host.templateDepth ?? 0) + 1;
  if (templateDepth > MAX_CALL_DEPTH) fail(`Templates render each other deeper than the limit of ${MAX_CALL_DEPTH}`);
  const given = variables.data;
  if (![...given.keys()].every(isName))
    fail("The name of a variable must start with a letter, and hold no space or dot");
  const template = parsed(source);
  try {
    const missing = usesOf(template).traversals.find(({ node }) => !given.has(node.root))?.node;
    if (missing) {
      throw new Fault(
        `The template is given no variable "${missing.root}"`,
        missing,
        didYouMean(missing.root, given.keys()),
      );
    }
    return evaluateOrFault(template, {
      host: { ...host, templateDepth },
      resolve: ({ root }) => ({ value: given.get(root) as Val, steps: 0 }),
    });
  } catch (error) {
    // A template that is a value may be secret, so its text is never shown.
    throw error instanceof Fault && source.file === "" ? new Fault(error.summary) : error;
  }
}

export const TEMPLATES: Definitions = {
  templatefile: {
    parameters: [STRING, ANY],
    returns: "dynamic",
    mayBeNull: true,
    run: ([path, variables], _, host) =>
      render({ file: text(path), text: readText(text(path), host) }, variables, host),
  },
  templatestring: {
    parameters: [STRING, ANY],
    returns: "dynamic",
    mayBeNull: true,
    run: ([template, variables], _, host) => render({ file: "", text: text(template) }, variables, host),
  },
};
