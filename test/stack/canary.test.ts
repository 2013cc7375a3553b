import assert from "node:assert/strict";
import { test } from "node:test";
import { Project } from "../support/index.ts";

const CANARY = 'can4ry"/+&<s3cret>';
const FORMS = ["can4ry", "s3cret", Buffer.from(CANARY).toString("base64").slice(0, 16)];

// A careless provider: it repeats its secret input in other attributes, in progress, in its log and in its errors.
const PROGRAM = `
import { config, defineResource, interpolate } from "settle-iac";

const echoes = (token) => ({
  json: JSON.stringify({ token }),
  url: "https://example.test/?t=" + encodeURIComponent(token),
  header: "Basic " + Buffer.from(token).toString("base64"),
});
let looks = 0;
const deleted = new Set();
const Leaky = defineResource({
  type: "test.Leaky",
  async create({ token }, ctx) {
    ctx.log("creating with " + token);
    return { id: "leaky", outputs: echoes(token) };
  },
  async observe({ id, inputs }, ctx) {
    if (deleted.has(id)) return { status: "gone" };
    if (ctx.purpose === "ready" && looks++ === 0) return { status: "pending", detail: "checking " + inputs.token };
    return { status: "ready", outputs: echoes(inputs.token) };
  },
  async update(_, next) {
    throw new Error("refused: " + JSON.stringify(next), { cause: new Error(echoes(next.token).url) });
  },
  async delete({ id }) {
    deleted.add(id);
  },
});

const token = config.requireSecret("token");
const first = new Leaky("first", { token, size: process.env.SIZE ?? "1" });
export const echoed = first.json;
export const joined = interpolate\`\${first.url} \${first.header}\`;
`;

test("a secret that a provider echoes reaches no output and no file", async () => {
  const project = new Project({ "infra.ts": PROGRAM });
  Object.assign(project.env, { XDG_CACHE_HOME: project.path("cache"), TMPDIR: project.dir });
  async function settle(command: string, options: any = {}) {
    const { code, output } = await project.run(command.split(" "), options);
    assert.equal(code, options.code ?? 0, `${command}\n${output}`);
    for (const form of FORMS) assert.ok(!output.includes(form), `${command} printed the secret:\n${output}`);
    return output;
  }
  const reports = (name: string) => `--report ${name}.md --report ${name}.html`;
  const edited = { env: { SIZE: "2" } };

  await settle("config set token --secret", { input: CANARY });
  await settle(`preview --out first.plan ${reports("preview")}`);
  assert.match(await settle(`up --plan first.plan --json ${reports("up")}`), /creating with \[secret\]/);
  const reads = ["output", "output --json", "state show first", "state list --json", "config list", "state export"];
  await Promise.all([
    ...reads.map((command) => settle(command)),
    settle("preview --json --out second.plan", edited),
    settle("why first", edited),
  ]);
  assert.match(await settle(`up --yes ${reports("failed")}`, { ...edited, code: 1 }), /refused: .*\[secret\]/);
  assert.equal(JSON.parse((await project.outputs()).echoed).token, CANARY, "the canary did go through");
  for (const form of FORMS) assert.deepEqual(project.filesHolding(form), []);

  await settle(`destroy --yes --json ${reports("destroy")}`);
  for (const form of FORMS) assert.deepEqual(project.filesHolding(form), []);
});
