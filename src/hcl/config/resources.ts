import { SettleError } from "../../model/diagnostic.ts";
import type { Path } from "../../model/path.ts";
import { invalid } from "../fault.ts";
import type { Block, Body, Expr } from "../syntax/ast.ts";
import {
  type BodySchema,
  type Content,
  contentOf,
  EMPTY_BODY,
  expressionOf,
  labelCountIn,
  strictContent,
} from "../syntax/body.ts";
import { usesOf } from "../syntax/walk.ts";
import type { ModuleCall, ProviderBlock, Provisioner, ResourceBlock } from "./module.ts";
import {
  blocksIn,
  codeOf,
  conditionsIn,
  dependsOnIn,
  expressionIn,
  flagIn,
  labelOf,
  listIn,
  providerReference,
  rangeOf,
  repetitionOf,
  textIn,
  unsupported,
} from "./settings.ts";

const ESCAPE = "_";
const REPEATED = ["count", "for_each", "depends_on"];
const LOOKUP = { optional: [...REPEATED, "provider"], blocks: { lifecycle: 0, [ESCAPE]: 0 } };
const MANAGED = { ...LOOKUP, blocks: { ...LOOKUP.blocks, provisioner: 1, connection: 0 } };
const CALL = { optional: [...REPEATED, "source", "version", "providers"], blocks: { lifecycle: 0, [ESCAPE]: 0 } };
const PROVIDER = { optional: ["alias", "version", "for_each"], blocks: { [ESCAPE]: 0 } };
const CONDITIONS = { optional: ["enabled"], blocks: { precondition: 0, postcondition: 0 } };
const LIFECYCLE = {
  optional: [
    "enabled",
    "create_before_destroy",
    "prevent_destroy",
    "destroy",
    "ignore_changes",
    "replace_triggered_by",
  ],
  blocks: { ...CONDITIONS.blocks, action_trigger: 0 },
};
const LOCAL_EXEC = {
  required: ["command"],
  optional: ["interpreter", "working_dir", "environment", "quiet", "when", "on_failure"],
  blocks: { connection: 0 },
};
const SEEN_AT_DESTROY =
  /^(?:count\.index|each\.key|path\.(?:module|root|cwd)|(?:terraform|tofu)\.(?:workspace|applying))$/;

/** Parts meta-arguments such as `count` from the rest. A `_` block holds ordinary arguments that have such a name. */
function split(body: Body, schema: BodySchema): { own: Content; rest: Body } {
  const isOwn = (name: string): boolean =>
    Boolean(schema.optional?.includes(name)) || labelCountIn(schema)(name) !== undefined;
  const part = (whole: Body, own: boolean): Body => ({
    attributes: whole.attributes.filter(({ name }) => isOwn(name) === own),
    blocks: whole.blocks.filter(({ type }) => (labelCountIn(schema)(type) !== undefined) === own),
    base: whole.base && part(whole.base, own),
  });
  const own = strictContent(part(body, true), schema, undefined, "this block");
  const escaped = blocksIn(own, ESCAPE)[0]?.body;
  return { own, rest: escaped ? { ...escaped, base: part(body, false) } : part(body, false) };
}

/** An override's `lifecycle` is laid over the original's, where any other block would take its place. */
function lifecycleOf(body: Body): Body {
  const content = contentOf({ ...body, base: undefined }, (type) => (type === "lifecycle" ? 0 : undefined));
  const [first, second] = blocksIn(content, "lifecycle");
  if (second) throw invalid(second, "A block has only one lifecycle");
  return { ...(first?.body ?? EMPTY_BODY), base: body.base && lifecycleOf(body.base) };
}

export function resourceOf(block: Block, check?: string): ResourceBlock {
  const mode = block.type === "resource" ? "managed" : (block.type as "data" | "ephemeral");
  const [type, name] = [labelOf(block), labelOf(block, 1)];
  const { own, rest } = split(block.body, mode === "managed" ? MANAGED : LOOKUP);
  const settings = mode === "managed" ? LIFECYCLE : CONDITIONS;
  const lifecycle = strictContent(lifecycleOf(block.body), settings, block, `the lifecycle of a ${block.type} block`);
  const refusals = blocksIn(lifecycle, "action_trigger").map((action) => ({
    feature: "action_trigger",
    error: unsupported(action, "actions"),
  }));
  const orRefused = <T>(feature: string, read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof SettleError)) throw error;
      refusals.push({ feature, error });
      return undefined;
    }
  };
  const provider = own.attributes.get("provider");
  return {
    id: `${mode === "managed" ? "" : `${mode}.`}${type}.${name}`,
    mode,
    type,
    name,
    check,
    body: rest,
    provider: provider ? providerReference(codeOf(provider)) : { ...rangeOf(block), name: type.replace(/_.*/, "") },
    repetition: repetitionOf(own, lifecycle),
    dependsOn: dependsOnIn(own),
    preconditions: conditionsIn(lifecycle, "precondition"),
    postconditions: conditionsIn(lifecycle, "postcondition"),
    createBeforeDestroy: flagIn(lifecycle, "create_before_destroy") ?? false,
    // Later releases of OpenTofu allow an expression. Protecting too much is the mistake that can be undone.
    preventDestroy:
      orRefused("the condition in prevent_destroy", () => flagIn(lifecycle, "prevent_destroy") ?? false) ?? true,
    retain: flagIn(lifecycle, "destroy") === false,
    ignoreChanges: ignoredPaths(lifecycle),
    triggers: listIn(lifecycle, "replace_triggered_by"),
    provisioners: blocksIn(own, "provisioner").flatMap(
      (each) => orRefused("provisioner", () => provisionerOf(each)) ?? [],
    ),
    refusals,
    ...rangeOf(block),
  };
}

