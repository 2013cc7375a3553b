import type { Assurances } from "../../model/provider.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import { pinnedSettings, settingsOf } from "../observe/relocation.ts";

/** Undefined while its provider cannot be asked. */
export async function assurancesOf({ declaration, view, inputs, key }: Resolved): Promise<Assurances | undefined> {
  const { connection } = view;
  if (!connection) return undefined;
  const type = await connection.provider.resourceType(declaration.type, declaration.rule);
  const observed = "what its type observes";
  const recovery = type.find
    ? "its type finds what an interrupted create made"
    : declaration.traits.repeatable
      ? "an interrupted create is harmless to repeat"
      : "nothing: an interrupted create is left in doubt";
  const isNamed = (key ?? type.deriveKey?.(inputs.value)) !== undefined;
  const settings = Object.keys(pinnedSettings(settingsOf(view)));
  const unpinned = view.hosts.length > 0 ? "the resource that its provider points into" : "nothing: it is not pinned";
  const own = type.assurances?.(inputs.value);
  return {
    ready: observed,
    gone: observed,
    recovery,
    target: connection.identity ?? (settings.length > 0 ? `its provider's ${settings.join(", ")}` : unpinned),
    ...own,
    name: [isNamed ? "its inputs, so a rename is a move" : "its address, so a rename needs `aliases`", own?.name]
      .filter(Boolean)
      .join("; "),
  };
}
