import type { Address } from "./address.ts";
import type { Path } from "./path.ts";

export interface Position {
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
}

/** Where in the user's code something was written. Resolved only when it has to be shown. */
export type Site = () => Position | undefined;

/** One that can also say where an input was written. */
export type InputSite = (path?: Path) => Position | undefined;

export interface Diagnostic {
  readonly severity: "error" | "warning";
  /** Stable and kebab-case, for programs to match on. */
  readonly code: string;
  readonly summary: string;
  readonly detail?: string;
  readonly address?: Address;
  readonly path?: Path;
  readonly position?: Position;
  /** What to do about it. */
  readonly next?: { readonly text: string; readonly commands?: readonly string[] };
}

export type Problem = Omit<Diagnostic, "severity">;

/** A failure that is explained to the user, with no stack trace. */
export class SettleError extends Error {
  override readonly name: string = "SettleError";
  readonly diagnostics: readonly Diagnostic[];

  constructor(first: Problem, ...more: Problem[]) {
    super([first.summary, first.detail].filter(Boolean).join("\n"));
    this.diagnostics = [first, ...more].map((problem) => ({ ...problem, severity: "error" }));
  }
}

/** Thrown by a lookup that could ask, and was told that there is no such thing. */
export class AbsentError extends SettleError {
  static from({ diagnostics: [first, ...more] }: SettleError): AbsentError {
    return new AbsentError(first as Problem, ...more);
  }
}

/** The message of anything thrown, with its causes: `fetch failed` alone tells nobody anything. */
export function messageOf(error: unknown): string {
  const messages: string[] = [];
  for (const link of causeChain(error)) {
    const message = link instanceof Error ? link.message || (link as NodeJS.ErrnoException).code : textOf(link);
    if (message && !messages.some((earlier) => earlier.includes(message))) messages.push(message);
  }
  return messages.join(": ") || "unexplained error";
}

/** Some SDKs throw plain objects. Only the usual fields are read, since the rest may hold a request's credentials. */
function textOf(thrown: unknown): string {
  if (typeof thrown !== "object" || thrown === null) return String(thrown);
  const { code, status, message, error } = thrown as Record<string, unknown>;
  const parts = [code, status, message, error].filter((part) => typeof part === "string" || typeof part === "number");
  if (parts.length > 0) return parts.join(" ");
  const isPlain = thrown.toString === undefined || thrown.toString === Object.prototype.toString;
  return isPlain
    ? `an object was thrown, with the fields: ${Object.keys(thrown).join(", ") || "none"}`
    : String(thrown);
}

export function causeChain(error: unknown): unknown[] {
  const chain = [error];
  for (let link = error; link instanceof Error && link.cause && !chain.includes(link.cause); link = link.cause) {
    chain.push(link.cause);
  }
  return chain;
}
