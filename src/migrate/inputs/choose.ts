import type { Path } from "../../model/path.ts";
import { type Attributes, equal, type Value } from "../../model/value.ts";
import { membersOf } from "../../providers/terraform/schema/members.ts";
import { type Arguments, isEmpty, isHollow, type Mode, type Slot } from "./arguments.ts";

/*
 * State holds every attribute, and a schema tells neither defaults nor conflicts. So the arguments to write are
 * guessed, and the guess is put to the provider until it is valid and plans no change.
 */

const MAX_ROUNDS = 12;

export interface Complaint {
  readonly path?: Path;
  readonly text: string;
}

/** What a provider says about inputs for the object at hand. */
export interface Verdict {
  readonly complaints: readonly Complaint[];
  /** What would change. Those that merely become unknown come last. */
  readonly changes: readonly { readonly path: Path; readonly known: boolean }[];
}

export interface Judge {
  /** False: it can only validate, and finds no changes. */
  readonly plans: boolean;
  judge(inputs: Attributes): Promise<Verdict>;
  /** The attributes that a new object would be planned with. Undefined if the provider cannot say. */
  planNew(inputs: Attributes): Promise<Value | undefined>;
}

export interface Choice extends Verdict {
  readonly inputs: Attributes;
}

type Modes = ReadonlyMap<string, Mode>;

interface Attempt extends Choice {
  readonly modes: Modes;
}

/** `isNoise` picks arguments to omit if possible, such as one that the provider's settings or another resource supplies. */
export async function chooseArguments(all: Arguments, judge: Judge, isNoise: (slot: Slot) => boolean): Promise<Choice> {
  const attempt = async (modes: Modes): Promise<Attempt> => {
    const inputs = all.inputs(modes);
    return { modes, inputs, ...(await judge.judge(inputs)) };
  };
  const valid = async (modes: Modes): Promise<Attempt> => repair(all, await attempt(modes), attempt);

  const guess = await valid(await firstGuess(all, judge, isNoise));
  let best = guess;
  const tried = new Set<string>();
  for (let round = 0; round < MAX_ROUNDS && best.changes.length > 0; round++) {
    const additions = toAdd(all, best, tried);
    if (additions.length === 0) break;
    for (const key of additions) tried.add(key);
    const next = await valid(new Map([...best.modes, ...additions.map((key): [string, Mode] => [key, "always"])]));
    if (next.complaints.length === 0) best = next;
  }
  if (!isClean(best)) return best.changes.length < guess.changes.length ? best : guess;

  // Arguments were added a block at a time, and most of them were not what was missing.
  for (const key of tried.size > 1 ? tried : []) {
    const modes = new Map(best.modes).set(key, guess.modes.get(key) ?? "never");
    if (equal(all.inputs(modes), best.inputs)) continue;
    const next = await attempt(modes);
    if (isClean(next)) best = next;
  }
  return best;
}

function isClean({ complaints, changes }: Verdict): boolean {
  return complaints.length === 0 && changes.length === 0;
}

async function firstGuess(all: Arguments, judge: Judge, isNoise: (slot: Slot) => boolean): Promise<Modes> {
  const slots = [...all.slots.values()];
  const modes = new Map(slots.map((slot) => [slot.key, firstMode(all, slot, judge.plans, isNoise)]));
  const doubtful = slots.filter(
    (slot) =>
      modes.get(slot.key) !== "never" && slot.written === undefined && !slot.field.required && !membersOf(slot.field),
  );

  // A plan for a new object shows the defaults. It may need some optional arguments in order to be valid at all.
  const without = (left: readonly Slot[]): Attributes =>
    all.inputs(new Map([...modes, ...left.map(({ key }): [string, Mode] => [key, "never"])]));
  const notText = doubtful.filter(({ field }) => field.type === "bool" || field.type === "number");
  for (const left of [doubtful, notText]) {
    const planned = left.length > 0 ? await judge.planNew(without(left)) : undefined;
    if (planned === undefined) continue;
    for (const slot of left) if (all.agrees(slot, planned)) modes.set(slot.key, "never");
    break;
  }
  return modes;
}

