import type { Scalar } from "yaml";
import { fail } from "../fault.ts";
import { MAX_NESTING } from "../limits.ts";
import { convert } from "../values/convert.ts";
import { fromBigInt, parseNum } from "../values/number.ts";
import { FALSE, NULL, number, object, string, TRUE, tuple, type Val } from "../values/value.ts";
import { library } from "./libraries.ts";
import { formatTimestamp, parseTimestamp } from "./times.ts";

const TAG = "tag:yaml.org,2002:";
const DATE = /^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt ])(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[+-]\d\d:\d\d)?)?$/;

/** The library finds the structure. What a scalar means is decided here, since none of its schemas agrees. */
export function fromYaml(text: string): Val {
  const yaml = library("yaml");
  const documents = yaml.parseAllDocuments(text, { schema: "failsafe", uniqueKeys: false, resolveKnownTags: false });
  if (documents.length > 1) fail("The string holds more than one YAML document");
  const [document] = documents;
  if (!document) return fail("The string holds no YAML document");
  const [error] = document.errors;
  if (error) fail(`The string is not YAML: it goes wrong at line ${error.linePos?.[0].line}`);

  const anchors = new Map<string, Val | undefined>();
  const read = (node: unknown, depth: number): Val => {
    if (depth > MAX_NESTING) fail("The YAML is nested too deeply");
    if (yaml.isAlias(node)) return anchors.get(node.source) ?? fail("An alias refers to no anchor before it");
    if (!yaml.isNode(node)) return NULL;
    if (node.anchor) anchors.set(node.anchor, undefined);
    let value: Val;
    if (yaml.isScalar(node)) value = scalar(node);
    else if (node.tag && node.tag !== TAG + (yaml.isSeq(node) ? "seq" : "map")) return fail("A tag is not supported");
    else if (yaml.isSeq(node)) value = tuple(node.items.map((item) => read(item, depth + 1)));
    else {
      const entries = (node as import("yaml").YAMLMap).items.flatMap((pair): (readonly [string, Val])[] => {
        const key = read(pair.key, depth + 1);
        const member = read(pair.value, depth + 1);
        if (yaml.isScalar(pair.key) && pair.key.type === "PLAIN" && key.data === "<<") {
          return member.kind === "object" ? [...member.data] : fail("Only a mapping can be merged with <<");
        }
        return [[key.kind === "null" ? fail("A key is null") : (convert(key, "string").data as string), member]];
      });
      value = object(entries);
    }
    if (node.anchor) anchors.set(node.anchor, value);
    return value;
  };
  return read(document.contents, 0);
}

function scalar(node: Scalar): Val {
  const source = node.source ?? String(node.value ?? "");
  const tag = node.tag?.replace(TAG, "");
  if (tag === "str" || tag === "!" || node.type !== "PLAIN") return string(source);
  if (tag === "binary") return string(source.replace(/\s/g, ""));
  const value = plain(source);
  const kinds: Readonly<Record<string, Val["kind"]>> = {
    bool: "bool",
    int: "number",
    float: "number",
    null: "null",
    timestamp: "string",
  };
  return !tag || kinds[tag] === value.kind ? value : fail("A tag is not supported, or its value does not fit it");
}

function plain(source: string): Val {
  if (/^(?:y|Y|[yY]es|YES|[tT]rue|TRUE|[oO]n|ON)$/.test(source)) return TRUE;
  if (/^(?:n|N|[nN]o|NO|[fF]alse|FALSE|[oO]ff|OFF)$/.test(source)) return FALSE;
  if (/^(?:|~|[nN]ull|NULL)$/.test(source)) return NULL;
  if (/^[+-]?\.(?:[iI]nf|INF)$/.test(source)) return number((source[0] === "-" ? -1 : 1) * Number.POSITIVE_INFINITY);
  if (/^\.(?:nan|NaN|NAN)$/.test(source)) fail("NaN is not supported");
  if (/^0(?:o[0-7]+|x[\da-fA-F]+)$/.test(source)) return number(fromBigInt(BigInt(source)));
  const decimal = /^[+-]?[\d.]/.test(source) ? parseNum(source) : undefined;
  return decimal === undefined ? string(asTimestamp(source) ?? source) : number(decimal);
}

function asTimestamp(source: string): string | undefined {
  const [, year, month, day, separator, hour, minute, second, zone] = DATE.exec(source) ?? [];
  if (!year || /t/i.test(separator ?? "") !== (zone !== undefined)) return undefined;
  const [mm, dd, ...time] = [month, day, hour, minute, second].map((part) => (part ?? "").padStart(2, "0"));
  const parsed = parseTimestamp(`${year}-${mm}-${dd}T${time.join(":")}${zone ?? "Z"}`);
  return parsed && formatTimestamp(parsed);
}
