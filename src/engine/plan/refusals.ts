import type { Address } from "../../model/address.ts";
import type { ResourceDeclaration } from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { formatPath } from "../../model/path.ts";
import type { Neighbour } from "../../model/provider.ts";
import type { ResourceRecord } from "../../model/state.ts";
import type { Observer } from "../observe/observer.ts";
import type { Routes } from "../observe/routes.ts";
import { ask } from "../runtime/attempt.ts";
import type { Run } from "../runtime/context.ts";
import type { Decision } from "./decide.ts";
import { condemned, replacedRecord, type Schedule, shielded } from "./schedule.ts";

/** Reports each reason why a plan must not be carried out: protection, a type's veto, a need that nothing meets. */
export async function checkSchedule(run: Run, schedule: Schedule, routes: Routes, observer: Observer): Promise<void> {
  const refuse = (subject: ResourceDeclaration | ResourceRecord, error: unknown): void =>
    run.fail(run.blame(subject, error));
  const somethingDeferred = run.catalog.closedScopes().length > 0;
  const created = new Map<string, Address>();
  for (const [declaration, planned] of schedule.planned) {
    if (schedule.holds.has(declaration)) continue;
    if (planned.action === "create") created.set(declaration.type, declaration.address);
    const old = replacedRecord(planned);
    if (old && forbidsReplacing(declaration, old)) refuse(declaration, protectedFromReplace(declaration, planned));
    const lacks = planned.plan?.lacks;
    if (lacks && !somethingDeferred && run.catalog.suppliers(declaration, [lacks.tag]).length === 0) {
      refuse(declaration, new SettleError(lacks.problem));
    }
  }

  const going = condemned(schedule);
  await Promise.all(
    [...going].map(async (uid) => {
      const record = observer.observations.started.get(uid)?.value?.record;
      if (!record) return;
      try {
        if (schedule.orphans.has(uid) && shielded(run, record, "protect")) {
          throw protectedFromDelete(record, created.get(record.type));
        }
        if (!shielded(run, record, "retainOnDelete")) await askForVeto(run, record, going, routes, observer);
      } catch (error) {
        refuse(record, error);
      }
    }),
  );
}

async function askForVeto(
  run: Run,
  record: ResourceRecord,
  going: ReadonlySet<string>,
  routes: Routes,
  observer: Observer,
): Promise<void> {
  const type = await observer.typeOf(record, await routes.to(record.provider).result);
  if (!type.vetoDelete) return;
  const others = [...run.ledger.resources.values()].flatMap((other): Neighbour[] => {
    const seen = observer.observations.of(other.uid).value;
    if (other.uid === record.uid || other.provider !== record.provider || seen?.gone) return [];
    return [{ type: other.type, object: (seen?.record ?? other).object, stays: !going.has(other.uid) }];
  });
  const problem = await ask(run, record.address, async (context) => type.vetoDelete?.(record.object, others, context));
  if (problem) throw new SettleError(problem);
}

/** An object that arrives from another address brings its protection along, until the move is stored. */
export function forbidsReplacing({ protect, address }: ResourceDeclaration, old: ResourceRecord): boolean {
  return protect || (old.address !== address && old.options.protect === true);
}

export function protectedFromReplace({ address }: ResourceDeclaration, decision: Decision): SettleError {
  const paths = decision.changes.filter((change) => change.forcesReplacement).map(({ path }) => formatPath(path));
  return new SettleError({
    code: "protected",
    summary: `${address} is protected, and ${decision.forcedBy ? "may have to" : "would"} be replaced`,
    detail: `Cause: ${decision.reason ?? `a change to ${paths.join(", ") || "its inputs"}`}.`,
    next: {
      text: "Undo the change, or set `protect: false`. If only its name in the program should change, use `aliases`.",
    },
  });
}

export function protectedFromDelete({ address }: ResourceRecord, successor?: Address): SettleError {
  const rename = `If it was renamed${successor ? ` to ${successor}` : ""}, give the new name \`aliases: ["${address}"]\`.`;
  return new SettleError({
    code: "protected",
    summary: `${address} is protected, and would be deleted`,
    next: { text: `${rename} To delete it, declare it with \`protect: false\` and run \`settle up\` first.` },
  });
}
