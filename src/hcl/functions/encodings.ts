import { isUtf8 } from "node:buffer";
import { gunzipSync } from "node:zlib";
import { fail } from "../fault.ts";
import { MAX_FILE_BYTES } from "../limits.ts";
import { hex } from "../values/text.ts";
import { objectType } from "../values/type.ts";
import { isWhollyKnown, list, object, string, unknown, type Val } from "../values/value.ts";
import { type Definitions, ofStrings, STRING, text } from "./define.ts";
import { gzip } from "./gzip.ts";
import { JSON_FUNCTIONS } from "./json.ts";
import { library } from "./libraries.ts";
import { fromYaml } from "./yaml-read.ts";
import { toYaml } from "./yaml-write.ts";

const CSV_FIELD = /(?:"([^"]*(?:""[^"]*)*)"|([^",\n]*))(,|\n+|$)/y;

export function fromBase64(input: string): Buffer {
  const joined = input.replace(/[\r\n]/g, "");
  if (joined.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(joined)) fail("The string is not Base64");
  return Buffer.from(joined, "base64");
}

export function utf8(bytes: Buffer, advice?: string): string {
  return isUtf8(bytes) ? bytes.toString() : fail("The bytes are not UTF-8 text", advice);
}

function gunzip(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_FILE_BYTES });
  } catch {
    return fail("The bytes are not gzip, or unpack to more than 16 MiB");
  }
}

function urlEncode(input: string): string {
  return encodeURIComponent(input)
    .replace(/[!'()*]/g, (character) => `%${hex(character.charCodeAt(0), 2).toUpperCase()}`)
    .replaceAll("%20", "+");
}

function urlDecode(input: string): string {
  if (/%(?![\da-fA-F]{2})/.test(input)) fail("A % is not followed by two hexadecimal digits");
  return input
    .replaceAll("+", " ")
    .replace(/(?:%..)+/g, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}

/** The library's name for an encoding. Unless its byte order is named, UTF-16 is big-endian with a mark. */
function encodingNamed(name: string): { name: string; addBOM: boolean } {
  if (!library("iconv-lite").encodingExists(name) || /^(?:base64|hex|binary|utf\d+)/i.test(name)) {
    fail("There is no such encoding", "Use its IANA name, such as UTF-16LE.");
  }
  return /^utf-16$/i.test(name) ? { name: "utf-16be", addBOM: true } : { name, addBOM: false };
}

function encodeText(input: string, encoding: string): string {
  const { name, addBOM } = encodingNamed(encoding);
  const iconv = library("iconv-lite");
  const bytes = Buffer.from(iconv.encode(input, name, { addBOM }));
  if (iconv.decode(bytes, name, { stripBOM: addBOM }) !== input) fail("The encoding lacks a character of the string");
  return bytes.toString("base64");
}

function decodeText(input: string, encoding: string): string {
  const { name, addBOM } = encodingNamed(encoding);
  const bytes = fromBase64(input);
  const littleEndian = addBOM && bytes[0] === 0xff && bytes[1] === 0xfe;
  const decoded = library("iconv-lite").decode(bytes, littleEndian ? "utf-16le" : name, { stripBOM: addBOM });
  const cutShort = /^utf-16/i.test(name) && bytes.length % 2 === 1;
  return cutShort || /\uFFFD|\p{Surrogate}/u.test(decoded) ? fail("The bytes are not text in that encoding") : decoded;
}

function csvRows(input: string): string[][] {
  const rest = input.replace(/\r(?=\n|$)/g, "").replace(/^\n+/, "");
  const rows: string[][] = [];
  CSV_FIELD.lastIndex = 0;
  for (let row: string[] = []; CSV_FIELD.lastIndex < rest.length || row.length > 0; ) {
    const [, quoted, bare, end] = CSV_FIELD.exec(rest) ?? fail(`Row ${rows.length + 1} has a stray quote`);
    row.push(bare ?? (quoted as string).replaceAll('""', '"'));
    if (end === ",") continue;
    rows.push(row);
    row = [];
  }
  return rows;
}

function fromCsv(input: string): Val {
  const [header = fail("There is no header row"), ...rows] = csvRows(input);
  if (new Set(header).size < header.length) fail("Two columns have the same name");
  const records = rows.map((row, index) => {
    if (row.length !== header.length)
      fail(`Row ${index + 2} has ${row.length} fields, and the header ${header.length}`);
    return object(header.map((name, column) => [name, string(row[column] as string)]));
  });
  return list(records, objectType(header.map((name) => [name, "string"])));
}

export const ENCODINGS: Definitions = {
  ...JSON_FUNCTIONS,
  base64encode: ofStrings((input) => Buffer.from(input).toString("base64")),
  base64decode: ofStrings((input) => utf8(fromBase64(input))),
  base64gzip: ofStrings((input) => gzip(Buffer.from(input)).toString("base64")),
  base64gunzip: ofStrings((input) => gunzip(fromBase64(input)).toString()),
  textencodebase64: ofStrings(encodeText),
  textdecodebase64: ofStrings(decodeText),
  urlencode: ofStrings(urlEncode),
  urldecode: ofStrings(urlDecode),
  csvdecode: { parameters: [STRING], returns: "dynamic", run: ([input]) => fromCsv(text(input)) },
  yamldecode: { parameters: [STRING], returns: "dynamic", mayBeNull: true, run: ([input]) => fromYaml(text(input)) },
  yamlencode: {
    parameters: [{ type: "dynamic", nullable: true, untyped: true }],
    returns: "string",
    mayBeNull: true,
    run: ([value]) => (isWhollyKnown(value) ? string(toYaml(value)) : unknown("string")),
  },
};
