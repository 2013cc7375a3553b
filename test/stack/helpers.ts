import assert from "node:assert/strict";
import { generateIdentity, identityToRecipient } from "age-encryption";
import * as settle from "../../src/index.ts";
import { Stack } from "../../src/stack/automation.ts";
import { Project } from "../support/index.ts";

export { problem } from "../state/helpers.ts";

/** A project, and what the operations take to find one of its stacks. */
export function newProject(files = {}, env = {}) {
  const project = new Project(files, { env });
  const target = (extra: any = {}) => ({ cwd: project.dir, ...extra, env: { ...project.env, ...extra.env } });
  return { project, target, open: (program?, extra = {}) => Stack.open(target({ program, ...extra })) };
}

export async function newIdentity() {
  const identity = await generateIdentity();
  return { env: { SETTLE_AGE_KEY: identity }, identity, recipient: await identityToRecipient(identity) };
}

/** A cloud in memory with one type. `hooks.create` runs after the object exists. */
export function newCloud(hooks: { create?(inputs): unknown } = {}) {
  const objects = new Map<string, any>();
  const calls: string[] = [];
  const define = (): any =>
    settle.defineResource({
      type: "test.Thing",
      replaceOn: ["zone"],
      async create(inputs) {
        const id = `thing-${calls.push(`create ${inputs.name}`)}`;
        objects.set(id, inputs);
        await hooks.create?.(inputs);
        return { id, outputs: { echo: JSON.stringify(inputs) } };
      },
      async observe({ id }) {
        const inputs = objects.get(id);
        return inputs ? { status: "ready", inputs, outputs: { echo: JSON.stringify(inputs) } } : { status: "gone" };
      },
      async update({ id }, next) {
        calls.push(`update ${next.name}`);
        objects.set(id, next);
        return { outputs: { echo: JSON.stringify(next) } };
      },
      async delete({ id, inputs }) {
        calls.push(`delete ${inputs.name}`);
        objects.delete(id);
      },
    });
  /** A program that is given `thing(name, inputs?, options?)`. */
  const program = (body: (thing) => unknown) => () => {
    const Thing = define();
    return body((name, inputs = {}, options = {}) => new Thing(name, { name, ...inputs }, options));
  };
  return { objects, calls, program };
}

export async function ok<T extends { ok: boolean; diagnostics: unknown }>(run: Promise<T>): Promise<T> {
  const result = await run;
  assert.ok(result.ok, JSON.stringify(result.diagnostics, null, 2));
  return result;
}

/** The run must fail with this error, which is returned. */
export async function refused(run: Promise<any>, code: string, text = /./) {
  const { ok: succeeded, diagnostics } = await run;
  const found = diagnostics.find((diagnostic) => diagnostic.code === code);
  assert.ok(!succeeded && found, `expected ${code}, got ${JSON.stringify(diagnostics, null, 2)}`);
  assert.match(`${found.summary}\n${found.detail}`, text);
  return found;
}
