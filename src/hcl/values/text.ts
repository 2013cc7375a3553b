const BEYOND_ASCII = /[\u0080-\uffff]/;
const PRINTABLE = /[\p{L}\p{M}\p{N}\p{P}\p{S} ]/u;
const SHORT_ESCAPES: Readonly<Record<string, string>> = {
  "\x07": "\\a",
  "\b": "\\b",
  "\f": "\\f",
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  "\v": "\\v",
  '"': '\\"',
  "\\": "\\\\",
};
let segmenter: Intl.Segmenter | undefined;

export function normalized(text: string): string {
  return BEYOND_ASCII.test(text) ? text.normalize() : text;
}

/** By code point, which is the order of UTF-8 bytes. JavaScript's own order is by UTF-16 unit. */
export function compareTexts(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let at = 0; at < shared; at++) {
    if (a.charCodeAt(at) !== b.charCodeAt(at)) return (a.codePointAt(at) as number) - (b.codePointAt(at) as number);
  }
  return a.length - b.length;
}

export function sortedTexts(texts: Iterable<string>): string[] {
  return [...texts].sort(compareTexts);
}

/** The characters as a reader would count them. */
export function graphemes(text: string): string[] {
  if (!BEYOND_ASCII.test(text) && !text.includes("\r\n")) return text.split("");
  segmenter ??= new Intl.Segmenter();
  // Unicode 15.1 joined Indic conjuncts into one cluster. OpenTofu counts by 15.0.
  return Array.from(segmenter.segment(text), ({ segment }) => segment).flatMap((cluster) =>
    cluster.length > 2 ? cluster.split(/(?<=[\u094d\u09cd\u0acd\u0b4d\u0c4d\u0d4d][\p{M}\u200d]*)(?=\p{L})/u) : cluster,
  );
}

export function hex(code: number, width: number): string {
  return code.toString(16).padStart(width, "0");
}

/** As Go quotes a string, which decides the order of a set of objects. */
export function goQuoted(text: string): string {
  const escaped = text.replace(/[^ !#-[\]-~]/gu, (character) => {
    const code = character.codePointAt(0) as number;
    if (SHORT_ESCAPES[character] || PRINTABLE.test(character)) return SHORT_ESCAPES[character] ?? character;
    return code < 0x80 ? `\\x${hex(code, 2)}` : code < 0x10000 ? `\\u${hex(code, 4)}` : `\\U${hex(code, 8)}`;
  });
  return `"${escaped}"`;
}
