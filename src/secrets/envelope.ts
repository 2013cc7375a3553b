import { SettleError } from "../model/diagnostic.ts";
import { isAttributes } from "../model/value.ts";
import { decode, encode } from "../model/value-codec.ts";
import { parseJson } from "../support/parse-json.ts";
import type { DataKey } from "./data-key.ts";
import type { Keychain } from "./keychain.ts";
import { isKeyring } from "./keyring.ts";

/** What a file holds, and the newest format of it that this version knows. */
export interface EnvelopeKind {
  readonly name: "plan" | "state export" | "state history";
  readonly format: number;
}

export const MAX_ENVELOPE_BYTES = 480 * 1024 * 1024;

/** A text that can travel: encrypted, authenticated, and opened by whoever can open the key's ring. */
export function sealEnvelope(kind: EnvelopeKind, key: DataKey, content: unknown): string {
  const data = key.seal(encode(content), `${kind.name} ${kind.format}`).toString("base64");
  return `${JSON.stringify({ settle: kind.name, format: kind.format, encryption: key.ring, data }, null, 2)}\n`;
}

export async function openEnvelope(
  kind: EnvelopeKind,
  text: string,
  file: string,
  keychain: Keychain,
): Promise<{ content: unknown; key: DataKey; format: number }> {
  const code = kind.name.replace(" ", "-");
  const envelope = parseJson(text);
  if (!isAttributes(envelope) || envelope.settle !== kind.name || typeof envelope.format !== "number") {
    const summary = `${file} is not a ${kind.name} that Settle wrote, or it was altered or cut short`;
    throw new SettleError({ code: `invalid-${code}`, summary });
  }
  const { format, encryption, data } = envelope;
  if (format > kind.format) throw newerFormat(file, format, kind.format);
  const altered = new SettleError({ code: `altered-${code}`, summary: `${file} was altered after Settle wrote it` });
  if (!isKeyring(encryption) || typeof data !== "string") throw altered;
  const key = await keychain.unlock(encryption, file);
  const sealed = Buffer.from(data, "base64");
  const content = sealed.toString("base64") === data ? key.open(sealed, `${kind.name} ${format}`) : undefined;
  if (content === undefined) throw altered;
  return { content: decode(content), key, format };
}

export function newerFormat(what: string, found: number, known: number): SettleError {
  return new SettleError({
    code: "newer-format",
    summary: `A newer version of Settle wrote ${what}`,
    detail: `It has format ${found}, and this version reads up to ${known}. Nothing was changed.`,
    next: { text: "Upgrade:", commands: ["npm install settle-iac@latest"] },
  });
}
