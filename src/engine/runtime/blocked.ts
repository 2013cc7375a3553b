import type { Address } from "../../model/address.ts";
import { type Diagnostic, type InputSite, messageOf, SettleError, type Site } from "../../model/diagnostic.ts";
import { DeferredError, UnreachableError } from "../../model/errors.ts";

export type Cause = "error" | "could-not-ask" | "in-doubt" | "not-targeted" | "interrupted";

/** What a task rejects with. It passes unchanged to everything that waits, so each knows the root of its trouble. */
export class Blocked {
  constructor(
    readonly cause: Cause,
    readonly address: Address | undefined,
    readonly diagnostics: readonly Diagnostic[] = [],
  ) {}

  /** Why the step at `address` did not happen: its own failure, or that of something it waited for. */
  reasonFor(address: Address): string {
    if (this.cause === "interrupted") return "interrupted";
    if (address === this.address) return this.diagnostics[0]?.summary ?? "not targeted";
    const words = {
      error: "failed",
      "could-not-ask": "could not be asked",
      "in-doubt": "is in doubt",
      "not-targeted": "is not targeted",
    };
    return `${this.address ?? "something that it needs"} ${words[this.cause]}`;
  }
}

export const INTERRUPTED: Blocked = new Blocked("interrupted", undefined);

export interface Subject {
  readonly address?: Address;
  readonly site?: InputSite;
}

/** Pins anything thrown on the declaration or record that was being worked on. */
export function blame({ address, site }: Subject, error: unknown, thrownAt?: Site): Blocked {
  if (error instanceof Blocked) return error;
  if (error instanceof DeferredError && error.cause) return blame({ address, site }, error.cause, thrownAt);
  if (error instanceof UnreachableError) return couldNotAsk({ address, site }, messageOf(error));
  const diagnostics: readonly Diagnostic[] =
    error instanceof SettleError
      ? error.diagnostics
      : [{ severity: "error", code: "operation-failed", summary: messageOf(error), position: thrownAt?.() }];
  return new Blocked(
    "error",
    address,
    diagnostics.map((each) => ({
      ...each,
      address: each.address ?? address,
      position: each.position ?? site?.(each.path),
    })),
  );
}

export function couldNotAsk({ address, site }: Subject, reason: string, next?: Diagnostic["next"]): Blocked {
  return new Blocked("could-not-ask", address, [
    {
      severity: "error",
      code: "could-not-ask",
      summary: `Could not ask: ${reason}`,
      address,
      position: site?.(),
      next,
    },
  ]);
}
