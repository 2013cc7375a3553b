import type { TestContext } from "node:test";
import { providerPackage } from "../../../src/providers/terraform/package.ts";
import { type Env, hermeticEnv, tempDir } from "../../support/index.ts";

/** A provider with no engine in front of it, closed when the test ends. */
export async function connect(t: TestContext, source: string, env: Env = {}, config: any = {}, projectDir = tempDir()) {
  const seen = { warnings: [] as any[], secrets: [] as string[], checkpoints: [] as any[] };
  const warn = (problem) => void seen.warnings.push(problem);
  const addSecret = (text) => void seen.secrets.push(text);
  const provider = await providerPackage(source).connect(config, {
    projectDir,
    stack: "dev",
    env: hermeticEnv(env),
    warn,
    addSecret,
  });
  t.after(() => provider.close!());

  const context = (extra: object = {}): any => ({
    address: "thing",
    signal: new AbortController().signal,
    token: "token",
    purpose: "refresh",
    elapsed: 0,
    log() {},
    warn,
    checkpoint: async (object, options) => void seen.checkpoints.push({ object, ...options }),
    ...extra,
  });

  async function type(name: string, rule?: object) {
    const handler = await provider.resourceType(name, rule);
    const plan = (inputs, prior?, more = {}): Promise<any> =>
      handler.plan({ inputs, prior, ignoreChanges: [], ...more }, context());
    return {
      plan,
      create: async (inputs, extra?, more?): Promise<any> =>
        handler.create(await plan(inputs, undefined, more), context(extra)),
      update: async (prior, inputs): Promise<any> => handler.update(prior, await plan(inputs, prior), context()),
      delete: (object) => handler.delete(object, context()),
      observe: (object, purpose = "refresh"): Promise<any> => handler.observe(object, context({ purpose })),
      import: (id): Promise<any> => handler.import(id, {}, context()),
    };
  }
  const lookup = (name, args): Promise<any> => provider.lookup(name, args, context());
  return { ...seen, type, lookup, close: () => provider.close!() };
}

/** For `assert.rejects`: a `SettleError` with this code, whose message matches. */
export function failure(code: string, message = /./) {
  return (error) => {
    if (error.diagnostics?.[0].code === code && message.test(error.message)) return true;
    throw new Error(`expected ${code} matching ${message}, got ${error.diagnostics?.[0].code}`, { cause: error });
  };
}
