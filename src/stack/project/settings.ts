import { readFileSync } from "node:fs";
import { basename } from "node:path";
import type * as Yaml from "yaml";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import type { Path } from "../../model/path.ts";
import { didYouMean } from "../../model/suggest.ts";
import { type Attributes, isAttributes } from "../../model/value.ts";
import { readOptionalTextFile } from "../../support/text-file.ts";
import { parseYamlDocument } from "../../support/yaml-file.ts";
import { cannotWrite, whileLocked, writeWhole } from "./write-file.ts";

const MAX_SETTINGS_BYTES = 4 * 1024 * 1024;

/** `settle.yaml` or a stack's config: a map with known keys, empty if there is no such file. */
export interface Settings {
  readonly values: Attributes;
  readonly text: string | undefined;
  /** An error at a place in the file. */
  invalid(path: Path, detail: string, next?: string): SettleError;
}

export async function readSettings(path: string, keys: readonly string[], hint: string): Promise<Settings> {
  const file = basename(path);
  const text = readOptionalTextFile(path, { shownAs: file, maxBytes: MAX_SETTINGS_BYTES });
  const document = text === undefined ? undefined : await parseYamlDocument(text, file, { keepText: true });
  const invalid: Settings["invalid"] = (at, detail, next) =>
    new SettleError({
      code: "invalid-settings",
      summary: `${file} is not valid`,
      detail,
      position: document?.positionOf(at),
      next: next ? { text: next } : undefined,
    });
  const values = document?.value ?? {};
  if (!isAttributes(values)) throw invalid([], "It must hold lines of the form key: value.", hint);
  const unknown = Object.keys(values).find((key) => !keys.includes(key));
  if (unknown !== undefined)
    throw invalid([unknown], `It has an unknown key "${unknown}".`, didYouMean(unknown, keys) ?? hint);
  return { values, text, invalid };
}

export interface SettingsEditor {
  /** The file as it is now, which another command may have changed since it was read. */
  readonly text: string | undefined;
  get(path: Path): unknown;
  set(path: Path, value: string | object): void;
  delete(path: Path): void;
  /** JSON as something to `set`, with every number spelt as it was given. */
  parse(json: string): object;
}

/** Changes a file that `readSettings` accepts, keeping its comments, its order and how its values are spelt. */
export async function editSettings(path: string, edit: (editor: SettingsEditor) => void): Promise<void> {
  const yaml = await import("yaml");
  await whileLocked(path, () => rewrite(yaml, path, edit));
}

function rewrite(yaml: typeof Yaml, path: string, edit: (editor: SettingsEditor) => void): void {
  const text = readOptionalTextFile(path, { shownAs: basename(path), maxBytes: MAX_SETTINGS_BYTES });
  const document: Yaml.Document = yaml.parseDocument(text ?? "", { schema: "failsafe", uniqueKeys: false });
  if (!yaml.isMap(document.contents)) document.contents = document.createNode({});
  edit({
    text,
    get: (at) => document.getIn(at),
    delete: (at) => void (document.hasIn(at) && document.deleteIn(at)),
    parse: (json) => yaml.parseDocument(json, { schema: "failsafe" }).contents as object,
    set(at, value) {
      const parentPath = at.slice(0, -1);
      let parent = document.getIn(parentPath, true);
      if (!yaml.isMap(parent)) document.setIn(parentPath, document.createNode({}));
      parent = document.getIn(parentPath, true);
      if (!yaml.isMap(parent)) return;
      if (parent.items.length === 0) parent.flow = false;
      const pair = document.createPair(at.at(-1), value);
      const scalars = yaml.isScalar(pair.value) ? [pair.key, pair.value] : [pair.key];
      for (const scalar of scalars)
        if (yaml.isScalar(scalar) && !isPlain(String(scalar.value))) scalar.type = "QUOTE_DOUBLE";
      const old = parent.get(at.at(-1), true);
      if (yaml.isNode(old) && yaml.isNode(pair.value)) {
        Object.assign(pair.value, { comment: old.comment, commentBefore: old.commentBefore, anchor: old.anchor });
      }
      if (old === undefined) parent.add(pair, true);
      else parent.items = parent.items.map((item) => (item.value === old ? new yaml.Pair(item.key, pair.value) : item));
    },
  });
  let edited: string;
  try {
    edited = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
  } catch (error) {
    throw cannotWrite(path, `${messageOf(error)}. Edit it by hand.`);
  }
  if (Buffer.byteLength(edited) > MAX_SETTINGS_BYTES) throw cannotWrite(path, "It would pass the limit of 4 MiB.");
  const crlf = text !== undefined && readFileSync(path).includes("\r");
  writeWhole(path, crlf ? edited.replaceAll("\n", "\r\n") : edited);
}

/** Whether any reader of YAML takes this for the same text without quotes. */
function isPlain(text: string): boolean {
  return /^[A-Za-z/]([\w./@:+-]*[\w/])?$/.test(text) && !/^(null|true|false|yes|no|on|off|y|n)$/i.test(text);
}
