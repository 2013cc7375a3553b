import type { Address } from "../../model/address.ts";
import type { Declaration } from "../../model/declaration.ts";
import { type Problem, SettleError, type Site } from "../../model/diagnostic.ts";
import type { Placement } from "../sdk/placement.ts";
import { currentActivity } from "./activity.ts";
import { isLoadingCachedModule } from "./module-cache.ts";
import type { ProgramRun } from "./run.ts";
import { isAnotherCopyRunning } from "./running-copy.ts";
import { captureCallStack, Sources } from "./sources.ts";

/** Stack frames captured at each declaration and property read. If none is the user's, the group's line is shown. */
const SITE_DEPTH = 8;

/** One piece of the user's code that the engine calls, and what it has declared so far. */
export class Frame {
  readonly declarations: Declaration[] = [];
  /** Its declarations have gone to the engine, or it failed. */
  closed = false;
  /** By class name: what lies inside the latest component of that class. */
  latestComponents?: Map<string, Placement>;
  #claims?: Map<string, Site>;
  #counters?: Map<string, number>;

  constructor(
    readonly run: ProgramRun,
    readonly kind: "program" | "expand" | "built-in" | "apply" | "effect" | "policy",
    readonly placement: Placement,
    /** Tells its lookups from those of other callbacks in the same scope. */
    readonly label = "",
  ) {}

  /** Counts things that have no name of their own. */
  next(series: string): string {
    this.#counters ??= new Map();
    const number = (this.#counters.get(series) ?? 0) + 1;
    this.#counters.set(series, number);
    return `${this.label}${number}`;
  }

  claimant(key: string): Site | undefined {
    return this.#claims?.get(key);
  }

  reserve(key: string, site: Site): void {
    this.#claims ??= new Map();
    this.#claims.set(key, site);
  }

  /** Scopes never share a prefix, so an address that is unique in its frame is unique in the run. */
  claim(address: Address, site: Site): void {
    const first = this.claimant(address);
    if (first) {
      throw misuse(site, {
        code: "duplicate-name",
        summary: `${address} is declared twice`,
        detail: `The first is at ${describeSite(first)}.`,
        address,
        next: { text: "Give one of them another name. Inside a component, pass { parent: this }." },
      });
    }
    this.reserve(address, site);
  }
}

export function currentFrame(): Frame | undefined {
  return currentActivity()?.frame;
}

/** Where the user's code called from. `above` is a function or class whose own frames are skipped. */
export function captureSite(above: object = captureSite): Site {
  const trace = captureCallStack(SITE_DEPTH, above);
  const frame = currentFrame();
  const sources = frame?.run.sources;
  // What a chart declares has no line of its own, so it takes the chart's.
  const around = frame?.placement.groups.at(-1)?.site;
  return () => (sources ?? new Sources(process.cwd())).positionIn(trace) ?? around?.();
}

export function describeSite(site: Site): string {
  const position = site();
  return position ? `${position.file}:${position.line}` : "an unknown place";
}

/** A mistake in the program, at the line that made it. */
export function misuse(site: Site, problem: Problem): SettleError {
  return new SettleError({ ...problem, position: site() });
}

/** The frame of any code that the engine called. `what` starts a sentence: "config.get was called". */
export function runningFrame(what: string, site: Site): Frame {
  const frame = currentFrame();
  if (frame) return frame;
  if (isAnotherCopyRunning()) {
    throw misuse(site, {
      code: "two-copies",
      summary: `${what} through a second copy of settle-iac`,
      // The running copy takes this for an ordinary error, and shows only its summary and detail.
      detail: "A package imports one copy, and another runs the program. Run `npm dedupe`, then use `npx settle`.",
    });
  }
  throw misuse(site, {
    code: "outside-program",
    summary: `${what} outside a running program`,
    next: {
      text: "Do this in the program itself, and run that with the settle command or the automation API. A type's own operations get what they need through inputs.",
    },
  });
}

/** The frame in which to declare something. What is `stored` in state may not be declared inside `apply`. */
export function openFrame(what: string, site: Site, { stored }: { stored: boolean }): Frame {
  const frame = runningFrame(`${what} was declared`, site);
  if (frame.kind === "policy") {
    throw misuse(site, { code: "declared-in-callback", summary: `${what} cannot be declared by a policy` });
  }
  if (frame.kind === "effect" || (stored && frame.kind === "apply")) {
    throw misuse(site, {
      code: "declared-in-callback",
      summary: `${what} cannot be declared inside ${frame.kind}`,
      detail: "A plan could not show it, and a run in which the callback had to wait would take it for deleted.",
      next: { text: 'Use expand("name", value, (value) => { … }) to declare things from a value.' },
    });
  }
  if (frame.closed) {
    throw misuse(site, {
      code: "declared-too-late",
      summary: `${what} was declared after the ${frame.kind === "program" ? "program" : "callback"} had ended`,
      next: { text: "Await the work that declares it." },
    });
  }
  if (stored && isLoadingCachedModule(frame)) {
    throw misuse(site, {
      code: "declared-in-cached-module",
      summary: `${what} is declared at the top level of a module that Node loads only once`,
      detail: "The next run in this process would not see it, and would take it for removed.",
      next: { text: "Declare it in a function that the program calls, or give that file itself as the program." },
    });
  }
  return frame;
}
