import { type CtyType, isLoose } from "../../../cty/type.ts";
import type { Configurable } from "../../../hcl/config/module.ts";
import { type Place, type Reference, referencesOf } from "../../../hcl/config/references.ts";
import { codeOf } from "../../../hcl/config/settings.ts";
import { evaluateOrFault } from "../../../hcl/evaluate/evaluate.ts";
import type { Bindings, Environment } from "../../../hcl/evaluate/evaluation.ts";
import { pairsOf } from "../../../hcl/evaluate/loops.ts";
import { attempt, Fault, invalid } from "../../../hcl/fault.ts";
import type { Attribute, Body, Expr, Block as SyntaxBlock } from "../../../hcl/syntax/ast.ts";
import { checkNames, contentOf, expressionOf, generatedType, strictContent } from "../../../hcl/syntax/body.ts";
import type { Range } from "../../../hcl/syntax/source.ts";
import { convert } from "../../../hcl/values/convert.ts";
import { EPHEMERAL, has, type MaybeMarks, union } from "../../../hcl/values/marks.ts";
import type { Type } from "../../../hcl/values/type.ts";
import {
  allMarks,
  DYNAMIC,
  describe,
  isMappingVal,
  isSequenceVal,
  marked,
  NULL,
  object,
  tuple,
  type Val,
} from "../../../hcl/values/value.ts";
import { membersOf } from "../schema/members.ts";
import type { Field } from "../schema/types.ts";
import { isReadOnly } from "../schema/walk.ts";

/* A body read against a provider's schema. That is done once for each block, however many instances it has. */

type Fields = ReadonlyMap<string, Field>;

/** One attribute, or all the nested blocks of one type. */
export interface Argument extends Range {
  readonly field: Field;
  readonly references: readonly Reference[];
  /** Throws a `Fault`. */
  evaluate(environment: Environment, bindings?: Bindings): Val;
}

interface Rules extends Place {
  /** Names it in messages: `aws_vpc`. */
  readonly subject: string;
  /** An ephemeral value may go anywhere, and not only to a write-only attribute. */
  readonly transient: boolean;
  /** Whether a required argument may be left out, as a provider's may. */
  readonly lenient?: boolean;
}

const DYNAMIC_BLOCK = { required: ["for_each"], optional: ["iterator", "labels"], blocks: { content: 0 } };

/** The names that a body sets, and where. This needs no schema. */
export function namesSetBy({ body }: Pick<Configurable, "body">): Map<string, Attribute | SyntaxBlock> {
  const { attributes, blocks } = contentOf(body, (type) => (type === "dynamic" ? 1 : undefined));
  return new Map<string, Attribute | SyntaxBlock>([
    ...blocks.map((block) => [generatedType(block), block] as const),
    ...attributes,
  ]);
}

export function argumentsOf(owner: Range, body: Body, fields: Fields, rules: Rules): Map<string, Argument> {
  const labelsOf = (name: string): number | undefined => {
    const field = fields.get(name);
    return name === "dynamic" && !field ? 1 : field?.isBlock ? Number(field.nested?.nesting === "map") : undefined;
  };
  const content = contentOf(body, labelsOf);
  // A read-only attribute is accepted if it is written, since modules set such attributes to null.
  const settable = [...fields.values()].filter((field) => !isReadOnly(field) || content.attributes.has(field.name));
  const names = (test: (field: Field) => boolean): string[] => settable.filter(test).map(({ name }) => name);
  checkNames(
    content,
    names(({ isBlock }) => !isBlock),
    [...names(takesBlocks), "dynamic"],
    rules.subject,
  );

  const found = new Map<string, Argument>();
  for (const field of settable) {
    const attribute = content.attributes.get(field.name);
    const blocks = content.blocks.filter((block) => generatedType(block) === field.name);
    if (attribute) found.set(field.name, attributeArgument(attribute, field, rules));
    else if (blocks.length > 0) found.set(field.name, blocksArgument(blocks, field, rules));
    else if (field.required && !rules.lenient) {
      throw invalid(
        owner,
        `The ${field.isBlock ? "block" : "argument"} "${field.name}" is required in ${rules.subject}`,
      );
    }
  }
  return found;
}

/** The legacy SDK's lists of objects may be written as blocks too. */
function takesBlocks(field: Field): boolean {
  return (
    field.isBlock || (!field.nested && /^(?:list|set)$/.test(field.type[0] as string) && membersOf(field) !== undefined)
  );
}

function attributeArgument(attribute: Attribute, field: Field, rules: Rules): Argument {
  const expr = expressionOf(attribute);
  const type = constraintOf(field, attribute.value !== expr);
  return {
    source: expr.source,
    start: expr.start,
    end: expr.end,
    field,
    references: referencesOf(expr, rules),
    evaluate(environment, bindings) {
      const given = evaluateOrFault(expr, environment, bindings);
      const value = attempt(() => convert(given, type));
      if (value instanceof Fault) throw new Fault(`${field.name} does not fit. ${value.summary}`, expr, value.advice);
      if (!rules.transient && !field.writeOnly && has(allMarks(value), EPHEMERAL)) throw ephemeralFault(expr);
      return value;
    },
  };
}

