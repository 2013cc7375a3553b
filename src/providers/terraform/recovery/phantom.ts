import { randomBytes } from "node:crypto";
import type { CallContext } from "../../../model/provider.ts";
import { type Attributes, attribute } from "../../../model/value.ts";
import { encode } from "../../../model/value-codec.ts";
import type { TypeParts } from "../resource-type.ts";
import type { Instance } from "../stored.ts";
import { fetchIfThere } from "./probe.ts";

/**
 * Some types read any name as present: Vault answers with an empty policy for one that does not exist. So `live` is
 * compared with the answer for a random, unused name. `values` are the inputs or outputs that name it.
 */
export async function isPhantom(
  { instances, naming, nameOf, isAbsent }: TypeParts,
  live: Instance,
  values: Attributes,
  context: CallContext,
): Promise<boolean> {
  const part = naming?.attributes.includes("name") ? "name" : (naming?.attributes.at(-1) ?? "");
  const name = attribute(values, part);
  if (typeof name !== "string" || live.token !== undefined) return false;
  const unused = `s${randomBytes(6).toString("hex")}`;
  const decoy = { ...values, [part]: unused };
  const id = nameOf?.(decoy);
  if (id === undefined || (await isAbsent(decoy, context))) return false;
  const nothing = await fetchIfThere(instances, id, context).catch(() => undefined);
  const spelt = JSON.stringify(name).slice(1, -1);
  return nothing !== undefined && encode(nothing.state).replaceAll(unused, () => spelt) === encode(live.state);
}
