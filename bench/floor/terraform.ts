// The provider calls that the work needs and nothing else: no program, validation, diff, journal or encryption.
import { Plugin } from "../../src/providers/terraform/plugin/plugin.ts";
import type { Binary } from "../../src/providers/terraform/plugin/process.ts";
import { pooled, readJob, readMade, step, writeMade } from "./job.ts";

/** Values are encoded ahead of time: msgpack, in base64. */
export interface TerraformJob {
  binary: Binary;
  config: string;
  needsSchemaCall: boolean;
  plansDestroy: boolean;
  /** Changes are made one after another. */
  chained: boolean;
  resources: { type: string; config: string }[];
}

export interface Made {
  state: string;
  data: string;
}

const WIDTH = 32;
const job = readJob<TerraformJob>();
const made = readMade<Made>();
const value = (base64: string) => ({ msgpack: Buffer.from(base64, "base64") });
const text = (bytes: Uint8Array = new Uint8Array()) => Buffer.from(bytes).toString("base64");
const NULL = { msgpack: Buffer.of(0xc0) };

const plugin = await Plugin.start(job.binary, { projectDir: process.cwd(), env: process.env });
const call: Plugin["call"] = async (name, request) => {
  const reply = await plugin.call(name, { ...request, provider_meta: NULL });
  const error = (reply as any).diagnostics?.find(({ severity }: any) => severity === 1);
  if (error) throw new Error(`${name}: ${error.summary} ${error.detail}`);
  return reply;
};
if (job.needsSchemaCall) await call("schema", {});
await call("configure", { terraform_version: "1.13.0", config: value(job.config) });

const priors = await pooled(made, WIDTH, ({ state, data }, index) =>
  call("read", { type_name: job.resources[index]!.type, current_state: value(state), private: value(data).msgpack }),
);
const width = job.chained && step !== "plan" ? 1 : WIDTH;
const states = await pooled(job.resources, width, async (resource, index) => {
  const prior = priors[index];
  const config = step === "destroy" ? NULL : value(resource.config);
  const shared = { type_name: resource.type, prior_state: prior?.new_state ?? NULL, config };
  const proposed_new_state = step === "destroy" ? NULL : (prior?.new_state ?? config);
  const plan =
    step === "destroy" && !job.plansDestroy
      ? { planned_state: NULL, planned_private: prior?.private }
      : await call("plan", { ...shared, proposed_new_state, prior_private: prior?.private });
  if (step === "plan") return undefined;
  const applied = await call("apply", { ...shared, ...plan });
  return { state: text(applied.new_state?.msgpack), data: text(applied.private) };
});

if (step !== "plan") writeMade(states.filter((entry) => entry?.state !== text(NULL.msgpack)));
await plugin.close();
