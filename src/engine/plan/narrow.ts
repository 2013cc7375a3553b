import type { Group, ResourceDeclaration } from "../../model/declaration.ts";
import type { Run } from "../runtime/context.ts";
import { notTargeted } from "./holds.ts";
import type { Planner } from "./planner.ts";
import { type Schedule, usedBy } from "./schedule.ts";
import type { Selection } from "./selection.ts";

type Node = ResourceDeclaration | Group;

/** Holds what `--target` leaves out and `--exclude` names. */
export function narrow(run: Run, planner: Planner, schedule: Schedule, selection: Selection): void {
  const nodes = [...run.catalog.resources.values(), ...run.catalog.groups.values()];
  const wanted = selection.narrowed ? neededByTargets(run, planner, schedule, selection, nodes) : undefined;
  for (const node of nodes) {
    if (node.kind === "component") continue;
    const root = schedule.holds.get(node)?.address;
    // Until a move is stored, either of its two addresses excludes it.
    const former = node.kind === "resource" ? run.claims.recordOf(node)?.address : undefined;
    if (wanted?.has(node) === false || selection.excludes(node.address) || selection.excludes(former ?? node.address))
      schedule.holds.set(node, notTargeted(node.address));
    else if (root !== undefined && selection.excludes(root)) schedule.holds.set(node, notTargeted(root));
  }
}

/** The targets, what they depend on, and the scopes that have to be expanded to reach either. */
function neededByTargets(
  run: Run,
  planner: Planner,
  schedule: Schedule,
  selection: Selection,
  nodes: readonly Node[],
): Set<Node> {
  const taken = new Set(nodes.filter((node) => selection.targets(node.address)));
  const expanded = new Set<Group>();
  const expand = (scope: Group | undefined): void => {
    if (scope?.kind !== "scope" || expanded.has(scope)) return;
    expanded.add(scope);
    for (const used of planner.pass.opened.of(scope).value?.trace.uses ?? []) taken.add(used);
    scope.groups.forEach(expand);
  };
  for (const address of selection.named) expand(run.catalog.closedScopeOver({ address }));
  for (const node of taken) {
    for (const used of usedBy(run, schedule, node)) taken.add(used);
    node.groups.forEach(expand);
    if (node.kind !== "resource") expand(node);
    // A resource that reads a deferred scope's result needs all that the scope will declare.
    else
      for (const address of schedule.planned.get(node)?.resolved.trace.changing ?? []) {
        const group = run.catalog.groups.get(address);
        if (group) taken.add(group);
      }
  }
  return new Set([...taken, ...expanded]);
}
