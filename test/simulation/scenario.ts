// What a scenario is, and how one is generated. It is plain data, so that it can be shrunk and printed.
import fc from "fast-check";
import { KINDS } from "./kinds.ts";
import { POLICIES } from "./policies.ts";

const SIZE = 7;

/** A shrunk scenario falls back on `usual`. */
const rarely = (arbitrary, oneIn = 4, usual = undefined) =>
  fc.oneof({ withCrossShrink: true }, { weight: oneIn - 1, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary });
const flag = (oneIn) => rarely(fc.constant(true), oneIn);
const who = fc.nat(SIZE - 1);
const small = fc.nat(2);

/** A reference names another node by its number, and counts only while that one is declared earlier. */
const fieldsOf = ({ kinds, guardOneIn = 20, importOneIn = 15, scopeOneIn = 5, chartOneIn = 4 }) => ({
  kind: fc.constantFrom(...kinds),
  size: small,
  zone: fc.nat(1),
  name: small,
  spelling: rarely(fc.integer({ min: 1, max: 2 }), 2),
  nameFrom: rarely(who, 5),
  label: fc.nat(1),
  aliased: flag(2),
  absent: flag(8),
  rank: fc.nat(9),
  uses: rarely(who, 2),
  pins: rarely(who, 2),
  via: rarely(fc.constantFrom("apply", "lookup", "nested lookup", "promise", "ordered lookup", "formula"), 3),
  lookupAfter: who,
  reads: rarely(who, 4),
  readsFixed: rarely(who, 8),
  within: who,
  dependsOn: rarely(who, 6),
  awaits: rarely(fc.nat(1), 5),
  component: rarely(fc.nat(1), 3),
  scope: rarely(fc.record({ on: who, conditional: flag(3), chart: flag(chartOneIn), keyed: flag(3) }), scopeOneIn),
  realm: rarely(who, 2),
  secret: flag(6),
  effect: flag(8),
  createBeforeDelete: flag(5),
  protect: flag(guardOneIn),
  retainOnDelete: flag(guardOneIn),
  ignoreSize: flag(15),
  replaceOnSize: flag(15),
  imported: flag(importOneIn),
  timeouts: flag(5),
  rule: flag(8),
  triggeredBy: rarely(who, 12),
  /** With `triggeredBy`: through `replaceWith`. */
  lasting: flag(2),
  setsUp: flag(12),
  /** With `aliased`, a rule moves its record, in place of an alias. */
  moved: flag(3),
  /** With `imported`: it is created if there is nothing to take. */
  ifFound: flag(3),
  /** A transform gives it its options. */
  transformed: flag(6),
  backedBy: rarely(who, 10),
  /** Its `dependsOn` is said as a backing that it comes after. */
  comesAfter: flag(3),
});

/** Among all the kinds, two that matter to each other would seldom meet. So some scenarios draw on a few. */
const THEMES = [
  { weight: 5, kinds: KINDS },
  { weight: 2, kinds: ["Plain", "Named", "Frozen", "Inner", "Cluster"], scopeOneIn: 3 },
  { weight: 1, kinds: ["Plain", "Named"], scopeOneIn: 2, chartOneIn: 2 },
  { weight: 2, kinds: ["Plain", "Named", "Inner", "Vault", "Cluster"], guardOneIn: 5, importOneIn: 6, scopeOneIn: 3 },
  { weight: 1, kinds: ["Plain", "Vault"], guardOneIn: 3, savedOneIn: 2 },
  { weight: 2, kinds: ["Plain", "Plain", "Named"], tangled: true },
  { weight: 1, kinds: ["Plain", "Doc", "Paper"], guardOneIn: 8, importOneIn: 4 },
  { weight: 1, kinds: ["Plain", "Setting", "Binding"], guardOneIn: 12 },
  { weight: 1, kinds: ["Grant", "Unique"], importOneIn: 6 },
  { weight: 1, kinds: ["Plain", "Unique", "Unique"], guardOneIn: 8, hostedOneIn: 1 },
];

/** Each is a set of fields to give to one node. */
const changesOf = (fields) =>
  fc.oneof(
    ...Object.entries(fields).map(([field, value]) => fc.record({ [field]: value })),
    { weight: 5, arbitrary: fc.boolean().map((absent) => ({ absent: absent || undefined })) },
    { weight: 6, arbitrary: fc.record({ zone: fields.zone }) },
    { weight: 3, arbitrary: fc.record({ size: small }) },
    { weight: 2, arbitrary: fc.record({ name: small }) },
    { weight: 2, arbitrary: fc.record({ protect: flag(2), retainOnDelete: flag(2) }) },
    // Refactorings: to another address or type, with an alias, an import or neither.
    {
      weight: 2,
      arbitrary: fc.record({ label: small, aliased: flag(2), scope: fields.scope, protect: fields.protect }),
    },
    { weight: 2, arbitrary: fc.record({ label: small, kind: fields.kind, spelling: fields.spelling }) },
    { weight: 1, arbitrary: fc.record({ label: small, aliased: flag(8), imported: flag(2), scope: fields.scope }) },
  );

