import { SettleError } from "../../model/diagnostic.ts";
import type { InUseError } from "../../model/errors.ts";
import { asUid, type ResourceRecord } from "../../model/state.ts";
import type { Wait } from "../plan/waits.ts";
import type { Run } from "../runtime/context.ts";

/** How long a delete is refused before its waiting dependents are taken for the cause. */
const GRACE = 10_000;

/** Ends a delete's attempt so that its replacement can be created first. */
export const OVERTAKEN = Symbol("overtaken");

interface Circumstances {
  mayOvertake(): boolean;
  /** The program has said how long this delete may take. */
  readonly patient: boolean;
  /** This run deleted dependents of it, and what they left behind may take long to let go. */
  dependentsWent(): boolean;
}

/**
 * A delete that went ahead of its dependents, and is refused as in use. If they are what holds it, no retry can
 * succeed: a machine keeps its firewall until the new firewall exists, and that is made only once the old one is gone.
 */
export class InUseDeadlock {
  readonly #waiting: readonly ResourceRecord[];
  #since: number | undefined;

  /** `broken` are the delete's waits that gave way. */
  constructor(
    private readonly run: Run,
    broken: readonly Wait[],
    private readonly circumstances: Circumstances,
  ) {
    this.#waiting = broken
      .filter(({ reason }) => reason === "outlives" || reason === "former-dependent" || reason === "dependent")
      .flatMap(({ about }) => run.ledger.resources.get(asUid(about ?? "")) ?? []);
  }

  /** What to end the attempt with; undefined to try again. */
  judge(refusal: InUseError): SettleError | typeof OVERTAKEN | undefined {
    const { run, circumstances } = this;
    this.#since ??= run.clock.now();
    if (this.#waiting.length === 0 || run.clock.now() - this.#since < GRACE) return undefined;
    if (circumstances.mayOvertake()) return OVERTAKEN;
    const named = this.#waiting.find(({ object }) => refusal.message.includes(object.id));
    const othersBusy = [...run.attempts].some(({ phase }) => phase !== "parked");
    if (othersBusy || (!named && (circumstances.patient || circumstances.dependentsWent()))) return undefined;
    return new SettleError({
      code: "still-in-use",
      summary: `Still in use, and ${(named ?? this.#waiting[0])?.address} cannot let go of it until it is deleted`,
      detail: `${refusal.message}\nIt was left as it is.`,
      next: {
        text: "Give what is replaced `createBeforeDelete` and a new name, or take its dependents off it in a run of its own. If it is only slow to be released, `timeouts.delete` makes Settle wait.",
      },
    });
  }
}
