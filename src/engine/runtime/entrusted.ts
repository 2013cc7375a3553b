import type { Diagnostic } from "../../model/diagnostic.ts";
import { valueAt } from "../../model/path.ts";
import type { Marked } from "../../model/provider.ts";
import { MASK, type SecretRegistry } from "../../model/secrets.ts";
import { stringsIn } from "../../model/value.ts";
import { Blocked, type Subject } from "./blocked.ts";

const SHORTEST_PART = 6;
/** A secret of several lines is a document. Its ordinary words are in every error, and its keys and tokens are not. */
const UNLIKE_PROSE = /\d|\w[A-Z]/;

type Input = Pick<Marked, "secretPaths"> & { readonly value: Marked["value"] | undefined };

/**
 * Which secrets each callback, lookup, resource and provider was given in the clear. An error may quote any part of
 * those, as `JSON.parse` does. Looking for the parts of every secret in every text would garble them all.
 */
export class Entrusted {
  readonly #given = new Map<unknown, { readonly input: Input; readonly origin: Subject | undefined }>();

  constructor(private readonly secrets: SecretRegistry) {}

  /** `origin` is the callback or scope that declared `holder`, and may have passed it part of its own secret. */
  note(holder: Subject, input: Input, origin: Subject | undefined): void {
    if (input.secretPaths.length > 0 || (origin && this.#given.has(keyOf(origin)))) {
      this.#given.set(keyOf(holder), { input, origin });
    }
  }

  /** A failure of `holder`, with the parts of its secrets masked. */
  mask(holder: Subject, blocked: Blocked): Blocked {
    const given = this.#secretsOf(holder).flatMap(valuesIn);
    if (given.length === 0) return blocked;
    // Whole secrets go first, since their encodings would not be recognised once cut up.
    const mask = (text: string): string =>
      this.secrets
        .mask(text.replace(/(Unexpected token) '.'/s, "$1"))
        .split(MASK)
        .map((rest) => maskParts(rest, given))
        .join(MASK);
    const masked = (each: Diagnostic): Diagnostic => ({
      ...each,
      summary: mask(each.summary),
      detail: each.detail && mask(each.detail),
    });
    return new Blocked(blocked.cause, blocked.address, blocked.diagnostics.map(masked));
  }

  #secretsOf(holder: Subject | undefined): string[] {
    const given = holder && this.#given.get(keyOf(holder));
    if (!given) return [];
    const own = given.input.secretPaths.flatMap((path) => [...stringsIn(valueAt(given.input.value, path))]);
    return [...own, ...this.#secretsOf(given.origin)];
  }
}

/** A callback has no address. */
function keyOf(holder: Subject): unknown {
  return holder.address ?? holder;
}

/** Of JSON, the values and not the names. */
function valuesIn(secret: string): string[] {
  if (!/^\s*[[{]/.test(secret)) return [secret];
  const values: string[] = [];
  try {
    JSON.parse(secret, (_, value: unknown) => (typeof value === "object" ? value : values.push(String(value))));
    return values;
  } catch {
    return [secret];
  }
}

/** Masks each stretch of `text` that one of `secrets` also has. */
function maskParts(text: string, secrets: readonly string[]): string {
  const partAt = (whole: string, at: number): string => whole.slice(at, at + SHORTEST_PART);
  const inText = new Set(Array.from({ length: text.length - SHORTEST_PART + 1 }, (_, at) => partAt(text, at)));
  const shared = new Set<string>();
  for (const secret of secrets) {
    const isDocument = secret.trim().includes("\n");
    for (let at = 0; at < secret.length; at++) {
      const part = partAt(secret, at);
      if (inText.has(part) && part === part.trim() && (!isDocument || UNLIKE_PROSE.test(part))) shared.add(part);
    }
  }
  let masked = "";
  for (let at = 0, hiddenUntil = -1; at < text.length; at++) {
    if (shared.has(partAt(text, at))) {
      if (at > hiddenUntil) masked += MASK;
      hiddenUntil = at + SHORTEST_PART;
    } else if (at >= hiddenUntil) masked += text[at];
  }
  return masked;
}
