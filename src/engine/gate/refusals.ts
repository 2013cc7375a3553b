import type { Address } from "../../model/address.ts";
import type { ResourceDeclaration } from "../../model/declaration.ts";
import { type Problem, SettleError } from "../../model/diagnostic.ts";
import { GATE } from "../../model/formula.ts";
import { formatPath } from "../../model/path.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { type Decision, doubtOf, reasonOf } from "../plan/decide.ts";

/* What the gate says when it says no, or warns. */

const MOST_NAMED = 5;

export function protectedFromReplace({ address, inputs }: ResourceDeclaration, decision: Decision): SettleError {
  const paths = decision.changes.filter((change) => change.forcesReplacement).map(({ path }) => formatPath(path));
  return new SettleError({
    code: "protected",
    summary: `${address} is protected, and ${doubtOf(decision) ? "may have to" : "would"} be replaced`,
    detail: `Cause: ${reasonOf(decision) ?? `a change to ${paths.join(", ") || "its inputs"}`}.`,
    next: {
      text:
        inputs[0]?.[0] === GATE
          ? "Undo the change, or take `prevent_destroy` off its block (or `protect` off its module)."
          : "Undo the change, or set `protect: false`. If only its name in the program should change, use `aliases`.",
    },
  });
}

export function protectedFromDelete({ address, about }: ResourceRecord, successor?: Address): SettleError {
  const rename = `If it was renamed${successor ? ` to ${successor}` : ""}, give the new name \`aliases: ["${address}"]\`.`;
  return new SettleError({
    code: "protected",
    summary: `${address} is protected, and would be deleted`,
    next: {
      text: about?.[GATE]
        ? "If it was renamed, add a `moved` block, and to let go of it, a `removed` block. To delete it, run `settle up` with its block in place and no `prevent_destroy` or `protect`, and then remove it."
        : `${rename} To delete it, declare it with \`protect: false\` and run \`settle up\` first.`,
    },
  });
}

export function tearDownNeedsProgram({ address }: ResourceRecord): SettleError {
  return new SettleError({
    code: "tear-down-needs-program",
    summary: `${address} has a command to run before it is deleted, and the program that holds it could not be run`,
    next: { text: "Mend the program, and run again." },
  });
}

export function protectedVanished({ address }: ResourceDeclaration): SettleError {
  return new SettleError({
    code: "protected-vanished",
    summary: `${address} is protected, and its object vanished during this run`,
    detail: "It was not made again: a new one would be empty, and the plan did not show that.",
    next: {
      text: "Find out what deleted it, and restore it if you can. The next plan shows a create if it is still gone.",
    },
  });
}

export function nameNotFree({ address, key }: ResourceRecord): SettleError {
  return new SettleError({
    code: "name-not-free",
    summary: `${address} cannot be replaced: the old object is retained, and keeps the name "${key}"`,
    next: { text: "Give the new one another name, undo the change, or take `retainOnDelete` off." },
  });
}

export function nameStillHeld({ address, key }: ResourceRecord): SettleError {
  return new SettleError({
    code: "duplicate-object",
    summary: `Its physical name "${key}" is still held by ${address}`,
    next: { text: "Rename or remove that one in a run of its own first." },
  });
}

export function mayBeSameObject(record: ResourceRecord, other: Address, why: string): SettleError {
  return new SettleError({
    code: "may-be-same-object",
    summary: `Deleting ${record.address} might delete ${other}, which is ${why}`,
    detail: "Their ids are alike, and nothing shows that they are different objects.",
    next: {
      text: `If they are different, delete ${record.address} in a run in which the other is not ${why}. If they are one, forget it:`,
      commands: [`settle state rm ${record.address}`],
    },
  });
}

export function retainedMayGo(host: Address, retained: readonly Address[]): Problem {
  return {
    code: "retained-may-go",
    address: host,
    summary: `Retained objects may go with ${host}, which their provider points into`,
    detail: `No delete is sent for ${someOf(retained)}.`,
    next: { text: `To keep them, give ${host} \`retainOnDelete\` too.` },
  };
}

export function wouldCascade(container: Address, contents: readonly ResourceRecord[]): SettleError {
  return new SettleError({
    code: "delete-would-cascade",
    summary: `Deleting ${container} would also delete objects in it that are meant to stay`,
    detail: `${someOf(contents.map(({ address }) => address))}.`,
    next: { text: `Give ${container} \`retainOnDelete\` too, or let those be deleted with it.` },
  });
}

function someOf(addresses: readonly Address[]): string {
  const more = addresses.length > MOST_NAMED ? ` and ${addresses.length - MOST_NAMED} more` : "";
  return `${addresses.slice(0, MOST_NAMED).join(", ")}${more}`;
}
