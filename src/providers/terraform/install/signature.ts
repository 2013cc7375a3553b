import { createMessage, type Key, readKeys, readSignature, verify } from "openpgp";
import { messageOf } from "../../../model/diagnostic.ts";

export type Verdict = { readonly keyId: string; readonly expired: boolean } | { readonly refused: string };

/** Checks a detached OpenPGP signature against the keys that a registry lists. */
export async function checkSignature(
  signed: Uint8Array,
  signature: Uint8Array,
  armoredKeys: readonly string[],
): Promise<Verdict> {
  try {
    const text = Buffer.from(signature).toString("latin1");
    // One key that cannot be read must not hide the others.
    const keys: Key[] = (
      await Promise.all(armoredKeys.map((armoredKeys) => readKeys({ armoredKeys }).catch(() => [])))
    ).flat();
    const { signatures } = await verify({
      message: await createMessage({ binary: signed }),
      signature: await (text.startsWith("-----BEGIN")
        ? readSignature({ armoredSignature: text })
        : readSignature({ binarySignature: signature })),
      verificationKeys: keys,
      format: "binary",
      // Publishers extend a key's life by signing it again, which dates it after the releases that it signed.
      config: { allowInsecureVerificationWithReformattedKeys: true },
    });
    const keyId = await Promise.any(signatures.map(({ verified, keyID }) => verified.then(() => keyID)));
    const expiry = await keys.find((key) => key.getKeys(keyId).length > 0)?.getExpirationTime();
    return { keyId: keyId.toHex().toUpperCase(), expired: expiry instanceof Date && expiry.getTime() < Date.now() };
  } catch (error) {
    return { refused: messageOf(error instanceof AggregateError ? (error.errors[0] ?? "it is empty") : error) };
  }
}