const faults = fc.record({
  slow: flag(2),
  lingering: flag(2),
  lagging: flag(3),
  hiddenUsers: flag(4),
  neverReady: flag(10),
  errorsBefore: flag(5),
  errorsAfter: flag(6),
  lostReplies: flag(5),
  throttling: flag(5),
  outage: rarely(fc.nat(30), 8),
  vanishing: flag(8),
  forbidden: flag(12),
  unclearSearches: flag(8),
});

/** An address for a flag: one that the program declares, or one that state holds. */
const address = fc.record({ who, stored: flag(2) });

/** Edits that replace, remove and rewire at once, which is how cycles among steps come about. */
const tanglesOf = (fields) =>
  fc.oneof(
    fc.record({ zone: fields.zone }),
    fc.record({ absent: flag(2) }),
    fc.record({ uses: who, rank: fields.rank }),
    fc.record({ pins: fields.pins, createBeforeDelete: flag(3) }),
    fc.record({ via: fc.constant("ordered lookup"), lookupAfter: who }),
  );

function stepOf(fields, { tangled, savedOneIn = 10 }) {
  const edits = (change, maxLength) => fc.array(fc.record({ who, change }), { maxLength });
  const liftGuards = fc.constant([{ who: "all", change: { protect: undefined, retainOnDelete: undefined } }]);
  return fc.record({
    edits: edits(tangled ? tanglesOf(fields) : changesOf(fields), tangled ? 9 : 6),
    drift: rarely(fc.record({ who, how: fc.constantFrom("delete", "resize", "sicken", "seal", "squat") }), 4),
    /** Drift between the approval of the plan and its first step. */
    meanwhile: rarely(fc.record({ who, how: fc.constantFrom("delete", "seal") }), 12),
    command: rarely(fc.constantFrom("preview", "refresh", "destroy", "destroy"), 5, "up"),
    /** The plan is saved, these edits are made, and `up` is given the saved plan. */
    editsAfterSaving: rarely(fc.oneof(edits(changesOf(fields), 2), liftGuards), savedOneIn),
    target: rarely(address, 10),
    exclude: rarely(address, 10),
    replace: rarely(who, 10),
    unplanned: rarely(fc.constantFrom("allow", "approve", "decline"), 2),
    parallel: rarely(fc.integer({ min: 1, max: 2 }), 4),
    /** So that stacks as small as these have joins. */
    joinSize: rarely(fc.constantFrom(1, 1, 2), 2),
    noRefresh: flag(15),
    policy: rarely(fc.constantFrom(...Object.keys(POLICIES)), 8),
    faults: rarely(faults, 2),
    ending: rarely(
      fc.record({ how: fc.constantFrom("crash", "crash after write", "interrupt", "lose store"), at: fc.nat(14) }),
      3,
    ),
  });
}

function sized(theme, nodes, steps) {
  const fields = fieldsOf(theme);
  return fc.record({
    seed: fc.noShrink(fc.nat()),
    /** The cloud refuses to delete what another object refers to. */
    strict: flag(6),
    /** Its types do what those of a Terraform provider do: see `hosted.ts`. */
    hosted: flag(theme.hostedOneIn ?? 3),
    /** The nodes are deployed, with no trouble, before the first step. */
    deployed: fc.boolean(),
    /** Before the last destroy, something vanishes, and a refresh may see that. Once it is approved, a vault is sealed. */
    last: fc.record({ vanishes: rarely(who, 2), refresh: flag(2), sealed: rarely(who, 3) }),
    nodes: fc.array(fc.record(fields), { minLength: theme.tangled ? 4 : 2, maxLength: nodes, size: "max" }),
    steps: fc.array(stepOf(fields, theme), { minLength: 1, maxLength: steps, size: "max" }),
  });
}

/** Most are small, where edits and faults are likeliest to meet on one resource. */
export const scenarios = fc.oneof(
  ...THEMES.flatMap((theme) => [
    { weight: 3 * theme.weight, arbitrary: sized(theme, 4, 3) },
    { weight: theme.weight, arbitrary: sized(theme, SIZE, 5) },
  ]),
);

/** Each node starts out using the one before it. Left to chance, a chain of three is seldom edited at both ends. */
export const chains = sized({ kinds: ["Plain"], tangled: true }, 5, 2).map(({ nodes, steps, ...scenario }) => ({
  ...scenario,
  deployed: true,
  nodes: nodes.map(({ kind, size, zone, name, label }, who) => {
    return { kind, size, zone, name, label, rank: 0, uses: who > 0 ? who - 1 : undefined };
  }),
  steps: steps.map((step) => ({ ...step, faults: { ...step.faults, lingering: true } })),
}));
