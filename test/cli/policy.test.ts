import assert from "node:assert/strict";
import { test } from "node:test";
import { TestStack } from "../../src/testing/index.ts";
import { needs, Project } from "../support/index.ts";
import { boxProject, PAIR } from "./cloud.ts";

const SMALL = `{ name: "small", check: ({ inputs }) => (inputs.size > 0 ? "it is too big" : undefined) }`;
const policyFile = `import { definePolicy } from "settle-iac";\nexport default definePolicy(${SMALL});`;

test("a policy in a file refuses with the resource's line, also in the pull-request comment", async () => {
  const project = boxProject(PAIR, { "settle.yaml": "policies: [./policy.ts]", "policy.ts": policyFile });
  const { code, output } = await project.run(["preview", "--report", "plan.md"]);
  assert.equal(code, 1);
  for (const text of [output, project.read("plan.md")]) {
    assert.match(text, /The policy "small" refuses it: it is too big/);
    assert.match(text, /demo.Box:db/);
    assert.match(text, /infra.ts:2/);
  }
  assert.equal((await project.run(["up", "--yes"])).code, 1);
  assert.equal(project.exists("cloud"), false);
});

for (const [kind, files] of Object.entries({
  "an ES": {
    "package.json": '{ "type": "module", "exports": { ".": { "import": "./index.js" } } }',
    "index.js": `export default [${SMALL}];`,
  },
  "a CommonJS": { "package.json": "{}", "index.js": `exports.default = [${SMALL}];` },
})) {
  test(`policies come from ${kind} package`, async () => {
    const installed = Object.entries(files).map(([name, text]) => [`node_modules/@acme/rules/${name}`, text]);
    const project = boxProject(PAIR, { "settle.yaml": 'policies: "@acme/rules"', ...Object.fromEntries(installed) });
    assert.match((await project.run(["preview"])).output, /"small" refuses it/);
  });
}

for (const [what, text, message] of [
  ["is missing", undefined, /no file or installed package .\/policy.ts/],
  ["does not compile", "export default {", /policy.ts:1/],
  ["throws", '\nthrow new Error("no network");', /policy.ts:2/],
  ["has no default export", `export const small = ${SMALL};`, /must be a policy, or a list/],
  ["exports an empty list", "export default [];", /must be a policy, or a list/],
  ["has a mistyped level", 'export default { name: "a", level: "warn", check() {} };', /level must be/],
  ["declares a resource", 'import { Box } from "./box.ts"; new Box("b", {});', /cannot be declared by a policy/],
]) {
  test(`nothing runs if the policy file ${what}`, async () => {
    const project = boxProject(PAIR, { "settle.yaml": "policies: [./policy.ts]", ...(text && { "policy.ts": text }) });
    const { code, output } = await project.run(["up", "--yes"]);
    assert.match(output, message);
    assert.deepEqual([code, project.exists("cloud")], [1, false]);
  });
}

test("a unit test runs the project's policies, or those that it is given", async () => {
  const { dir: cwd } = boxProject(PAIR, { "settle.yaml": "policies: [./policy.ts]", "policy.ts": policyFile });
  const mocks = { "demo.Box": { outputs: { url: "u" } } };
  const codes = async (policies?) =>
    (await new TestStack({ cwd, mocks, policies }).up()).diagnostics.map(({ code, address }) => `${code} ${address}`);
  assert.deepEqual(await codes(), ["policy-violation demo.Box:db"]);
  assert.deepEqual(await codes([]), []);
  const linked = { name: "linked", check: ({ inputs }) => inputs.link && "no links" };
  assert.deepEqual(await codes([linked]), ["policy-violation demo.Box:app"]);
});

test("what a module declares is judged, at its own line", needs("hashicorp/random"), async () => {
  const project = new Project({
    "settle.yaml": "policies: [./policy.ts]",
    "policy.ts": `export default { name: "long", check: ({ inputs }) => (inputs.length === 8 ? "too short" : undefined) };`,
    "main.tf": 'module "db" { source = "./db" }',
    "db/main.tf": '\nresource "random_password" "admin" { length = "8" }',
  });
  const [{ code, position }] = (await project.run(["preview", "--json"])).diagnostics;
  assert.deepEqual([code, position.file, position.line], ["policy-violation", "db/main.tf", 2]);
});
