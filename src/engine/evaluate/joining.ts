import type { ResourceDeclaration } from "../../model/declaration.ts";
import type { Joins } from "../runtime/joins.ts";
import type { Trace } from "./expressions.ts";

/**
 * Puts a join in place of the many resources that a trace uses, since each reader of its value copies the trace.
 * Those that are `replaced` stay among its changes by name, because the order of deletes turns on them.
 */
export async function joinUses(
  joins: Joins,
  trace: Trace,
  replaced: (member: ResourceDeclaration) => Promise<boolean>,
): Promise<void> {
  const members = trace.uses.size < joins.size ? [] : [...trace.uses].filter((used) => used.kind === "resource");
  if (members.length < joins.size) return;
  const join = joins.of(members);
  for (const member of members) trace.uses.delete(member);
  trace.uses.add(join);
  for (const part of ["changing", "sources"] as const) {
    const listed = members.filter(({ address }) => trace[part].has(address));
    for (const { address } of listed) join[part].add(address);
    if (listed.length < joins.size) continue;
    for (const member of listed) if (!(await replaced(member))) trace[part].delete(member.address);
    trace[part].add(join.address);
  }
}
