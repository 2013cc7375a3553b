// docs/diagnostics.md against the codes in src.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { repoRoot } from "../support/index.ts";

/** Codes that are built from parts. One that is not listed here is reported as missing from the page. */
const BUILT: Record<string, string[]> = {
  "not-a-*-registry": ["not-a-provider-registry", "not-a-module-registry"],
  "invalid-*": ["invalid-plan", "invalid-state-export", "invalid-state-history"],
  "altered-*": ["altered-plan", "altered-state-export", "altered-state-history"],
};
/** These are always caught, and never shown. */
const INTERNAL = ["stopped", "list-failed"];

const TOKEN = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`|[!=]== "[^"]*"|\b[A-Z_]{2,}\b|[()[\]{},;]/g;
/** A function, method or class that takes `code: string`, and the parameters before that one. */
const HELPER = /(?:class (\w+)[^{]*\{\s*constructor|(\w+)(?: = )?)\(([^()]*?)\bcode(?:: string| = ")/g;

/** The literals and constants in one item of the comma-separated list that `text` starts with. */
function literalsIn(text: string, wanted: number): string[] {
  const found: string[] = [];
  let [item, depth] = [0, 0];
  for (const [token] of text.matchAll(TOKEN)) {
    if ("([{".includes(token)) depth++;
    else if (")]}".includes(token)) depth--;
    else if (depth === 0 && ",;".includes(token)) item++;
    else if (depth === 0 && item === wanted) found.push(token);
    if (depth < 0 || item > wanted) break;
  }
  return found;
}

function codesIn(source: string): string[] {
  const helpers = [...source.matchAll(HELPER)].map(
    ([, owner, name, before]) => [`\\b${owner ?? name}\\(`, before!.split(",").length - 1] as const,
  );
  const codes = [["\\bcode: |\\(code = ", 0] as const, ...helpers]
    .flatMap(([start, item]) =>
      [...source.matchAll(new RegExp(start, "g"))].flatMap((at) =>
        literalsIn(source.slice(at.index + at[0].length), item),
      ),
    )
    .map((token) => (/^[A-Z]/.test(token) && source.match(`const ${token} = (".*")`)?.[1]) || token)
    .flatMap((token) => /^["`]([a-z][a-z\d*-]*)["`]$/.exec(token.replace(/\$\{.*?\}/g, "*"))?.[1] ?? [])
    .flatMap((code) => BUILT[code] ?? code);
  return [...new Set(codes)].filter((code) => !INTERNAL.includes(code)).sort();
}

test("a code is found as a property, in a constant, and as a helper's argument", () => {
  const source = `
    const NAMED = "c";
    function fail(at: Range, code: string, summary: string) {}
    warn({ code: kind === "no" ? "a" : "b", summary: "no" }, { code: NAMED });
    fail(near(x, "no"), "d", "no");`;
  assert.deepEqual(codesIn(source), ["a", "b", "c", "d"]);
});

test("the page lists each code in the source once, and no other", () => {
  const read = (...path: string[]) => readFileSync(join(repoRoot, ...path), "utf8");
  const files = readdirSync(join(repoRoot, "src"), { recursive: true, encoding: "utf8" });
  const source = files.filter((file) => /(?<!\.generated)\.ts$/.test(file)).map((file) => read("src", file));
  const codes = codesIn(source.join("\n"));
  const listed: string[] = read("docs/diagnostics.md").match(/(?<=^\| `)[^`]+/gm) ?? [];
  const missing = codes.filter((code) => !listed.includes(code));
  const extra = listed.filter((code, index) => !codes.includes(code) || listed.indexOf(code) < index);
  assert.deepEqual({ missing, extra }, { missing: [], extra: [] });
});
