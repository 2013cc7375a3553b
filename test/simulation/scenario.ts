// What a scenario is, and how one is generated. It is plain data, so that it can be shrunk and printed.
import fc from "fast-check";

export const KINDS = ["Plain", "Blind", "Named", "Frozen", "Inner", "Plumbing", "Token", "Job", "Cluster", "Early"];
const SIZE = 7;

/** The first is what a shrunk scenario falls back on. */
const rarely = (arbitrary, oneIn = 4, usual = undefined) =>
  fc.oneof({ withCrossShrink: true }, { weight: oneIn - 1, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary });
const flag = (oneIn) => rarely(fc.constant(true), oneIn);
const who = fc.nat(SIZE - 1);
const small = fc.nat(2);

/** A reference names another node by its number, and counts only while that one is declared earlier. */
const FIELDS = {
  size: small,
  zone: fc.nat(1),
  name: small,
  nameFrom: rarely(who, 5),
  label: fc.nat(1),
  aliased: flag(2),
  absent: flag(8),
  rank: fc.nat(9),
  uses: rarely(who, 2),
  pins: rarely(who, 2),
  via: rarely(fc.constantFrom("apply", "lookup", "nested lookup", "promise"), 3),
  reads: rarely(who, 4),
  readsFixed: rarely(who, 8),
  within: who,
  dependsOn: rarely(who, 6),
  awaits: rarely(fc.nat(1), 5),
  component: rarely(fc.nat(1), 3),
  scope: rarely(fc.record({ on: who, conditional: flag(3) }), 5),
  realm: rarely(who, 2),
  secret: flag(6),
  effect: flag(8),
  createBeforeDelete: flag(5),
  protect: flag(20),
  retainOnDelete: flag(20),
  ignoreSize: flag(15),
  replaceOnSize: flag(15),
  imported: flag(20),
  timeouts: flag(5),
  rule: flag(8),
};

const edit = fc.record({
  who,
  change: fc.oneof(
    ...Object.entries(FIELDS).map(([field, value]) => value.map((chosen) => [field, chosen])),
    { weight: 4, arbitrary: fc.boolean().map((absent) => ["absent", absent || undefined]) },
    { weight: 5, arbitrary: fc.nat(1).map((zone) => ["zone", zone]) },
    { weight: 3, arbitrary: small.map((size) => ["size", size]) },
    { weight: 2, arbitrary: small.map((name) => ["name", name]) },
  ),
});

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
  vanishing: flag(15),
});

const step = fc.record({
  edits: fc.array(edit, { maxLength: 6 }),
  drift: rarely(fc.record({ who, how: fc.constantFrom("delete", "resize", "sicken") }), 4),
  command: rarely(fc.constantFrom("preview", "refresh", "destroy"), 5, "up"),
  target: rarely(who, 10),
  exclude: rarely(who, 12),
  replace: rarely(who, 10),
  unplanned: rarely(fc.constantFrom("allow", "approve", "decline"), 2),
  parallel: rarely(fc.integer({ min: 1, max: 2 }), 4),
  noRefresh: flag(15),
  faults: rarely(faults, 2),
  ending: rarely(
    fc.record({ how: fc.constantFrom("crash", "crash after write", "interrupt", "lose store"), at: fc.nat(14) }),
    3,
  ),
});

const node = fc.record({ kind: fc.constantFrom(...KINDS), ...FIELDS });

const sized = (nodes, steps) =>
  fc.record({
    seed: fc.noShrink(fc.nat()),
    nodes: fc.array(node, { minLength: 1, maxLength: nodes, size: "max" }),
    steps: fc.array(step, { minLength: 1, maxLength: steps, size: "max" }),
  });

/** Most are small, where edits and faults are likeliest to meet on one resource. */
export const scenarios = fc.oneof({ weight: 3, arbitrary: sized(4, 3) }, { weight: 1, arbitrary: sized(SIZE, 5) });
