import type { ResourceBlock } from "../../hcl/config/module.ts";
import {
  DYNAMIC,
  isMappingVal,
  mapMembers,
  membersOf,
  number,
  object,
  string,
  type Val,
} from "../../hcl/values/value.ts";
import type { Path } from "../../model/path.ts";
import { formatSteps, type InstanceKey, type Step } from "../../model/terraform-address.ts";
import { type Attributes, isAttributes, isList } from "../../model/value.ts";
import { argumentsOf } from "../../providers/terraform/module/arguments.ts";
import { lift } from "../../providers/terraform/module/lift.ts";
import { cached } from "../../providers/terraform/module/node.ts";
import { sourceNamed } from "../../providers/terraform/module/plugins.ts";
import { KIND_OF_MODE, type Schemas } from "../../providers/terraform/schema/types.ts";
import { parseJson } from "../../support/parse-json.ts";
import { moduleSteps } from "./address.ts";
import type { Carried } from "./carry.ts";
import type { Configuration } from "./configuration.ts";
import { MIN_EMBEDDED, type Part, type Reference, type Sources, splitsWord } from "./references.ts";
import { orUnknown, Replay } from "./replay.ts";

/*
 * Finds the references in a configuration by running it. Each text attribute of each object is replaced by a token, so
 * an argument comes out as a template: "arn:…/‹7›/*". Where that, filled in, is what the state holds, the references
 * are certain, through any locals, modules and loops.
 */

const TOKEN = /\uE000(\d+)\uE001/;
/** A number cannot hold a text token, so a random number's token is its index added to this. */
const NUMBER_TOKENS = 7_391_046_200_000_000;
const NUMBER_TOKEN = /73910462(\d{8})/g;
/** Stands for a variable that only a command line gave. */
const SOME_TEXT = "\uE002";

interface Token extends Reference<Carried> {
  readonly text: string;
}

export class Tracer {
  readonly #tokens: Token[] = [];
  readonly #root: Replay | undefined;
  /** By the address of a block in one instance of its module. */
  readonly #instances = new Map<string, Map<InstanceKey, Carried | Attributes>>();

