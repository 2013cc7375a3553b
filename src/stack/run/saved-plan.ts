import { resolve } from "node:path";
import type { PlanBasis, RunOptions } from "../../engine/request.ts";
import type { Address } from "../../model/address.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { Plan } from "../../model/plan.ts";
import { shellWord } from "../../model/shell-word.ts";
import type { Value } from "../../model/value.ts";
import { encode } from "../../model/value-codec.ts";
import type { DataKey } from "../../secrets/data-key.ts";
import { type EnvelopeKind, MAX_ENVELOPE_BYTES, openEnvelope, sealEnvelope } from "../../secrets/envelope.ts";
import { readTextFile } from "../../support/text-file.ts";
import { writeWhole } from "../project/write-file.ts";
import type { Opened } from "./command.ts";
import { movesBetween, type PlanPins, pinsOf } from "./plan-pins.ts";

const KIND: EnvelopeKind = { name: "plan", format: 1 };
const MOVES_SHOWN = 20;

/** Only the memos are stored as values. `up` plans again from the program, and checks that plan against the pins. */
interface Content extends PlanPins {
  readonly stack: string;
  readonly serial: number;
  readonly fingerprint: string;
  readonly options: RunOptions;
  readonly memos: [Address, Value][];
}

export async function savePlan(
  opened: Opened,
  file: string,
  options: RunOptions,
  plan: Plan,
  basis: PlanBasis,
): Promise<void> {
  const { workspace, store } = opened;
  const key = store.key ?? (await workspace.firstKey());
  const { targets, excludes, replace, keep, rebind, refresh } = options;
  const content: Content = {
    stack: workspace.stack,
    serial: store.serial,
    fingerprint: store.fingerprint,
    options: { targets, excludes, replace, keep, rebind, refresh },
    memos: [...basis.memos],
    ...signedPins(opened, key, plan, basis),
  };
  writeWhole(resolve(workspace.dir, file), sealEnvelope(KIND, key, content));
}

export interface SavedPlan {
  readonly options: RunOptions;
  readonly memos: ReadonlyMap<Address, Value>;
  /** Throws unless this is the plan that was saved. */
  check(plan: Plan, basis: PlanBasis): void;
}

/** Rejects a plan that was altered, or made for any other state than this. */
export async function loadPlan(opened: Opened, file: string): Promise<SavedPlan> {
  const { workspace, store } = opened;
  const text = readTextFile(resolve(workspace.dir, file), { shownAs: file, maxBytes: MAX_ENVELOPE_BYTES });
  const { content, key } = await openEnvelope(KIND, text, file, workspace.keychain);
  const saved = content as Content;
  if (saved.stack !== workspace.stack) {
    throw new SettleError({
      code: "wrong-stack",
      summary: `${file} is a plan for stack "${saved.stack}", not "${workspace.stack}"`,
      next: { text: `Add --stack ${saved.stack}.` },
    });
  }
  if (saved.fingerprint !== store.fingerprint) {
    const serials = `from serial ${saved.serial} to ${store.serial}`;
    throw stale(file, [
      saved.serial === store.serial ? "The state was replaced by another." : `The state moved ${serials}.`,
    ]);
  }
  // Anyone can wrap a key of their own for a public key, so only the stack's key shows who made the plan.
  const own = store.key?.ring ?? (await workspace.configFile()).ring;
  if (own && own.id !== key.ring.id) throw stale(file, ["It was not made with the stack's present key."]);

  return {
    options: saved.options,
    memos: new Map(saved.memos),
    check(plan, basis) {
      const moves = movesBetween(saved, signedPins(opened, key, plan, basis));
      if (moves.length > 0) throw stale(file, moves);
    },
  };
}

function signedPins({ config }: Opened, key: DataKey, plan: Plan, basis: PlanBasis): PlanPins {
  return pinsOf(plan, basis, config, (value) => key.sign(encode(value), "plan"));
}

function stale(file: string, moves: readonly string[]): SettleError {
  const more = moves.length > MOVES_SHOWN ? [`and ${moves.length - MOVES_SHOWN} more`] : [];
  return new SettleError({
    code: "stale-plan",
    summary: `The plan in ${file} is stale, so nothing was changed`,
    detail: [...moves.slice(0, MOVES_SHOWN), ...more].join("\n"),
    next: { text: "Make and review a new one:", commands: [`settle preview --out ${shellWord(file)}`] },
  });
}