function ignoredPaths(lifecycle: Content): Path[] {
  const written = lifecycle.attributes.get("ignore_changes");
  const whole = written && expressionOf(written, "code");
  if (whole?.kind === "traversal" && whole.root === "all") return [["*"]];
  return listIn(lifecycle, "ignore_changes").map((item) => {
    if (item.kind === "traversal") return [item.root, ...item.steps.map(({ key }) => key.data as string | number)];
    throw invalid(item, 'ignore_changes takes all, or a list of attributes such as tags["Name"]');
  });
}

export function provisionerOf(block: Block): Provisioner {
  const [kind] = block.labels;
  if (kind !== "local-exec") {
    throw unsupported(block, `the ${kind} provisioner`, "Use user data, or local-exec with ssh or scp.");
  }
  const content = strictContent(block.body, LOCAL_EXEC, block, "a local-exec provisioner");
  const keyword = (name: string, ...allowed: string[]): string | undefined => {
    const attribute = content.attributes.get(name);
    const expr = attribute && codeOf(attribute);
    if (!expr || (expr.kind === "traversal" && allowed.includes(expr.root))) return expr?.root;
    throw invalid(expr, `${name} is ${allowed.join(" or ")}`);
  };
  const when = keyword("when", "create", "destroy") === "destroy" ? "destroy" : "create";
  const given = [...content.attributes].filter(([name]) => name !== "when" && name !== "on_failure");
  const args = new Map(given.map(([name, attribute]) => [name, expressionOf(attribute)]));
  for (const { node } of when === "destroy" ? [...args.values()].flatMap((expr) => usesOf(expr).traversals) : []) {
    const allowed = node.root === "self" || SEEN_AT_DESTROY.test(`${node.root}.${node.steps[0]?.key.data}`);
    if (!allowed) throw invalid(node, "A destroy-time provisioner may refer only to self, count.index and each.key");
  }
  const continueOnFailure = keyword("on_failure", "continue", "fail") === "continue";
  return { ...rangeOf(block), when, continueOnFailure, arguments: args };
}

export function callOf(block: Block): ModuleCall {
  const name = labelOf(block);
  const { own, rest } = split(block.body, CALL);
  const lifecycle = strictContent(lifecycleOf(block.body), { optional: ["enabled"] }, block, "a module's lifecycle");
  const sourceAddress = expressionIn(own, "source");
  if (!sourceAddress) throw invalid(block, 'The argument "source" is required in a module block');
  const { attributes, blocks } = contentOf(rest, () => undefined);
  for (const inner of blocks)
    throw invalid(inner, `A module takes no block "${inner.type}"`, `Write ${inner.type} = …`);
  const written = own.attributes.get("providers");
  const providers = written && expressionOf(written, "code");
  if (providers && providers.kind !== "object") throw invalid(providers, "providers is a map, like { aws = aws.west }");
  return {
    id: `module.${name}`,
    name,
    sourceAddress,
    version: expressionIn(own, "version"),
    repetition: repetitionOf(own, lifecycle),
    dependsOn: dependsOnIn(own),
    arguments: new Map(Array.from(attributes, ([key, given]) => [key, { ...given, expr: expressionOf(given) }])),
    providers: (providers?.entries ?? []).map(({ key, value }) => ({
      inner: providerReference(key),
      outer: providerReference(value),
    })),
    ...rangeOf(block),
  };
}

export function providerOf(block: Block): ProviderBlock {
  const { own, rest } = split(block.body, PROVIDER);
  const [alias, forEach]: [string?, Expr?] = [textIn(own, "alias"), expressionIn(own, "for_each")];
  if (forEach && alias === undefined) throw invalid(forEach, "A provider with for_each needs an alias");
  return { ...rangeOf(block), name: labelOf(block), alias, forEach, version: textIn(own, "version"), body: rest };
}