function ephemeralFault(range: Range): Fault {
  return new Fault(
    "This value is ephemeral, and would be stored",
    range,
    "Use a write-only argument, whose name usually ends in _wo.",
  );
}

/** JSON cannot tell blocks from objects, so there a list of objects may leave attributes out as blocks do. */
function constraintOf(field: Field, json: boolean): Type {
  const members = field.nested || (json && takesBlocks(field)) ? membersOf(field) : undefined;
  if (!members || isLoose(field.type)) return (members ? "dynamic" : field.type) as Type;
  const inner = [...members.fields.values()];
  const optional = new Map(inner.filter(({ required }) => !required).map(({ name }) => [name, undefined]));
  const element: Type = [
    "object",
    Object.fromEntries(inner.map((each) => [each.name, constraintOf(each, json)])),
    optional,
  ];
  return members.single ? element : [(field.type as Exclude<CtyType, string>)[0] as "list", element];
}

interface Generator {
  readonly references: readonly Reference[];
  /** The blocks, each with its label; undefined while a `for_each` is unknown. `note` is told of that one's marks. */
  generate(
    environment: Environment,
    bindings: Bindings,
    note: (marks: MaybeMarks) => void,
  ): (readonly [string, Val])[] | undefined;
}

function blocksArgument(blocks: readonly SyntaxBlock[], field: Field, rules: Rules): Argument {
  const { fields, single } = membersOf(field) as NonNullable<ReturnType<typeof membersOf>>;
  const inner = { ...rules, subject: `the ${field.name} block of ${rules.subject}` };
  const generators = blocks.map((block) =>
    (block.type === "dynamic" ? dynamicBlock : writtenBlock)(block, fields, inner),
  );
  const { source, start, end } = blocks[0] as SyntaxBlock;
  return {
    source,
    start,
    end,
    field,
    references: generators.flatMap(({ references }) => references),
    evaluate(environment, bindings) {
      let marks: MaybeMarks;
      const parts = generators.map(({ generate }) =>
        generate(environment, bindings, (more) => (marks = union(marks, more))),
      );
      if (parts.includes(undefined)) return marked(DYNAMIC, marks);
      const all = parts.flatMap((part) => part ?? []);
      if (single && all.length > 1) throw new Fault(`There can be only one ${field.name} block`, blocks.at(-1));
      if (all.length === 0) return NULL;
      if (field.nested?.nesting === "map") return object(all);
      return single ? (all[0] as [string, Val])[1] : tuple(all.map(([, value]) => value));
    },
  };
}

function writtenBlock(block: SyntaxBlock, fields: Fields, rules: Rules): Generator {
  const inner = [...argumentsOf(block, block.body, fields, rules)];
  return {
    references: inner.flatMap(([, { references }]) => references),
    generate: (environment, bindings) => [
      [block.labels[0] ?? "", object(inner.map(([name, { evaluate }]) => [name, evaluate(environment, bindings)]))],
    ],
  };
}

function dynamicBlock(block: SyntaxBlock, fields: Fields, rules: Rules): Generator {
  const { attributes, blocks } = strictContent(block.body, DYNAMIC_BLOCK, block, "a dynamic block");
  const [content, second] = blocks;
  if (!content || second) throw invalid(second ?? block, "A dynamic block has one content block");
  const [named, labelled] = [attributes.get("iterator"), attributes.get("labels")];
  const iterator = named && codeOf(named);
  if (iterator && (iterator.kind !== "traversal" || iterator.steps.length > 0))
    throw invalid(iterator, "An iterator is one name");
  const name = iterator?.root ?? generatedType(block);
  const inside = { ...rules, bound: [...(rules.bound ?? []), name] };
  const forEach = expressionOf(attributes.get("for_each") as Attribute);
  const labels: Expr | undefined = labelled && expressionOf(labelled);
  const each = writtenBlock(content, fields, inside);
  return {
    references: [...referencesOf(forEach, rules), ...(labels ? referencesOf(labels, inside) : []), ...each.references],
    generate(environment, outer, note) {
      const collection = evaluateOrFault(forEach, environment, outer);
      if (!rules.transient && has(collection.marks, EPHEMERAL)) throw ephemeralFault(forEach);
      note(allMarks(collection));
      if (collection.kind === "unknown") return undefined;
      if (!isSequenceVal(collection) && !isMappingVal(collection)) {
        throw new Fault(`for_each takes a collection, and this is ${describe(collection)}`, forEach);
      }
      return pairsOf(collection).flatMap(([key, item]) => {
        const value = marked(
          object([
            ["key", key],
            ["value", item],
          ]),
          collection.marks,
        );
        const bindings = { name, value, outer };
        const [label] = labels ? (evaluateOrFault(labels, environment, bindings).data as Val[]) : [];
        return (each.generate(environment, bindings, note) ?? []).map(
          ([, made]) => [String(label?.data), made] as const,
        );
      });
    },
  };
}
