import { createMessage, enums, readKeys, readSignature } from "openpgp";
import { messageOf } from "../../../model/diagnostic.ts";

export type Verdict = { readonly keyId: string; readonly expired: boolean } | { readonly refused: string };

/** A text signature is over the same bytes with CRLF line ends. `gpg --textmode` makes one. */
const OF_DOCUMENTS = [enums.signature.binary, enums.signature.text];

/**
 * Checks a detached OpenPGP signature against the keys that a registry lists. Expiry is reported and not enforced:
 * publishers extend their keys without telling the registry, and OpenTofu installs such releases too.
 */
export async function checkSignature(
  signed: Uint8Array,
  signature: Uint8Array,
  armoredKeys: readonly string[],
): Promise<Verdict> {
  try {
    const text = Buffer.from(signature).toString("latin1");
    const { packets } = await (text.startsWith("-----BEGIN")
      ? readSignature({ armoredSignature: text })
      : readSignature({ binarySignature: signature }));
    // One key that cannot be read must not hide the others.
    const keys = await Promise.all(armoredKeys.map((armored) => readKeys({ armoredKeys: armored }).catch(() => [])));
    const [content = {}] = (await createMessage({ binary: signed })).packets;

    for (const packet of packets) {
      const type = OF_DOCUMENTS.find((each) => each === packet.signatureType);
      if (type === undefined) continue;
      for (const key of keys.flat()) {
        const [signer] = key.getKeys(packet.issuerKeyID);
        if (!signer) continue;
        await packet.verify(signer.keyPacket, type, content, undefined, true);
        if ((await key.isRevoked()) || signer.revocationSignatures.length > 0)
          return { refused: "its key was revoked" };
        const expiries = await Promise.all([key.getExpirationTime(), signer.getExpirationTime()]);
        const expired = expiries.some((expiry) => expiry instanceof Date && expiry < new Date());
        return { keyId: key.getKeyID().toHex().toUpperCase(), expired };
      }
    }
    return { refused: "it was not made with a key that the registry lists" };
  } catch (error) {
    return { refused: messageOf(error) };
  }
}
