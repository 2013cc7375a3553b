import type { Address } from "../../model/address.ts";
import type { Done, Operation, Progress, RunEvent } from "../../model/events.ts";
import { keyOf } from "../progress/board.ts";
import type { Relations } from "../render/relations.ts";

export interface Segment {
  readonly phase: Progress["phase"];
  readonly detail: string | undefined;
  readonly start: number;
  end: number;
}

/** One operation, from its first event to its last. */
export interface Lane {
  readonly address: Address;
  readonly operation: Operation;
  readonly start: number;
  end: number;
  readonly segments: Segment[];
  done?: Done;
}

/** The operations that followed the plan, in the order in which they started. */
export function lanesOf(events: readonly RunEvent[], endedAt: number): Lane[] {
  const lanes: Lane[] = [];
  const open = new Map<string, Lane>();
  for (const event of events.slice(events.findIndex(({ type }) => type === "plan") + 1)) {
    if (event.type !== "progress" && event.type !== "done") continue;
    const { address, operation, at } = event;
    let lane = open.get(keyOf(event));
    const last = lane?.segments.at(-1);
    if (last) last.end = at;
    if (event.type === "done") {
      if (lane) Object.assign(lane, { end: at, done: event });
      open.delete(keyOf(event));
      continue;
    }
    if (!lane) {
      lane = { address, operation, start: at, end: endedAt, segments: [] };
      lanes.push(lane);
      open.set(keyOf(event), lane);
    }
    lane.segments.push({ phase: event.phase, detail: event.detail, start: at, end: endedAt });
  }
  return lanes;
}

/** The chain that decided the run's length: from the last to end, back through whatever each one last waited for. */
export function criticalPath(lanes: readonly Lane[], relations: Relations): Lane[] {
  const within = new Map<Address, Lane[]>();
  for (const lane of lanes) {
    for (const address of [lane.address, ...relations.groupsOf(lane.address)]) {
      const known = within.get(address);
      if (known) known.push(lane);
      else within.set(address, [lane]);
    }
  }
  const path = new Set<Lane>();
  let lane = latest(lanes);
  while (lane) {
    path.add(lane);
    const { start } = lane;
    const before = neighboursOf(lane, relations)
      .flatMap((address) => within.get(address) ?? [])
      .filter((other) => !path.has(other) && other.start <= start);
    // What is usable early releases its dependents before it ends.
    lane = latest(before.filter((other) => other.end <= start)) ?? latest(before);
  }
  return [...path].reverse();
}

/** A delete waits for its dependents; anything else for what it uses, and for what the scopes around it waited for. */
function neighboursOf({ address, operation }: Lane, relations: Relations): Address[] {
  if (operation === "delete") return [address, ...relations.dependentsOf(address)];
  return [address, ...[address, ...relations.groupsOf(address)].flatMap((each) => relations.uses(each))];
}

function latest(lanes: readonly Lane[]): Lane | undefined {
  return lanes.reduce<Lane | undefined>((best, lane) => (best && best.end > lane.end ? best : lane), undefined);
}
