import type { Tree } from "../../../hcl/config/tree.ts";
import type { FormulaContext } from "../../../model/formula.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { formatSteps, MODULE, parseSteps, type Step } from "../../../model/terraform-address.ts";
import { isPlainObject, misuse, OptionReader, type Placement } from "../../kit/index.ts";
import type { ProviderSource } from "../install/source.ts";
import { traitsFor } from "../rules/defined.ts";
import type { ModuleInstance } from "./instance.ts";
import { sourceNamed } from "./plugins.ts";
import { follow } from "./records.ts";
import type { Options } from "./root.ts";

const OF_MODULE = ["protect", "retainOnDelete"];
export const OF_RESOURCE: readonly string[] = [
  ...OF_MODULE,
  "createBeforeDelete",
  "ignoreChanges",
  "replaceOnChanges",
  "replaceWith",
  "timeouts",
  "import",
  "rule",
];

interface Entry {
  readonly steps: readonly Step[];
  readonly options: Partial<Options>;
}

/** The `resources` option of a module: options for what lies in it, by Terraform's addresses. */
export class InnerOptions {
  /** The most particular last. */
  readonly #entries: Entry[];

  constructor(
    tree: Tree,
    private readonly placement: Placement,
    private readonly outer: OptionReader,
  ) {
    const given = outer.raw("resources") ?? {};
    if (!isPlainObject(given))
      throw outer.invalid("resources", 'an object such as { "aws_vpc.this": { protect: true } }', given);
    const weight = ({ steps }: Entry): number =>
      steps.reduce((sum, { key }) => sum + (key === undefined ? 100 : 101), 0);
    this.#entries = Object.entries(given)
      .map(([address, options]) => this.#read(tree, address, options))
      .sort((a, b) => weight(a) - weight(b));
  }

  readonly adjust = (own: Options, steps: readonly Step[]): Options => {
    const { protect, retainOnDelete } = this.placement;
    const fits = ({ type, name, key }: Step, index: number): boolean =>
      type === steps[index]?.type && name === steps[index].name && (key === undefined || key === steps[index].key);
    const given = this.#entries.filter((entry) => entry.steps.every(fits)).map(({ options }) => options);
    const inherited = {
      protect: own.protect || protect === true,
      retainOnDelete: own.retainOnDelete || retainOnDelete === true,
    };
    return Object.assign({}, own, inherited, ...given, {
      ignoreChanges: [own, ...given].flatMap(({ ignoreChanges = [] }) => ignoreChanges),
    });
  };

  /** A mistyped key would otherwise leave a resource without its guard, in silence. */
  async warnOfUnused(instance: ModuleInstance, context: FormulaContext): Promise<void> {
    for (const { steps } of this.#entries) {
      if (await mayExist(instance, steps, context)) continue;
      const summary = `${this.outer.subject} has options for ${formatSteps(steps)}, and makes no such instance`;
      context.warn({ code: "unused-options", summary, position: this.outer.site() });
    }
  }

  #read(root: Tree, address: string, given: unknown): Entry {
    const { subject, site } = this.outer;
    const steps = parseSteps(address) ?? [];
    const { blocks, tree } = follow(root, steps);
    const last = steps.at(-1);
    if (!last || blocks.length < steps.length || last.type.startsWith("data.")) {
      const { resources, calls } = tree.module;
      const names = [...[...resources.values()].filter(({ mode }) => mode === "managed"), ...calls.values()].map(
        ({ id }) => id,
      );
      const lacking = steps[blocks.length];
      const detail =
        didYouMean(lacking ? `${lacking.type}.${lacking.name}` : address, names) ??
        "Name it as Terraform does: aws_subnet.private[0].";
      throw misuse(site, { code: "invalid-option", summary: `${subject} has no resource ${address}`, detail });
    }
    const reader = new OptionReader(
      given,
      last.type === MODULE ? OF_MODULE : OF_RESOURCE,
      `${address} in ${subject}`,
      site,
    );
    const provider = tree.module.resources.get(`${last.type}.${last.name}`)?.provider;
    return { steps, options: readOptions(reader, provider && sourceNamed(tree.module, provider.name), last.type) };
  }
}

/** Leaves out the options that are not given, so that the result can be laid over others. */
export function readOptions(reader: OptionReader, source: ProviderSource | undefined, type: string): Partial<Options> {
  const rule = reader.raw("rule");
  const options = {
    protect: reader.flag("protect"),
    retainOnDelete: reader.flag("retainOnDelete"),
    createBeforeDelete: reader.flag("createBeforeDelete"),
    ignoreChanges: reader.paths("ignoreChanges"),
    replaceOnChanges: reader.raw("replaceOnChanges") && reader.paths("replaceOnChanges"),
    replaceWith: reader.resources("replaceWith"),
    timeouts: reader.raw("timeouts") && reader.timeouts(),
    importId: reader.text("import"),
    rule,
    traits: rule && source && traitsFor(source, type, rule),
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

async function mayExist(
  instance: ModuleInstance,
  [step, ...rest]: readonly Step[],
  context: FormulaContext,
): Promise<boolean> {
  if (!step) return true;
  const { calls, resources } = instance.tree.module;
  const fits = (key: Step["key"]): boolean => step.key === undefined || step.key === key;
  const [call, block] = [step.type === MODULE && calls.get(step.name), resources.get(`${step.type}.${step.name}`)];
  if (block) {
    const { members, deferred } = await instance.block(block).open(context);
    return deferred !== undefined || members.some(({ key }) => fits(key));
  }
  const { members = [], deferred } = call ? await instance.call(call).open(context) : {};
  for (const member of members)
    if (fits(member.placing.steps.at(-1)?.key) && (await mayExist(member, rest, context))) return true;
  return deferred !== undefined;
}
