import { MASK, type SecretRegistry } from "../model/secrets.ts";
import { TextSet } from "./text-set.ts";

/** Anything shorter would match everywhere, and masking it would give it away. */
const SHORTEST = 4;
/** A piece of a secret must be longer, or `true` on a line of a secret file would hide every `true`. */
const SHORTEST_PIECE = 8;

/** Recognises secrets in text, also in the encodings that providers echo them in. */
export class Masker implements SecretRegistry {
  readonly #secrets = new Set<string>();
  readonly #forms = new TextSet();

  add(text: string): void {
    if (text.length < SHORTEST || this.#secrets.has(text)) return;
    this.#secrets.add(text);
    for (const form of formsOf(text)) this.#forms.add(form);
  }

  appearsIn(text: string): boolean {
    return !this.#forms.matches(text).next().done;
  }

  mask(text: string): string {
    let masked = "";
    let copied = 0;
    for (const [start, end] of this.#forms.matches(text)) {
      // Overlapping secrets become one mask, so that neither leaves a tail.
      if (start >= copied) masked += text.slice(copied, start) + MASK;
      copied = Math.max(copied, end);
    }
    return masked + text.slice(copied);
  }
}

function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const json = escapeJson(secret);
  const url = encodeURIComponent(bytes.toString());
  const strictUrl = url.replace(/[!'()*]/g, (character) => `%${hex(character, 2).toUpperCase()}`);
  const whole = [
    secret,
    secret.trim(),
    json,
    escapeJson(json),
    // Go escapes these in JSON, and Python everything beyond ASCII.
    json.replace(/[<>&\u2028\u2029]/g, (character) => `\\u${hex(character, 4)}`),
    json.replace(/[\u0080-\uffff]/g, (character) => `\\u${hex(character, 4)}`),
    url,
    strictUrl,
    strictUrl.replaceAll("%20", "+"),
    new URLSearchParams({ "": secret }).toString().slice(1),
    bytes.toString("base64"),
    bytes.toString("base64url"),
  ];
  const pieces = [...base64Cores(bytes), ...tellingLines(secret)];
  return [
    ...whole.filter((form) => form.length >= SHORTEST),
    ...pieces.filter((form) => form.length >= SHORTEST_PIECE),
  ];
}

/** The characters that a secret alone decides, wherever it starts in a longer text such as `user:password`. */
function base64Cores(bytes: Buffer): string[] {
  return [0, 1, 2].flatMap((offset) => {
    const shifted = Buffer.concat([Buffer.alloc(offset), bytes]);
    const [start, end] = [Math.ceil((offset * 4) / 3), Math.floor((shifted.length * 4) / 3)];
    return [shifted.toString("base64").slice(start, end), shifted.toString("base64url").slice(start, end)];
  });
}

/** PEM armour, bare keys and a document's header are the same in every such file, secret or not. */
const BOILERPLATE = /^(-----(BEGIN|END) [A-Z0-9 ]+-----|(- )?"?[a-z_-]+"?:( [[{|])?|(apiVersion|kind): [\w./]+)$/;

function tellingLines(secret: string): string[] {
  if (!secret.includes("\n")) return [];
  return secret
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => !BOILERPLATE.test(line));
}

function escapeJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function hex(character: string, digits: number): string {
  return character.charCodeAt(0).toString(16).padStart(digits, "0");
}
