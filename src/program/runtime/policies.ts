import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { SettleError, type Site } from "../../model/diagnostic.ts";
import type { LoadedPolicy } from "../../model/policy.ts";
import { loadPackageExport, loadProgram } from "../compile/load.ts";
import { describe, isPlainObject } from "../sdk/expression.ts";
import { TOP_LEVEL } from "../sdk/placement.ts";
import { checkPolicy, type Policy } from "../sdk/policy.ts";
import { Frame, misuse } from "./frame.ts";
import type { ProgramRun } from "./run.ts";
import { supervise } from "./supervise.ts";

/** `source` is a policy, or the file or package that exports some. `run` is its own, and not the program's. */
export async function loadPolicies(source: string | Policy, run: ProgramRun): Promise<LoadedPolicy[]> {
  if (typeof source !== "string") return [loaded(source, run, undefined)];
  const site: Site = () => ({ file: source });
  const path = resolve(run.settings.projectDir, source);
  const isFile = existsSync(path) && /\.[cm]?[jt]sx?$/.test(path);
  const explain = (error: unknown): never => {
    if (!(error instanceof SettleError) || error.diagnostics[0]?.position?.file !== "<stdin>") throw error;
    throw new SettleError({
      code: "missing-policy",
      summary: `There is no file or installed package ${source}, which should hold a policy`,
      next: { text: "Install it, or correct `policies` in settle.yaml." },
    });
  };
  const bundle = await (isFile ? loadProgram(path, run) : loadPackageExport(source, run).catch(explain));
  const exports = await supervise(
    new Frame(run, "policy", TOP_LEVEL),
    site,
    () => bundle.run(),
    (all) => all,
  );
  let exported = exports;
  // A CommonJS module's own default lies one deeper.
  while (isPlainObject(exported) && "default" in exported) exported = exported.default;
  const policies = exported === exports ? [] : [exported].flat(Infinity);
  if (policies.length > 0 && policies.every(isPlainObject)) return policies.map((each) => loaded(each, run, source));
  throw misuse(site, {
    code: "invalid-policy",
    summary: `The default export of ${source} must be a policy, or a list of them`,
    next: { text: "Write export default definePolicy({ name, check })." },
  });
}

function loaded(given: unknown, run: ProgramRun, source: string | undefined): LoadedPolicy {
  const site: Site = () => (source === undefined ? undefined : { file: source });
  const policy = checkPolicy(given, site);
  const conclude = (verdict: unknown): string | undefined => {
    if (verdict === undefined || verdict === null) return undefined;
    if (typeof verdict === "string" && verdict !== "") return verdict;
    // False could mean "no objection" as well as "not allowed".
    const summary = `It returned ${verdict === "" ? "an empty reason" : describe(verdict)}, and must return a reason to refuse, or nothing`;
    throw misuse(site, { code: "invalid-policy", summary });
  };
  return {
    name: policy.name,
    level: policy.level ?? "error",
    source,
    check: (question) => supervise(new Frame(run, "policy", TOP_LEVEL), site, () => policy.check(question), conclude),
  };
}
