// What the programs so far have said of each record. The judge goes by this, and not by what the engine stored.
import { needsOf } from "../layout.ts";

export const GUARDS = ["protect", "retainOnDelete"];

/**
 * A run that is cut short leaves it open which of two programs a record follows. So a guard is `"sure"`, `"maybe"` or
 * absent, and the edges are all that it may have: the uids that it `needs`, the groups that it `awaits`, and the
 * `addresses` that put it in groups of its own.
 */
const BLANK = { needs: [], awaits: [], addresses: [] };

const union = (a, b) => [...new Set([...a, ...b])];

export class History {
  /** By uid. An entry outlives its record, and is replaced rather than changed. */
  entries = new Map();

  of(uid) {
    return this.entries.get(uid) ?? BLANK;
  }

  /** With what it needs through records that have since been forgotten. */
  through(uid, isForgotten) {
    const [reached, awaits] = [new Set([uid]), new Set<string>()];
    for (const each of reached) {
      if (each !== uid && !isForgotten(each)) continue;
      for (const next of this.of(each).needs) reached.add(next);
      for (const group of this.of(each).awaits) {
        awaits.add(group);
        for (const [member, { addresses }] of this.entries)
          if (isForgotten(member) && addresses.some((address) => address.includes(group))) reached.add(member);
      }
    }
    return { ...this.of(uid), reaches: [...reached], awaits: [...awaits] };
  }

  amend(uid, change) {
    this.entries.set(uid, { ...this.of(uid), ...change });
  }

  /** A record was written for this node. With `exactly`, nothing is left of earlier programs. */
  follow(world, laid, { uid }, node, exactly = false) {
    const was = exactly ? BLANK : this.of(uid);
    const needs = needsOf(node, laid);
    const scopes = needs.flatMap((each) => (each.scope ? [`${each.scope.name}/`] : []));
    this.amend(uid, {
      exact: exactly,
      needs: union(
        was.needs,
        needs.flatMap((each) => world.recordAt(each.address)?.uid ?? []),
      ),
      awaits: union(was.awaits, node.awaits === undefined ? scopes : [...scopes, `box${node.awaits}/`]),
      addresses: union(was.addresses, [node.address]),
    });
    if (exactly) for (const guard of GUARDS) this.amend(uid, { [guard]: node[guard] && "sure" });
  }

  lift(guard) {
    for (const uid of this.entries.keys()) this.amend(uid, { [guard]: undefined });
  }
}
