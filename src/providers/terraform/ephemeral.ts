import type { Problem } from "../../model/diagnostic.ts";
import type { Host } from "./host.ts";
import { failureIn } from "./plugin/diagnostics.ts";
import type { Response, WireValue } from "./plugin/messages.ts";

/** What the type of a lookup starts with when it is an ephemeral resource. */
export const EPHEMERAL_TYPE = "ephemeral.";

const LONGEST_TIMER = 2 ** 31 - 1;
const RENEW_EARLY = 1000;

interface Lease {
  readonly type: string;
  data: Uint8Array | undefined;
  timer?: NodeJS.Timeout;
}

/**
 * The ephemeral resources that one provider has open. Each lasts until the run ends, since a delete may still go
 * through a connection that was made with it at plan.
 */
export class Leases {
  readonly #open = new Set<Lease>();

  constructor(
    private readonly host: Host,
    private readonly warn: (problem: Problem) => void,
  ) {}

  async open(type: string, config: WireValue): Promise<Response<"openEphemeral">> {
    const reply = await this.host.ask("openEphemeral", { type_name: type, config });
    if (failureIn(reply, "lookup-failed")) return reply;
    const lease: Lease = { type, data: reply.private };
    this.#open.add(lease);
    this.#schedule(lease, reply.renew_at);
    return reply;
  }

  async close(): Promise<void> {
    const leases = [...this.#open];
    this.#open.clear();
    for (const lease of leases) clearTimeout(lease.timer);
    await Promise.all(leases.map((lease) => this.#send("closeEphemeral", lease)));
  }

  #schedule(lease: Lease, at: { seconds?: number } | undefined): void {
    if (at?.seconds === undefined || !this.#open.has(lease)) return;
    const renew = async (): Promise<void> => {
      const reply = await this.#send("renewEphemeral", lease);
      lease.data = reply?.private ?? lease.data;
      this.#schedule(lease, reply?.renew_at);
    };
    lease.timer = setTimeout(
      renew,
      Math.min(LONGEST_TIMER, Math.max(RENEW_EARLY, at.seconds * 1000 - Date.now() - RENEW_EARLY)),
    );
  }

  /** A failure only warns: what uses the value will fail by itself, if it has run out. */
  async #send(
    name: "renewEphemeral" | "closeEphemeral",
    { type, data }: Lease,
  ): Promise<Response<"renewEphemeral"> | undefined> {
    const reply = await this.host.ask(name, { type_name: type, private: data }).catch((error: Error) => error);
    const failure = reply instanceof Error ? reply : failureIn(reply, "ephemeral-failed", this.warn);
    if (!failure) return reply as Response<"renewEphemeral">;
    const summary = `An ephemeral ${type} could not be ${name === "renewEphemeral" ? "renewed" : "closed"}`;
    this.warn({ code: "ephemeral-failed", summary, detail: failure.message });
    return undefined;
  }
}
