import { SettleError } from "../../model/diagnostic.ts";
import type { ResourceType } from "../../model/provider.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { ask } from "../runtime/attempt.ts";
import type { Run } from "../runtime/context.ts";
import type { Observer, PresentRecord } from "./observer.ts";

/** Gives a record that has no object yet the one with this import id. `isHere` says which providers lead to it. */
export async function adopt(
  run: Run,
  observer: Observer,
  type: ResourceType,
  empty: ResourceRecord,
  id: string,
  isHere: (providerUid: string) => boolean,
): Promise<PresentRecord> {
  const object = await ask(run, empty.address, (context) => type.import(id, empty.object.inputs, context));
  if (!object) {
    throw new SettleError({
      code: "import-not-found",
      summary: `There is no ${empty.type} with the id "${id}" to import`,
      next: { text: "Check the id. To create the resource instead, leave the import out." },
    });
  }
  const holder = run.ledger
    .holding(empty.type, object)
    .find((other) => other.uid !== empty.uid && !other.options.repeatable && isHere(other.provider));
  if (holder) {
    throw new SettleError({
      code: "already-managed",
      summary: `"${id}" is already managed as ${holder.address}`,
      next: { text: `To rename it, use \`aliases: ["${holder.address}"]\` instead of an import.` },
    });
  }
  const record: ResourceRecord = { ...empty, status: "unready", replaces: undefined, object };
  const observed = await observer.observe(record, type);
  const presence = observed.gone ? undefined : observed.presence;
  const status = presence?.status === "ready" ? "ready" : "unready";
  return { gone: false, record: { ...record, status }, presence: presence && { ...presence, drift: undefined } };
}
