import type { StateRecord } from "../model/state.ts";
import type { EnvelopeKind } from "../secrets/envelope.ts";

/** Takes a stack's records from one format to the next. */
export type Migration = (records: readonly StateRecord[]) => readonly StateRecord[];

/**
 * The first takes format 1 to 2, and so on; adding one raises the format. They run in memory when a stack is opened,
 * and its first write after that stores the result whole, so a preview upgrades nothing.
 */
export const MIGRATIONS: readonly Migration[] = [];

export const STATE_EXPORT: EnvelopeKind = { name: "state export", format: formatAfter(MIGRATIONS) };

export function formatAfter(migrations: readonly Migration[]): number {
  return migrations.length + 1;
}

export function migrate(
  records: readonly StateRecord[],
  format: number,
  migrations: readonly Migration[],
): readonly StateRecord[] {
  return migrations.slice(format - 1).reduce((current, migration) => migration(current), records);
}
