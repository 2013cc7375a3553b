import { getConfig, isCollection, listConfig, removeConfig, setConfig } from "../../stack/operations.ts";
import { usageError } from "../arguments.ts";
import { askForValue, readStdin } from "../input.ts";
import { formatPosition } from "../render/diagnostic.ts";
import { columns } from "../render/text.ts";
import type { Session } from "../session.ts";
import type { Handler } from "../table.ts";

export const list: Handler = async ({ terminal, target, stack }, _, flags) => {
  const entries = await listConfig(target, { showSecrets: flags["show-secrets"] });
  if (flags.json) terminal.json(Object.fromEntries(entries.map(({ key, ...entry }) => [key, entry])), 2);
  else if (entries.length > 0) terminal.print(columns(entries.map(({ key, value }) => [key, value])));
  else terminal.tell([[`Stack ${stack} has no config.`]]);
};

export const get: Handler = async ({ terminal, target }, [key = ""], flags) => {
  const showSecrets = flags["show-secrets"];
  const { value, secret } = await getConfig(target, key, { showSecrets });
  if (secret && !showSecrets) terminal.tell([[`"${key}" is a secret. To print it, add --show-secrets.`]]);
  terminal.value(value);
};

export const set: Handler = async (session, [key = "", given], flags) => {
  const secret = flags.secret === true;
  const value = given ?? (await valueFromStdin(session, key, secret));
  const { file } = await setConfig(session.target, [{ key, value, secret, isJson: flags.json }]);
  if (!secret && !flags.json && isCollection(value)) {
    session.terminal.tell([["It is stored as text. To store a list or a map, add --json."]]);
  }
  session.terminal.print([
    [`Set ${key}${secret ? ", encrypted," : ""} in ${formatPosition({ file }, session.directory)}.`],
  ]);
};

export const remove: Handler = async ({ terminal, target, directory }, [key = ""]) => {
  const { file } = await removeConfig(target, key);
  terminal.print([[`Removed ${key} from ${formatPosition({ file }, directory)}.`]]);
};

async function valueFromStdin(session: Session, key: string, secret: boolean): Promise<string> {
  const text = session.terminal.canAsk ? await askForValue(session, key, secret) : await readStdin(session.signal, 1);
  // `echo` ends a value with a newline that nobody means; a key file needs its last one.
  const value = /^([^\n]*?)\r?\n$/.exec(text)?.[1] ?? text;
  if (value !== "") return value;
  throw usageError(
    "config set",
    `No value was given for ${key}`,
    'Give it as an argument, or on stdin. For an empty one, give "".',
  );
}
