import type { Import, ResourceBlock } from "../../../hcl/config/module.ts";
import type { Tree } from "../../../hcl/config/tree.ts";
import { pairsOf } from "../../../hcl/evaluate/loops.ts";
import { fail, invalid } from "../../../hcl/fault.ts";
import { convert } from "../../../hcl/values/convert.ts";
import { EPHEMERAL, has, SENSITIVE } from "../../../hcl/values/marks.ts";
import { isMappingVal, isSequenceVal, isWhollyKnown, marked, type Val } from "../../../hcl/values/value.ts";
import type { Formula, FormulaContext } from "../../../model/formula.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { blockAddressAt, formatSteps, type InstanceKey, MODULE, type Step } from "../../../model/terraform-address.ts";
import { UNKNOWN, type Value } from "../../../model/value.ts";
import type { ModuleInstance } from "./instance.ts";
import { plain } from "./lower.ts";
import { cached, formula } from "./node.ts";
import { follow } from "./records.ts";
import { Viewpoint } from "./viewpoint.ts";

/** By the address of a block's instance in one instance of its module. Undefined while an address is unknown. */
type Ids = Map<string, Map<InstanceKey, { readonly id: Value; readonly block: Import }>> | undefined;

/** The `import` blocks of a root module. An id may come from a data source, so their targets lie in keyed scopes. */
export class Imports {
  readonly #byBlock = new Map<string, Import[]>();
  readonly #ids = new Map<string, Formula<Ids>>();

  constructor(tree: Tree) {
    for (const block of tree.module.imports) {
      const { blocks, tree: holder } = follow(tree, block.to);
      const name = formatSteps(block.to.map(({ type, name }) => ({ type, name })));
      if (blocks.length < block.to.length) {
        const near = didYouMean(name.split(".").slice(-2).join("."), holder.module.resources.keys());
        throw invalid(block, `${name} is to be imported, and is not declared`, near ?? "Add a resource block for it.");
      }
      cached(this.#byBlock, name, () => []).push(block);
    }
  }

  /** Undefined where no import names the block. */
  into(owner: ModuleInstance, { id, type, name }: ResourceBlock) {
    const { steps } = owner.placing;
    const path = [...steps.map((step) => `${MODULE}.${step.name}`), id].join(".");
    const blocks = this.#byBlock.get(path);
    if (!blocks) return undefined;
    let top = owner;
    while (top.placing.parent) top = top.placing.parent.module;
    const ids = cached(this.#ids, path, () =>
      formula(blockAddressAt("", path), blocks[0] as Import, (context) => idsIn(blocks, top, context)),
    );
    return {
      async idOf(key: InstanceKey, context: FormulaContext): Promise<Value | undefined> {
        const all = await context.need(ids);
        return all ? all.get(formatSteps(steps))?.get(key)?.id : UNKNOWN;
      },
      async check(keys: readonly InstanceKey[], context: FormulaContext): Promise<void> {
        const declared = new Set(keys);
        for (const [key, { block }] of (await context.need(ids))?.get(formatSteps(steps)) ?? []) {
          if (!declared.has(key))
            throw invalid(
              block,
              `${formatSteps([...steps, { type, name, key }])} is to be imported, and is not declared`,
            );
        }
      },
    };
  }
}

async function idsIn(blocks: readonly Import[], top: ModuleInstance, context: FormulaContext): Promise<Ids> {
  const ids: Ids = new Map();
  for (const block of blocks) {
    const views = await viewsOf(block, top, context);
    if (!views) return undefined;
    for (const view of views) {
      const steps: Step[] = [];
      for (const { key, ...step } of block.to) {
        const value = key && (await view.evaluate(key, context, shown)).value;
        if (value?.kind === "unknown") return undefined;
        steps.push({ ...step, key: value?.data as InstanceKey });
      }
      const { value } = await view.evaluate(block.id, context, (given) => convert(shown(given), "string"));
      const own = cached(ids, formatSteps(steps.slice(0, -1)), () => new Map());
      if (own.has(steps.at(-1)?.key)) throw invalid(block, `${formatSteps(steps)} is imported twice`);
      own.set(steps.at(-1)?.key, { id: plain(value), block });
    }
  }
  return ids;
}

function shown(value: Val): Val {
  if (value.kind === "null" || value.data === "") fail("An import's id and keys cannot be null or empty");
  return has(value.marks, SENSITIVE | EPHEMERAL)
    ? fail("An import's id and keys are shown, so they cannot be sensitive")
    : value;
}

/** Here `for_each` also takes a list. */
async function viewsOf(
  { forEach }: Import,
  top: ModuleInstance,
  context: FormulaContext,
): Promise<Viewpoint[] | undefined> {
  if (!forEach) return [top.view];
  const { value } = await top.view.evaluate(forEach, context);
  if (value.kind === "unknown" || (value.kind === "set" && !isWhollyKnown(value))) return undefined;
  if (!isSequenceVal(value) && !isMappingVal(value)) throw invalid(forEach, "for_each takes a collection");
  const block = { repetition: { kind: "for_each", expr: forEach } } as const;
  return pairsOf(value).map(
    ([key, item]) =>
      new Viewpoint(top, { block, key: key.data as InstanceKey, each: async () => marked(item, value.marks) }),
  );
}