  /** `schemas` are by source. */
  constructor(
    configuration: Configuration,
    carried: readonly Carried[],
    dataSources: readonly Attributes[],
    private readonly schemas: ReadonlyMap<string, Schemas>,
  ) {
    const note = (module: unknown, type: string, name: unknown, key: unknown, found: Carried | Attributes): void => {
      const block = formatSteps([...moduleSteps(String(module ?? "")), { type, name: String(name) }]);
      cached(this.#instances, block, () => new Map()).set(key ?? undefined, found);
    };
    for (const each of carried)
      if (!each.instance.deposed) note(each.module, each.type, each.instance.name, each.key, each);
    for (const { module, type, name, instances } of dataSources) {
      for (const instance of isList(instances) ? instances.filter(isAttributes) : [])
        note(module, `data.${type}`, name, instance.index_key, instance);
    }
    this.#root = Replay.ofRoot(configuration, {
      instances: (replay, block) => this.#valuesOf(replay, block),
      variable: ({ type = "string" }, given) => given ?? (type === "string" ? string(SOME_TEXT) : DYNAMIC),
      keyOf: (text) => this.#filled(text),
    });
  }

  /** Undefined where its block is not at hand. */
  sourcesOf({ module, key, source }: Carried): Sources<Carried> | undefined {
    const replay = source && this.#root?.at(moduleSteps(module));
    return replay && this.#sourcesIn(this.#argumentsOf(replay, source, key), true);
  }

  sourcesOfOutput(name: string): Sources<Carried> | undefined {
    const output = this.#root?.found.module.outputs.get(name);
    return output && this.#sourcesIn(this.#root?.evaluate(output.value) as Val, false);
  }

  #argumentsOf(replay: Replay, block: ResourceBlock, key: InstanceKey): Val {
    const { module } = replay.found;
    return orUnknown(() => {
      const fields = this.schemas
        .get(sourceNamed(module, block.provider.name).address)
        ?.of(KIND_OF_MODE[block.mode], block.type)?.block.fields;
      const all = fields
        ? argumentsOf(block, block.body, fields, {
            module,
            within: block,
            subject: block.type,
            transient: true,
            lenient: true,
          })
        : [];
      return object(Array.from(all, ([name, { evaluate }]) => [name, replay.compute(evaluate, { block, key })]));
    });
  }

  #valuesOf(replay: Replay, block: ResourceBlock): Map<InstanceKey, Val> {
    const step: Step = { type: block.id.slice(0, -block.name.length - 1), name: block.name };
    const found = this.#instances.get(formatSteps([...replay.steps, step])) ?? [];
    return new Map(
      Array.from(found, ([key, each]) => [
        key,
        block.mode === "managed"
          ? this.#object(each as Carried)
          : this.#answer(each as Attributes, this.#argumentsOf(replay, block, key)),
      ]),
    );
  }

  #object(to: Carried): Val {
    const { block, object: live } = to.examined;
    return mapMembers(
      orUnknown(() => lift(live.outputs, block.type)),
      (member, name) => {
        const isRandom = to.type === "random_integer" && name === "result";
        if (!isRandom && (member.kind !== "string" || member.data === "")) return member;
        const index = this.#tokens.push({ to, attribute: String(name), text: String(member.data) }) - 1;
        return isRandom ? number(NUMBER_TOKENS + index) : string(`\uE000${index}\uE001`);
      },
    );
  }

  /** A data source's answer often quotes its arguments, as a policy document does. */
  #answer({ attributes = null }: Attributes, given: Val): Val {
    const texts = [...leavesOf(given, "")].map(([, text]) => text);
    const traced = (text: string): string =>
      this.#embedded(text, texts)
        .map((part) => (typeof part === "string" ? part : `\uE000${this.#tokens.indexOf(part as Token)}\uE001`))
        .join("");
    return mapMembers(lift(attributes), (member) => (member.kind === "string" ? string(traced(member.data)) : member));
  }

  #sourcesIn(value: Val, byArgument: boolean): Sources<Carried> {
    const leaves = new Map<unknown, [name: string, template: string][]>();
    const templatesAt = (path: Path): [string, string][] => {
      const name = byArgument ? String(path[0]) : "";
      return cached(leaves, name, () => [
        ...leavesOf(
          (byArgument && isMappingVal(value) && value.data.get(name)) || (byArgument ? DYNAMIC : value),
          name,
        ),
      ]);
    };
    const split = (text: string, path: Path): Part<Carried>[] => {
      const all = templatesAt(path);
      const fitting = all.filter(([, template]) => this.#filled(template) === text);
      const named = fitting.filter(
        ([name]) => name === (byArgument ? path : ["", ...path]).filter((step) => typeof step === "string").join("."),
      );
      const [first, second] = new Set((named.length > 0 ? named : fitting).map(([, template]) => template));
      if (first === undefined)
        return this.#embedded(
          text,
          all.map(([, template]) => template),
        );
      return second === undefined ? this.#partsOf(first) : [text];
    };
    return {
      split,
      originOfNumber(value, path) {
        const [only, second] = split(String(value), path);
        return typeof only === "object" && second === undefined && only.to.type === "random_integer" ? only : undefined;
      },
    };
  }

  /** For a text that matches none of its argument's templates, as when an API reformatted it: looks for their tokens in it. */
  #embedded(text: string, templates: readonly string[]): Part<Carried>[] {
    const parts = templates.flatMap((template) => this.#partsOf(template));
    const tokens = [...new Set(parts.filter((part) => typeof part === "object"))];
    const isTelling = ({ text: own }: Token): boolean =>
      (own === text || own.length >= MIN_EMBEDDED) &&
      tokens.filter((other) => other.text === own).length === 1 &&
      !parts.some((part) => typeof part === "string" && part.includes(own));
    const longestFirst = tokens
      .filter((token) => text.includes(token.text) && isTelling(token))
      .sort((a, b) => b.text.length - a.text.length);
    return longestFirst.reduce<Part<Carried>[]>(
      (sofar, token) => sofar.flatMap((part) => (typeof part === "string" ? around(part, token) : part)),
      [text],
    );
  }

  #partsOf(template: string): (string | Token)[] {
    const pieces = template.replace(NUMBER_TOKEN, (_, index) => `\uE000${Number(index)}\uE001`).split(TOKEN);
    return pieces
      .map((piece, index) => (index % 2 === 0 ? piece : (this.#tokens[Number(piece)] ?? SOME_TEXT)))
      .filter((part) => part !== "");
  }

  #filled(template: string): string {
    return this.#partsOf(template)
      .map((part) => (typeof part === "string" ? part : part.text))
      .join("");
  }
}

function around(text: string, token: Token): Part<Carried>[] {
  for (let at = text.indexOf(token.text); at >= 0; at = text.indexOf(token.text, at + 1)) {
    const end = at + token.text.length;
    if (!splitsWord(text, at) && !splitsWord(text, end))
      return [text.slice(0, at), token, ...around(text.slice(end), token)].filter((part) => part !== "");
  }
  return [text];
}

/** Each text and number, with the names that lead to it. A JSON text is also opened. */
function* leavesOf(value: Val, name: string): Generator<[string, string]> {
  if (isMappingVal(value)) for (const [key, member] of value.data) yield* leavesOf(member, `${name}.${key}`);
  else for (const member of membersOf(value)) yield* leavesOf(member, name);
  if (value.kind !== "string" && value.kind !== "number") return;
  yield [name, String(value.data)];
  const parsed = /^\s*[{[]/.test(String(value.data)) ? parseJson(String(value.data)) : undefined;
  if (isList(parsed) || isAttributes(parsed)) yield* leavesOf(lift(parsed), name);
}
