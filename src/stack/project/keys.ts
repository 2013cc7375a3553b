import { SettleError } from "../../model/diagnostic.ts";
import type { DataKey } from "../../secrets/data-key.ts";
import { type Keyring, PASSPHRASE, unwrapWithPassphrase } from "../../secrets/keyring.ts";
import { PROJECT_FILE } from "./project-file.ts";
import { type Target, Workspace } from "./workspace.ts";

export interface KeyList {
  /** Age recipients that can open the stack, and the word `passphrase` if SETTLE_PASSPHRASE can. */
  readonly recipients: readonly string[];
  /** The recipients of the identities at hand, whether or not they can open it. */
  readonly own: readonly string[];
}

/** Needs no key. It creates an identity for a user who has none, so that someone can add its public key. */
export async function listKeys(target: Target): Promise<KeyList> {
  const workspace = await Workspace.open(target);
  if (!workspace.envWithKeys.SETTLE_PASSPHRASE) await workspace.keychain.ensureIdentity();
  return keyList(workspace, [await workspace.stateRing(), (await workspace.configFile()).ring]);
}

/** `recipient` is `age1…`, or `passphrase` (taken from SETTLE_NEW_PASSPHRASE, else SETTLE_PASSPHRASE). */
export function addKey(target: Target, recipient: string): Promise<KeyList> {
  return changeKeys(target, ({ keychain, envWithKeys: env }, keys) => {
    const passphrase = env.SETTLE_NEW_PASSPHRASE || env.SETTLE_PASSPHRASE;
    return Promise.all(keys.map((key) => keychain.share(key, recipient.trim(), passphrase)));
  });
}

/** Also rotates, since the one removed may have kept the key. */
export function removeKey(target: Target, recipient: string): Promise<KeyList> {
  return changeKeys(target, async (workspace, keys) => {
    if (!keys.some(({ ring }) => Object.hasOwn(ring.recipients, recipient))) {
      throw new SettleError({
        code: "unknown-recipient",
        summary: `Stack "${workspace.stack}" is not encrypted for that recipient`,
        next: { text: "See whom it is encrypted for:", commands: ["settle key list"] },
      });
    }
    const rotation = await rotated(workspace, keys, recipient);
    if (workspace.project.recipients.includes(recipient)) {
      const summary = `${PROJECT_FILE} still lists ${recipient}, so new stacks will be encrypted for it`;
      workspace.warn({ code: "recipient-still-listed", summary });
    }
    return rotation;
  });
}

export function rotateKey(target: Target): Promise<KeyList> {
  return changeKeys(target, rotated);
}

type Keys = readonly [DataKey, ...DataKey[]];

/**
 * `change` gets the state's key and then the config's, whichever exist, and returns the new keys. State and config
 * are each replaced atomically with their own keyring, so a crash in between leaves both readable, and a rerun finishes.
 */
async function changeKeys(
  target: Target,
  change: (workspace: Workspace, keys: Keys) => Promise<DataKey[]>,
): Promise<KeyList> {
  const workspace = await Workspace.open(target);
  const file = await workspace.configFile();
  return workspace.withState(
    "write",
    async (store) => {
      const configKey = store.key ? await workspace.configKey() : await workspace.firstKey();
      const secrets = new Map([...file.sealed.keys()].map((key) => [key, file.reveal(key, configKey)]));
      const next = await change(workspace, [store.key, configKey].filter(Boolean) as unknown as Keys);
      const [forState, forConfig] = [next[0], next.at(-1)];
      if (store.key && forState) await store.replace(store.records, forState);
      if (configKey && forConfig) {
        await file.write({
          dataKey: forConfig,
          secrets: forConfig.ring.id === configKey.ring.id ? undefined : secrets,
        });
      }
      return keyList(
        workspace,
        next.map(({ ring }) => ring),
      );
    },
    "key",
  );
}

/** The recipients come from the state: a config file from an old commit must not bring a removed recipient back. */
async function rotated(
  { keychain, envWithKeys: env }: Workspace,
  [{ ring }]: Keys,
  without?: string,
): Promise<DataKey[]> {
  const recipients = Object.keys(ring.recipients).filter((recipient) => recipient !== without);
  const wrapped = recipients.includes(PASSPHRASE) && !env.SETTLE_NEW_PASSPHRASE && ring.recipients[PASSPHRASE];
  if (wrapped && !(await unwrapWithPassphrase(wrapped, env.SETTLE_PASSPHRASE ?? ""))) {
    throw new SettleError({
      code: "no-passphrase",
      summary: "The new key must be wrapped for the stack's passphrase, and SETTLE_PASSPHRASE does not hold it",
      next: {
        text: "Set it, choose another in SETTLE_NEW_PASSPHRASE, or drop it:",
        commands: ["settle key remove passphrase"],
      },
    });
  }
  return [await keychain.rotate(recipients, env.SETTLE_NEW_PASSPHRASE || env.SETTLE_PASSPHRASE)];
}

async function keyList({ keychain }: Workspace, rings: readonly (Keyring | undefined)[]): Promise<KeyList> {
  const recipients = new Set(rings.flatMap((ring) => Object.keys(ring?.recipients ?? {})));
  return { recipients: [...recipients].sort(), own: await keychain.ownRecipients() };
}
