import type { Address } from "../../model/address.ts";
import type { Clock } from "../../model/clock.ts";
import type { Diagnostic, Position, Problem } from "../../model/diagnostic.ts";
import type { EventBody, RunEvent, Summary } from "../../model/events.ts";
import { extend } from "../../model/extend.ts";
import type { SecretRegistry } from "../../model/secrets.ts";
import type { Blocked, Cause } from "./blocked.ts";

const REPEATS_SHOWN = 3;

/** The run's one way out: masks free text, drops repeats, and remembers enough to say how the run ended. */
export class Reporter {
  readonly diagnostics: Diagnostic[] = [];
  readonly #causes = new Set<Cause>();
  readonly #reported = new Set<Blocked | string>();
  readonly #outages = new Map<string, number>();

  constructor(
    private readonly send: (event: RunEvent) => void,
    private readonly clock: Clock,
    private readonly secrets: SecretRegistry,
    private readonly declaredAt: (address: Address) => Position | undefined,
  ) {}

  emit(body: EventBody): void {
    const event = extend<EventBody, { at: number; detail?: string; message?: string }>(body, { at: this.clock.now() });
    if (event.detail) event.detail = this.secrets.mask(event.detail);
    if (event.message) event.message = this.secrets.mask(event.message);
    this.send(event);
  }

  warn(problem: Problem): void {
    this.#say({ ...problem, severity: "warning" });
  }

  fail(blocked: Blocked): void {
    if (this.#reported.has(blocked)) return;
    this.#reported.add(blocked);
    this.#causes.add(blocked.cause);
    for (const diagnostic of blocked.diagnostics) {
      // One outage fails many records in the same words. The plan lists them all, so a few errors are enough.
      const repeats = blocked.cause === "could-not-ask" ? (this.#outages.get(diagnostic.summary) ?? 0) + 1 : 0;
      if (repeats > 0) this.#outages.set(diagnostic.summary, repeats);
      if (repeats <= REPEATS_SHOWN) this.#say(diagnostic);
    }
  }

  get hasErrors(): boolean {
    return this.#causes.has("error");
  }

  get outcome(): Summary["outcome"] {
    if (this.#causes.has("interrupted")) return "interrupted";
    if (this.hasErrors || this.#causes.has("in-doubt")) return "failed";
    return this.#causes.has("could-not-ask") ? "could-not-ask" : "done";
  }

  #say(raw: Diagnostic): void {
    const text = JSON.stringify(raw);
    if (this.#reported.has(text)) return;
    this.#reported.add(text);
    const mask = (words: string): string => this.secrets.mask(words);
    const diagnostic: Diagnostic = {
      ...raw,
      // A diagnostic about a record has no position. If the program still declares its address, that gives one.
      position: raw.position ?? (raw.address === undefined ? undefined : this.declaredAt(raw.address)),
      summary: mask(raw.summary),
      detail: raw.detail && mask(raw.detail),
      path: raw.path?.map((step) => (typeof step === "string" ? mask(step) : step)),
      next: raw.next && { text: mask(raw.next.text), commands: raw.next.commands?.map(mask) },
    };
    this.diagnostics.push(diagnostic);
    this.send({ type: "diagnostic", ...diagnostic, at: this.clock.now() });
  }
}
