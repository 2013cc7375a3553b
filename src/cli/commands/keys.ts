import { addKey, type KeyList, listKeys, removeKey, rotateKey } from "../../stack/operations.ts";
import { BLANK, columns, indented, type Line } from "../render/text.ts";
import type { Handler } from "../table.ts";

export const list: Handler = async ({ terminal, target, stack }, _, flags) => {
  const keys = await listKeys(target);
  if (flags.json) terminal.json(keys, 2);
  else terminal.print(keyLines(keys, stack));
};

export const add: Handler = async ({ terminal, target, stack }, [recipient = ""]) => {
  terminal.print(keyLines(await addKey(target, recipient), stack));
};

export const remove: Handler = async ({ terminal, target, stack }, [recipient = ""]) => {
  const keys = await removeKey(target, recipient);
  terminal.print([
    ["Removed it, and encrypted the stack under a new key."],
    ["Whoever held it may still know the secrets themselves: change those at their source."],
    ...keyLines(keys, stack),
  ]);
};

export const rotate: Handler = async ({ terminal, target, stack }) => {
  const keys = await rotateKey(target);
  terminal.print([["Encrypted the stack under a new key."], ...keyLines(keys, stack)]);
};

function keyLines({ recipients, own }: KeyList, stack: string): Line[] {
  const unused = own.filter((recipient) => !recipients.includes(recipient));
  return [
    [recipients.length > 0 ? `Stack ${stack} can be decrypted by:` : `Stack ${stack} has no key yet.`],
    ...indented(2, columns(recipients.map((recipient) => [recipient, own.includes(recipient) ? "(yours)" : ""]))),
    ...(unused.length > 0 ? [BLANK, ["Yours, but not added to it:"], ...unused.map((key) => [`  ${key}`])] : []),
  ];
}
