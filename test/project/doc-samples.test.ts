import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { Project, repoRoot, run } from "../support/index.ts";

const FENCE = /^( *)```(?:ts|typescript)\b.*\n([\s\S]*?)^\1```/gm;

const filesUnder = (folder: string, ending: RegExp) =>
  readdirSync(join(repoRoot, folder), { recursive: true })
    .map((file) => join(folder, String(file)))
    .filter((file) => ending.test(file));

const read = (file: string) => readFileSync(join(repoRoot, file), "utf8");
const pages = [
  ...readdirSync(repoRoot).filter((file) => file.endsWith(".md")),
  ...["docs", "examples", "test/support"].flatMap((folder) => filesUnder(folder, /\.md$/)),
];

/** Each sample as a module of its own, padded so that the compiler's line numbers are the page's. */
function samplesOf(page: string, text: string): [string, string][] {
  return [...text.matchAll(FENCE)].map((match, index) => {
    const padding = "\n".repeat(text.slice(0, match.index).split("\n").length);
    return [`${page}.${index}.ts`, `${padding}${match[2]}export {};\n`];
  });
}

test("every sample in the manual, and every example's program, type-checks", async () => {
  const samples = pages.filter((page) => !page.startsWith("test/")).flatMap((page) => samplesOf(page, read(page)));
  const programs = filesUnder("examples", /(?<!\/run)\.ts$/).map((file) => [file, read(file)]);
  assert.ok(samples.length > 0);

  // A wrong sample among them shows that the check can fail.
  const wrong = samplesOf(
    "wrong.md",
    '# Title\n```ts\nimport { config } from "settle-iac";\nconfig.requier("a");\n```\n',
  );
  const { compilerOptions } = JSON.parse(read("tsconfig.json"));
  const project = new Project({
    ...Object.fromEntries([...samples, ...programs, ...wrong]),
    "tsconfig.json": JSON.stringify({
      compilerOptions: {
        ...compilerOptions,
        noEmit: true,
        noUncheckedIndexedAccess: false,
        declaration: false,
        rootDir: "/",
      },
    }),
  });
  symlinkSync(join(repoRoot, "node_modules/@types"), project.path("node_modules/@types"));

  const { output } = await run(join(repoRoot, "node_modules/.bin/tsc"), ["--pretty", "false"], { cwd: project.dir });
  const errors = output.split("\n").filter((line) => /^\S/.test(line));
  assert.deepEqual(
    errors.filter((line) => !line.startsWith("wrong.md.0.ts(4,")),
    [],
  );
  assert.equal(errors.length, 1);
});

const withoutCode = (text: string) => text.replace(/^( *)```[\s\S]*?^\1```/gm, "");

/** As GitHub names them. */
const anchorsOf = (page: string) =>
  [...withoutCode(read(page)).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title!
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

function brokenLinks(page: string, text: string): string[] {
  const links = [
    ...withoutCode(text)
      .replace(/`[^`\n]*`/g, "")
      .matchAll(/\]\((?!https?:)([^)\s]+)\)/g),
  ];
  return links.flatMap(([, link]) => {
    const [path, anchor] = link!.split("#");
    const file = path ? join(dirname(page), path) : page;
    const resolves = existsSync(join(repoRoot, file)) && (!anchor || anchorsOf(file).includes(anchor));
    return resolves ? [] : [`${page}: ${link}`];
  });
}

test("every link in the manual leads to a file, and to a heading in it", () => {
  assert.deepEqual(brokenLinks("docs/cli.md", "[a](#json) [b](#xml) [c](../LICENSE) [d](nope.md)"), [
    "docs/cli.md: #xml",
    "docs/cli.md: nope.md",
  ]);
  assert.deepEqual(
    pages.flatMap((page) => brokenLinks(page, read(page))),
    [],
  );
});
