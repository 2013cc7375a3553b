import type { Address } from "../../model/address.ts";
import type { RecordRules } from "../../model/declaration.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import type { Run } from "./context.ts";

/** Applies a program's moves before anything is claimed. An alias cannot, since a deferred scope hides it. */
export class Moves {
  readonly #arrivals = new Map<Address, Uid>();

  constructor(private readonly run: Run) {}

  follow(rules: RecordRules): void {
    const { catalog, claims, ledger, reporter } = this.run;
    const isStored = (address: Address): boolean => ledger.at(address) !== undefined;
    const wanted = new Map<Uid, Address>();
    for (const { uid, address, deposed } of ledger.resources.values()) {
      const to = deposed || claims.ownerOf(uid) || catalog.moves.has(uid) ? undefined : rules.moveOf(address, isStored);
      if (to !== undefined) wanted.set(uid, to);
    }
    for (const [uid, to] of wanted) {
      const holder = this.recordAt(to);
      if (!holder || (holder.address === to && wanted.has(holder.uid))) {
        catalog.moves.set(uid, to);
        this.#arrivals.set(to, uid);
      } else {
        reporter.warn({
          code: "move-blocked",
          address: ledger.resources.get(uid)?.address,
          summary: `It is not moved to ${to}, since another object is there`,
          next: { text: "Forget the one that is not wanted with `settle state rm`, or let this one be deleted." },
        });
      }
    }
  }

  /** The record that holds an address once all have moved. */
  recordAt(address: Address): ResourceRecord | undefined {
    const { catalog, ledger } = this.run;
    const arrival = this.#arrivals.get(address);
    if (arrival && ledger.resources.has(arrival)) return ledger.resources.get(arrival);
    const stored = ledger.at(address);
    return stored && catalog.addressOf(stored) === address ? stored : undefined;
  }
}
