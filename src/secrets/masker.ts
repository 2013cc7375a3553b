import { unescape as decodeUrl } from "node:querystring";
import { MASK, type SecretRegistry } from "../model/secrets.ts";
import { parseJson } from "../support/parse-json.ts";
import { TextSet } from "./text-set.ts";

/** Anything shorter would match everywhere, and masking it would give it away. */
const SHORTEST = 4;
/** A piece of a secret must be longer, or `true` on a line of a secret file would hide every `true`. */
const SHORTEST_PIECE = 8;
const SHORTEST_CREDENTIAL = 6;

/** The credentials within a URL, a connection string, JSON, YAML or a file of variables. */
const CREDENTIAL =
  /:\/\/[^\s:/@]*:([^\s/]+)@|(?:passw(?:or)?d|passphrase|pwd|token|client.?secret|(?:api|access|private|secret).?key)["']?[ \t]*[:=][ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|([^\s"',;&}]+))/gi;
/** A line break after a full line of base64, which tools wrap at 60, 64 or 76 characters. */
const WRAP = /\r?\n(?<=[A-Za-z0-9+/]{60}\r?\n)[ \t]*/g;

/** Recognises secrets in text, also in the encodings that providers echo them in. */
export class Masker implements SecretRegistry {
  readonly #secrets = new Set<string>();
  readonly #forms = new TextSet();

  add(text: string): void {
    if (text.length < SHORTEST || this.#secrets.has(text)) return;
    this.#secrets.add(text);
    for (const form of formsOf(text)) this.#forms.add(form);
    for (const credential of credentialsIn(text)) this.add(credential);
  }

  appearsIn(text: string): boolean {
    return !this.#matches(text).next().done;
  }

  mask(text: string, spare?: (match: string) => boolean): string {
    let masked = "";
    let copied = 0;
    for (const [start, end] of this.#matches(text)) {
      if (spare?.(text.slice(start, end))) continue;
      // Overlapping secrets become one mask, so that neither leaves a tail.
      if (start >= copied) masked += text.slice(copied, start) + MASK;
      copied = Math.max(copied, end);
    }
    return masked + text.slice(copied);
  }

  /** From left to right, also across the line breaks of wrapped base64. */
  *#matches(text: string): Generator<[start: number, end: number]> {
    const unwrapped = text.includes("\n") ? text.replace(WRAP, "") : text;
    if (unwrapped.length === text.length) return yield* this.#forms.matches(text);
    // Where each character of the unwrapped text was.
    const places: number[] = [];
    for (let at = 0; at < text.length; at++) if (text[at] === unwrapped[places.length]) places.push(at);
    const across = [...this.#forms.matches(unwrapped)].map(([start, end]): [number, number] => [
      places[start] ?? 0,
      (places[end - 1] ?? text.length) + 1,
    ]);
    yield* [...this.#forms.matches(text), ...across].sort(([a], [b]) => a - b);
  }
}

function credentialsIn(secret: string): string[] {
  return [...secret.matchAll(CREDENTIAL)]
    .flatMap(([, inUrl, quoted, ...bare]) => {
      if (inUrl) return [inUrl, decodeUrl(inUrl)];
      return quoted ? [String(parseJson(`"${quoted}"`) ?? quoted)] : bare;
    })
    .filter((text): text is string => text !== undefined && text.length >= SHORTEST_CREDENTIAL);
}

function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const base64 = bytes.toString("base64");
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
    base64,
    bytes.toString("base64url"),
    ...shellForms(secret),
  ];
  const lines = tellingLines(secret);
  // A long output is cut to its last lines, and then no longer holds the whole.
  const wrapped = [...(base64.match(/.{76}/g) ?? []), base64.slice(-76)];
  const pieces = [...base64Cores(bytes), ...wrapped, ...lines, ...lines.flatMap(shellForms)];
  return [
    ...whole.filter((form) => form.length >= SHORTEST),
    ...pieces.filter((form) => form.length >= SHORTEST_PIECE),
  ];
}

const CONTROLS: Record<string, string> = { "\n": "n", "\r": "r", "\t": "t", "\x1b": "E", "'": "'", "\\": "\\" };

/** As `set -x`, `printf %q` and `export -p` write it, without the outer quotes. */
function shellForms(text: string): string[] {
  if (/^[\w+/=.:@%-]*$/.test(text)) return [];
  const octal = (character: string): string =>
    [...Buffer.from(character)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
  const ansi = text.replace(/[\p{Cc}'\\]/gu, (each) => (CONTROLS[each] ? `\\${CONTROLS[each]}` : octal(each)));
  return [
    text.replaceAll("'", "'\\''"),
    text.replaceAll("'", `'"'"'`),
    text.replace(/["$`\\]/g, "\\$&"),
    text.replace(/[ !"$&'()*,;<>?[\\\]^`{|}]/g, "\\$&"),
    ansi,
    // In the C locale.
    ansi.replace(/\P{ASCII}/gu, octal),
  ];
}

/** The part of a secret's base64 that stays the same inside a longer text such as `user:password`, for each alignment. */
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
