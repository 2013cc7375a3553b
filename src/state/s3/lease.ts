import { randomUUID } from "node:crypto";
import { SettleError } from "../../model/diagnostic.ts";
import { parseJson } from "../../support/parse-json.ts";
import { locked, lockLost, UNNAMED_HOLDER } from "../backend.ts";
import type { Bucket, StoredObject } from "./bucket.ts";

/** The lock object. With no `owner` it is free; it is `clean` if its last holder has no write in flight. */
interface Claim {
  readonly owner?: string;
  readonly holder?: string;
  readonly seconds?: number;
  readonly clean?: boolean;
}

export interface LeaseTerms {
  readonly bucket: Bucket;
  readonly key: string;
  readonly stack: string;
  readonly seconds: number;
}

/** A lock that lapses unless it is renewed. It keeps runs apart; the journal's fence is what makes that safe. */
export class Lease {
  readonly #owner = randomUUID();
  #etag: string | undefined;
  #renewedAt = 0;
  #renewal: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #lost = false;
  /** Its last holder did not let go, and may yet write. */
  seized = false;

  private constructor(
    private readonly terms: LeaseTerms,
    private readonly holder: string,
  ) {}

  static async take(terms: LeaseTerms, holder: string): Promise<Lease> {
    const { bucket, key, stack, seconds } = terms;
    const lease = new Lease(terms, holder);
    for (let attempt = 0; ; attempt++) {
      const stored = await bucket.get(key);
      const claim = claimIn(stored);
      // Ages come in whole seconds, so one more must pass to be sure.
      const left = claim.owner ? (claim.seconds ?? seconds) + 1 - (stored?.age ?? 0) / 1000 : 0;
      if (left > 0 || attempt === 5) {
        const lapses = `If that run has died, the lock lapses by itself within ${Math.max(1, Math.ceil(left))} s.`;
        throw locked(stack, claim.holder ?? UNNAMED_HOLDER, { lapses, breakable: true });
      }
      lease.#etag = stored?.etag;
      lease.seized = stored !== undefined && !claim.clean;
      if (await lease.#claim()) break;
    }
    await lease.#checkConditionalWrites();
    lease.#timer = setInterval(() => lease.#renew().catch(() => {}), (seconds * 1000) / 4).unref();
    return lease;
  }

  /** Returns who held it. `depose` fences that run before the lock is freed, so that it cannot fence the next one. */
  static async break({ bucket, key }: LeaseTerms, depose: () => Promise<void>): Promise<string | undefined> {
    for (let deposed: Claim = {}; ; ) {
      const stored = await bucket.get(key);
      const claim = claimIn(stored);
      if (!claim.owner) return deposed.holder;
      if (claim.owner !== deposed.owner) await depose();
      deposed = claim;
      if (await bucket.put(key, bodyOf({}), stored?.etag)) return claim.holder;
    }
  }

  /** Rejects if the lease was lost. Asks the server only if it may have lapsed, as after a suspend. */
  async confirm(): Promise<void> {
    if (Date.now() - this.#renewedAt > this.terms.seconds * 1000) await this.#renew();
    if (this.#lost) throw lockLost(this.terms.stack);
  }

  async stopRenewing(): Promise<void> {
    clearInterval(this.#timer);
    await this.#renewal;
  }

  async release(clean: boolean): Promise<void> {
    await this.stopRenewing();
    if (!this.#lost) await this.terms.bucket.put(this.terms.key, bodyOf({ clean }), this.#etag).catch(() => {});
  }

  #renew(): Promise<void> {
    const renewal = this.#renewal.then(async () => {
      this.#lost ||= !(await this.#claim());
    });
    this.#renewal = renewal.catch(() => {});
    return renewal;
  }

  async #claim(): Promise<boolean> {
    const { bucket, key, seconds } = this.terms;
    const sentAt = Date.now();
    const etag = await bucket.put(key, bodyOf({ owner: this.#owner, holder: this.holder, seconds }), this.#etag);
    if (etag === undefined) {
      // An earlier try may have landed and lost its reply.
      const stored = await bucket.get(key);
      if (claimIn(stored).owner !== this.#owner) return false;
      this.#etag = stored?.etag;
    } else {
      this.#etag = etag;
      this.#renewedAt = sentAt;
    }
    return true;
  }

  /** Some S3-compatible servers accept the header and ignore it, and then nothing would keep two runs apart. */
  async #checkConditionalWrites(): Promise<void> {
    if ((await this.terms.bucket.put(this.terms.key, bodyOf({}), undefined)) === undefined) return;
    throw new SettleError({
      code: "no-conditional-writes",
      summary: "This S3 server ignores conditional writes, so state on it cannot be locked",
      next: { text: "Use a server that honours If-None-Match and If-Match on PutObject, or PostgreSQL." },
    });
  }
}

function claimIn(stored: StoredObject | undefined): Claim {
  return (stored && (parseJson(stored.body.toString()) as Claim | undefined)) || {};
}

/** An ETag is a digest of the body, so no two bodies may be alike. */
function bodyOf(claim: Claim): Buffer {
  return Buffer.from(JSON.stringify({ ...claim, nonce: randomUUID() }));
}