function firstMode(all: Arguments, slot: Slot, checked: boolean, isNoise: (slot: Slot) => boolean): Mode {
  const { field, written } = slot;
  if (field.required || field.minItems > 0 || written) return "always";
  if (written === false) return "never";
  if ((field.computed || checked) && (field.deprecated !== undefined || isNoise(slot))) return "never";
  if (field.isBlock) return checked && all.valuesOf(slot).every(isHollow) ? "never" : "always";
  // With no plan to check against, a false or a zero may be overriding a default. A port of zero is worth reading in any case.
  const telling =
    field.type === "number" ? !checked || field.name.endsWith("_port") : field.type === "bool" && !checked;
  return telling ? "always" : "unless empty";
}

/** Toggles the arguments that the provider's errors name, one at a time, for as long as the errors get fewer. */
async function repair(all: Arguments, start: Attempt, attempt: (modes: Modes) => Promise<Attempt>): Promise<Attempt> {
  let best = start;
  search: while (best.complaints.length > 0) {
    for (const [key, mode] of switches(all, best)) {
      const modes = new Map(best.modes).set(key, mode);
      if (equal(all.inputs(modes), best.inputs)) continue;
      const next = await attempt(modes);
      if (next.complaints.length < best.complaints.length) {
        best = next;
        continue search;
      }
    }
    break;
  }
  return best;
}

/** The toggles to try, mildest first: drop an empty value, add a missing argument, drop the least useful one. */
function switches(all: Arguments, { complaints, modes }: Attempt): [string, Mode][] {
  const words = new Set(complaints.flatMap(({ text }) => text.match(/\w+/g) ?? []));
  const keys = new Set(complaints.map(({ path }) => path && all.keyAt(path)));
  const named = [...all.slots.values()].filter(
    ({ key, field }) => !field.required && (keys.has(key) || words.has(field.name)),
  );
  const worth = ({ field, written }: Slot): number =>
    Number(written === true) * 4000 +
    Number(field.deprecated === undefined) * 2000 +
    Number(!field.computed) * 1000 -
    // Of `name` and `name_prefix`, state cannot tell which was chosen; but only a prefix is ever empty.
    (field.name.endsWith("_prefix") ? 0 : field.name.length);
  named.sort((a, b) => worth(a) - worth(b));
  const setting = (slots: Slot[], mode: Mode): [string, Mode][] =>
    slots.filter(({ key }) => modes.get(key) !== mode).map(({ key }) => [key, mode]);
  return [
    ...setting(
      named.filter((slot) => modes.get(slot.key) === "always" && all.valuesOf(slot).some(isEmpty)),
      "unless empty",
    ),
    ...setting(
      named.filter(({ key }) => modes.get(key) === "never"),
      "unless empty",
    ),
    ...setting(named, "never"),
    ...setting(named, "always"),
  ];
}

/** The arguments behind what would change: the likeliest ones that were not tried yet. */
function toAdd(all: Arguments, { changes, modes }: Attempt, tried: ReadonlySet<string>): string[] {
  const open = [...all.slots.values()].filter(({ key }) => modes.get(key) !== "always" && !tried.has(key));
  const around = (known: boolean): Slot[] => {
    const changed = changes.filter((change) => change.known === known).flatMap(({ path }) => all.keyAt(path) ?? []);
    return open.filter(({ key }) => changed.some((at) => `${at}.`.startsWith(`${key}.`) || key.startsWith(`${at}.`)));
  };
  const certain = around(true);
  const groups = [certain.filter(({ field }) => !field.computed), certain, around(false)];
  return (groups.find((slots) => slots.length > 0) ?? []).map(({ key }) => key);
}
