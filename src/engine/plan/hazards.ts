import type { Address } from "../../model/address.ts";
import { type Problem, SettleError } from "../../model/diagnostic.ts";
import { asUid } from "../../model/state.ts";
import type { Run } from "../runtime/context.ts";
import type { Link } from "./cycles.ts";
import type { Schedule } from "./schedule.ts";
import type { Reason } from "./waits.ts";

/**
 * Says what it means that a wait gives way: nothing, a warning, or a refusal, which is thrown. The plan and execution
 * both call this, and a warning that the plan gave is not repeated.
 */
export function reportHazard(run: Run, schedule: Schedule, { from, wait }: Link): void {
  const address = addressOf(run, schedule, from.name);
  // A chain of indirect waits is reported once, at the delete that it starts from.
  if (from.kind === "clear") return;
  const hazard = hazardOf(wait.reason, address, addressOf(run, schedule, wait.about ?? wait.on.name));
  // A record that is only forgotten leaves its object to whatever still needs it.
  if (!hazard || schedule.spared.has(asUid(from.name))) {
    if (wait.reason === "claimant") run.reporter.warn({ address, ...FORGOTTEN_BEFORE_CLAIM });
    return;
  }
  if (wait.reason === "claimant") throw new SettleError({ address, ...hazard });
  run.reporter.warn({ address, ...hazard });
}

const FORGOTTEN_BEFORE_CLAIM: Problem = {
  code: "forgotten-before-claim",
  summary: "Forgotten before a deferred scope or import can claim it",
  detail: "Its object stays. If it has only moved into that scope, a second one is made there.",
  next: { text: "If it has moved, make the move and the replacement in separate runs." },
};

function hazardOf(reason: Reason, address: Address, other: Address): Problem | undefined {
  switch (reason) {
    case "claimant":
      return {
        code: "unsafe-order",
        summary: `${address} would be deleted before a deferred scope or import can claim it`,
        detail: "That cannot be worked out until a replacement is done, and the replacement waits for this delete.",
        next: {
          text: "If it has moved, make the move and the replacement in separate runs. If it is meant to go, delete it first:",
          commands: [`settle up --target ${address}`],
        },
      };
    case "dependent":
    case "former-dependent":
      return {
        code: "deleted-before-user",
        summary: `Deleted before ${other} has let go of it`,
        detail: `${other} cannot be changed until something that waits for this delete is done.`,
        next: {
          text: `Take ${other} off it in a run of its own first, or give what is replaced \`createBeforeDelete\`.`,
        },
      };
    case "indirect":
      return {
        code: "deleted-before-user",
        summary: `Deleted before a removed resource that reaches it through ${other}`,
        detail: "That resource cannot be deleted until something that waits for this delete is done.",
        next: { text: "Remove it in a run of its own first, or give this one `createBeforeDelete`." },
      };
    case "successor":
      return {
        code: "deleted-before-successor",
        summary: "Deleted before its replacement is ready",
        detail: "The replacement needs its physical name, or something else that waits for this delete.",
        next: {
          text: "To avoid the gap, give the replacement a name of its own, and change nothing else in that run.",
        },
      };
    case "late-key":
      return {
        code: "deleted-before-claim",
        summary: "Deleted before every physical name of its type is known",
        detail: "If it has only moved to a resource whose name is not known yet, it is made again instead of kept.",
        next: { text: "If it has moved, make the move and the replacement in separate runs." },
      };
    case "scope-guard":
      return {
        code: "deleted-before-guard",
        summary: `Deleted before ${other}, which guards its scope, is ready`,
        detail: `${other} itself waits for this delete.`,
        next: { text: "Make the two changes in separate runs." },
      };
    default:
      return undefined;
  }
}

/** A job is named by a record's uid, or else by an address. */
export function addressOf({ claims, ledger }: Run, { edges }: Schedule, name: string): Address {
  const uid = asUid(name);
  return claims.ownerOf(uid)?.address ?? (ledger.resources.get(uid) ?? edges.recordAt(name))?.address ?? name;
}
