// What only HCL declares, made by hand, so that the engine's side of it meets every fault.
import { childPrefix, formatAddress } from "../../src/model/address.ts";
import { blockAddressAt, blockStem } from "../../src/model/terraform-address.ts";
import { currentFrame, Frame } from "../../src/program/runtime/frame.ts";
import { supervise } from "../../src/program/runtime/supervise.ts";
import { TOP_LEVEL } from "../../src/program/sdk/placement.ts";
import { expressionOf, outputOf, placementOf, toExpression } from "../../src/providers/kit/index.ts";

const site = () => undefined;
const formula = (compute): any => ({ kind: "formula", address: "local:value", site, compute });

/** As an argument reads a local, which reads the value. */
function derived(output) {
  const local = formula((context) => context.read(expressionOf(output)));
  currentFrame()!.declarations.push(local);
  return formula(async (context) => {
    const { value, secretPaths, provenance } = await context.need(local);
    return { value, secretPaths, from: [provenance], after: [provenance] };
  });
}

export const throughFormulas = (output) => outputOf(derived(output));

/** `name` is that of its one instance, such as `keyed3.0`, which lies beside the scope and not under it. */
export function keyedScope(name, input, members, parent) {
  const outer = currentFrame()!;
  const around = placementOf(parent) ?? TOP_LEVEL;
  const address = blockAddressAt(around.prefix, `module.${name.replace(".0", "")}`);
  const prefix = childPrefix(formatAddress(around.prefix, "module", name));
  const scope: any = {
    ...{ kind: "scope", address, stem: blockStem(address), site, groups: around.groups, builtIn: true, aliases: [] },
    input: derived(input),
    expand(value) {
      const frame = new Frame(outer.run, "built-in", { ...around, prefix, groups: [...around.groups, scope] });
      const conclude = (result) => ({
        result: toExpression(result, "the result", site),
        declarations: frame.declarations,
      });
      return supervise(frame, site, () => members(value), conclude);
    },
  };
  outer.declarations.push(scope);
  return outputOf(scope);
}

/** Each of `moves` is an address, and those that its record may have had. */
export function moveRecords(moves) {
  const moveOf = (address, isStored) =>
    moves.find(([to, former]) => !isStored(to) && former.find(isStored) === address)?.[0];
  currentFrame()!.declarations.push({ kind: "records", moveOf, forgets: () => false });
}

export function replaceOnChangeOf(resource, trigger) {
  Object.assign(expressionOf(resource)!, {
    triggers: formula(async () => [{ resource: expressionOf(trigger), path: [] }]),
  });
}

export function setUp(resource) {
  Object.assign(expressionOf(resource)!, { setUp: async () => {} });
}
