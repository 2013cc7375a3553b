// A real aws program as plain data, the edits that people make to one, and what moto should list for it.
import fc from "fast-check";
import type { Moto } from "../support/moto.ts";
import { json, POLICY, query, TRUST } from "./catalog.ts";

/** An object that the program wants. `label` and `box` make its address, and `name` is what the cloud calls it. */
interface Item {
  kind: keyof typeof KINDS;
  name: string;
  label: string;
  box?: string;
}

export interface Program {
  items: Item[];
  /** Topics whose addresses are their places in this list. */
  list: string[];
}

const ROLE = "holder";
const attachment = (name: string) => ({ policy_arn: `arn:aws:iam::123456789012:policy/${name}` });

/** Each has its type, its inputs, and the listing that it shows in. Two that share a listing are two types for one object. */
const KINDS = {
  topic: ["aws_sns_topic", (name) => ({ name }), "topics"],
  rule: ["aws_cloudwatch_event_rule", (name) => ({ name, schedule_expression: "rate(1 day)" }), "rules"],
  logs: ["aws_cloudwatch_log_group", (name) => ({ name }), "logs"],
  secret: ["aws_secretsmanager_secret", (name) => ({ name, recovery_window_in_days: 0 }), "secrets"],
  parameter: ["aws_ssm_parameter", (name) => ({ name, type: "String", value: "1" }), "parameters"],
  inline: ["aws_iam_role_policy", (name, role) => ({ name, role, policy: POLICY }), "inline"],
  attachment: ["aws_iam_role_policy_attachment", (name, role) => ({ role, ...attachment(name) }), "attached"],
  exclusive: ["aws_iam_policy_attachment", (name, role) => ({ name, roles: [role], ...attachment(name) }), "attached"],
} as const satisfies Record<string, readonly [string, (name: string, role: any) => object, string]>;

/** The types whose renames must be moves. */
export const KEYED = (["topic", "rule", "logs", "secret", "parameter", "inline"] as const).map(
  (kind) => KINDS[kind][0],
);

const NAMES = ["a", "b", "c"];
const ofRole = () => ({ RoleName: ROLE });
const LISTINGS = {
  topics: query("sns", "ListTopics", /<TopicArn>[^<]*:(\w+)</g),
  rules: json("events", "AWSEvents.ListRules", "Name"),
  logs: json("logs", "Logs_20140328.DescribeLogGroups", "logGroupName"),
  secrets: json("secretsmanager", "secretsmanager.ListSecrets", "Name"),
  parameters: json("ssm", "AmazonSSM.DescribeParameters", "Name"),
  inline: query("iam", "ListRolePolicies", "member", ofRole),
  attached: query("iam", "ListAttachedRolePolicies", "PolicyName", ofRole),
};

export function declare(aws, parentOf: (box: string) => unknown, { items, list }: Program): void {
  const role = aws.resource("aws_iam_role", ROLE, { name: ROLE, assume_role_policy: TRUST }).name;
  const policies = NAMES.map((name) => aws.resource("aws_iam_policy", name, { name, policy: POLICY }));
  for (const { kind, name, label, box } of items) {
    const [type, inputs, listing] = KINDS[kind];
    aws.resource(type, label, inputs(name, role), {
      parent: box && parentOf(box),
      dependsOn: listing === "attached" ? policies : [],
    });
  }
  for (const [index, name] of list.entries()) aws.resource("aws_sns_topic", `list${index}`, { name });
}

export async function listed(moto: Moto): Promise<string[]> {
  const all = Object.entries(LISTINGS).map(async ([listing, list]) =>
    (await list(moto)).map((name) => `${listing} ${name}`),
  );
  return (await Promise.all(all)).flat().sort();
}

export function wanted({ items, list }: Program): string[] {
  const all = [...items.map(({ kind, name }) => `${KINDS[kind][2]} ${name}`), ...list.map((name) => `topics ${name}`)];
  return [...new Set(all)].sort();
}

export const FIRST: Program = {
  items: Object.keys(KINDS).map((kind, n) => ({ kind, name: NAMES[n % NAMES.length], label: `n${n}` }) as Item),
  list: ["one", "two", "three"],
};

/** `fresh` is a word that no earlier edit was given. */
type Edit = (program: Program, pick: number, fresh: string) => Program;

const change =
  (how: (item: Item, fresh: string) => Partial<Item>, among = (_item: Item) => true): Edit =>
  (program, pick, fresh) => {
    const candidates = program.items.filter(among);
    const chosen = candidates[pick % candidates.length];
    return {
      ...program,
      items: program.items.map((item) => (item === chosen ? { ...item, ...how(item, fresh) } : item)),
    };
  };
const isAttachment = ({ kind }: Item) => KINDS[kind][2] === "attached";
const mayHaveTwin = (item: Item) => isAttachment(item) || item.kind === "rule" || item.kind === "inline";

const EDITS: Record<string, Edit> = {
  rename: change((_, fresh) => ({ label: fresh })),
  move: change(({ box }, fresh) => ({ box: box ? undefined : fresh })),
  "new name": change(
    (_, fresh) => ({ name: fresh }),
    (item) => !isAttachment(item),
  ),
  "swap types": change(({ kind }) => ({ kind: kind === "attachment" ? "exclusive" : "attachment" }), isAttachment),
  "shift the list": (program, pick, fresh) => ({
    ...program,
    list: pick % 2 ? [fresh, ...program.list] : program.list.slice(1),
  }),
  "add a twin": (program, pick, fresh) => {
    const candidates = program.items.filter(mayHaveTwin);
    return { ...program, items: [...program.items, { ...candidates[pick % candidates.length], label: fresh }] };
  },
  "remove one of two twins": (program, pick) => {
    const isTwin = (item: Item) =>
      program.items.some((other) => other !== item && wanted({ items: [item, other], list: [] }).length === 1);
    const twins = program.items.filter(isTwin);
    return { ...program, items: program.items.filter((item) => item !== twins[pick % twins.length]) };
  },
};

/** Rounds of one to four edits. Each gives the program after it, and says what it did. */
export function* editsOf(seed: number, rounds: number): Generator<{ program: Program; said: string[] }> {
  const edit = fc.tuple(fc.constantFrom(...Object.keys(EDITS)), fc.nat(839));
  let program = FIRST;
  let count = 0;
  for (const round of fc.sample(fc.array(edit, { minLength: 1, maxLength: 4 }), {
    seed,
    numRuns: rounds,
    unbiased: true,
  })) {
    for (const [name, pick] of round) program = EDITS[name](program, pick, `w${++count}`);
    yield { program, said: round.map(([name]) => name) };
  }
}
