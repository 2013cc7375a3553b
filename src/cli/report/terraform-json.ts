import { unescape as decodeName } from "node:querystring";
import { parseAddress } from "../../model/address.ts";
import type { PlanStep, Shown, ShownChange } from "../../model/plan.ts";
import { MASK } from "../../model/secrets.ts";
import { formatSteps, MODULE, type Step, stepsOf } from "../../model/terraform-address.ts";
import type { RunRecord } from "./record.ts";

/* The plan as `terraform show -json` writes one, for scanners and cost tools. Unlike that, it holds no secret. */

type Json = { [name: string]: unknown };

interface Entry {
  readonly step: PlanStep;
  readonly object: NonNullable<PlanStep["object"]>;
  readonly steps: readonly Step[];
}

export function terraformReport({ plan, summary, command, startedAt }: RunRecord): string {
  const entries = (plan?.steps ?? []).flatMap((step): Entry | [] =>
    step.object ? { step, object: step.object, steps: stepsFor(step.address) } : [],
  );
  const current = entries.filter(({ step }) => !step.deposed);
  const remaining = current.filter(({ step }) => !isRemoval(step));
  const report = {
    format_version: "1.2",
    terraform_version: "1.11.0",
    planned_values: {
      outputs: Object.fromEntries(
        Object.entries(summary.outputs).map(([name, value]) => [
          name,
          { sensitive: holds(value, "$secret"), value: known(value) },
        ]),
      ),
      root_module: moduleOf(remaining, "after"),
    },
    resource_drift: entries
      .filter(({ step }) => step.drift?.length || step.gone)
      .map((entry) => resourceChange(entry, [entry.step.gone ? "delete" : "update"])),
    resource_changes: entries
      .filter(({ step }) => !(step.gone && isRemoval(step)))
      .map((entry) => resourceChange(entry, actionsOf(entry.step))),
    output_changes: outputChanges(plan?.outputs ?? [], summary.outputs),
    prior_state: {
      format_version: "1.0",
      values: {
        root_module: moduleOf(
          current.filter(({ object }) => object.before !== undefined),
          "before",
        ),
      },
    },
    configuration: configurationOf(remaining),
    timestamp: new Date(startedAt).toISOString().replace(/\.\d+/, ""),
    applyable: plan?.pending === true,
    complete: plan !== undefined && !plan.steps.some(({ action }) => action === "deferred" || action === "held"),
    errored: !plan || (command === "preview" && !summary.ok),
  };
  return `${JSON.stringify(report)}\n`;
}

/** A name that HCL could not have is written as a key: `aws_vpc._["my vpc"]`. */
function stepsFor(address: string): Step[] {
  const { prefix, type, name } = parseAddress(address);
  const parts = [
    ...prefix
      .split("/")
      .slice(0, -1)
      .map((call) => [MODULE, call]),
    [type.replace(/[^\w-]/g, "_"), name],
  ] as [string, string][];
  return parts.map(([kind, own]) => stepsOf(`${kind}:${own}`)?.[0] ?? { type: kind, name: "_", key: decodeName(own) });
}

function isRemoval({ action }: PlanStep): boolean {
  return action === "delete" || action === "forget";
}

function actionsOf({ action, createBeforeDelete }: PlanStep): string[] {
  if (action === "replace") return createBeforeDelete ? ["create", "delete"] : ["delete", "create"];
  return [action === "create" || action === "update" || action === "delete" || action === "forget" ? action : "no-op"];
}

function headOf({ steps, object }: Entry): Json {
  const { type, name, key } = steps.at(-1) as Step;
  return {
    address: formatSteps(steps),
    mode: "managed",
    type,
    name,
    index: key,
    provider_name: providerName(object.package),
  };
}

function providerName(name: string): string {
  const source = /^terraform:(.*)/.exec(name)?.[1];
  return source === undefined
    ? `settle/${name}`
    : source.split("/").length === 2
      ? `registry.terraform.io/${source}`
      : source;
}

function resourceChange(entry: Entry, actions: readonly string[]): Json {
  const { step, steps, object } = entry;
  const forcing = step.changes?.filter(({ forcesReplacement }) => forcesReplacement).map(({ path }) => path) ?? [];
  return {
    ...headOf(entry),
    previous_address: step.movedFrom && formatSteps(stepsFor(step.movedFrom)),
    module_address: formatSteps(steps.slice(0, -1)) || undefined,
    deposed: step.deposed && "00000000",
    change: {
      ...changeOf(actions, object.before, isRemoval(step) ? undefined : (object.after ?? object.before)),
      replace_paths: forcing.length > 0 ? forcing : undefined,
      importing: step.importId === undefined ? undefined : { id: step.importId },
    },
  };
}

function changeOf(actions: readonly string[], before: Shown = null, after: Shown = null): Json {
  return {
    actions,
    before: known(before) ?? null,
    after: known(after),
    after_unknown: flags(after, "$unknown"),
    before_sensitive: flags(before, "$secret"),
    after_sensitive: flags(after, "$secret"),
  };
}

/** A change inside an output is reported as an update of the whole output. */
function outputChanges(changes: readonly ShownChange[], outputs: Readonly<Record<string, Shown>>): Json {
  const byName = new Map<string, Json>();
  for (const { path, before, after } of changes) {
    const name = String(path[0]);
    const action = before === undefined ? "create" : after === undefined ? "delete" : "update";
    if (path.length === 1) byName.set(name, changeOf([action], before, after));
    else if (!byName.has(name)) byName.set(name, changeOf(["update"], undefined, outputs[name]));
  }
  return Object.fromEntries(byName);
}

function moduleOf(entries: readonly Entry[], side: "before" | "after", depth = 0): Json {
  const resources = entries
    .filter(({ steps }) => steps.length === depth + 1)
    .map((entry) => {
      const values = entry.object[side] ?? entry.object.before ?? {};
      return { ...headOf(entry), schema_version: 0, values: known(values), sensitive_values: flags(values, "$secret") };
    });
  const children = childrenOf(entries, depth, ({ steps }) => formatSteps(steps.slice(0, depth + 1)));
  return {
    resources,
    child_modules:
      children.length > 0
        ? children.map(([address, inner]) => ({ address, ...moduleOf(inner, side, depth + 1) }))
        : undefined,
  };
}

function childrenOf(entries: readonly Entry[], depth: number, nameOf: (entry: Entry) => string): [string, Entry[]][] {
  const children = new Map<string, Entry[]>();
  for (const entry of entries) {
    if (entry.steps.length <= depth + 1) continue;
    const siblings = children.get(nameOf(entry));
    if (siblings) siblings.push(entry);
    else children.set(nameOf(entry), [entry]);
  }
  return [...children];
}

/** Only the blocks and their providers. A program has no expressions to give. */
function configurationOf(entries: readonly Entry[]): Json {
  const keyOf = ({ object }: Entry): string => object.package.replace(/.*[:/]/, "");
  const blocks = (inside: readonly Entry[], depth: number): Json => {
    const own = inside
      .filter(({ steps }) => steps.length === depth + 1)
      .map((entry) => {
        const { type, name } = entry.steps.at(-1) as Step;
        return [
          `${type}.${name}`,
          {
            address: `${type}.${name}`,
            mode: "managed",
            type,
            name,
            provider_config_key: keyOf(entry),
            expressions: {},
          },
        ] as const;
      });
    const calls = childrenOf(inside, depth, ({ steps }) => steps[depth]?.name ?? "").map(([name, inner]) => [
      name,
      { module: blocks(inner, depth + 1) },
    ]);
    return { resources: [...new Map(own).values()], module_calls: Object.fromEntries(calls) };
  };
  const providers = entries.map((entry) => [
    keyOf(entry),
    { name: keyOf(entry), full_name: providerName(entry.object.package) },
  ]);
  return { provider_config: Object.fromEntries(providers), root_module: blocks(entries, 0) };
}

function isMarker(value: Shown, marker: string): boolean {
  return typeof value === "object" && value !== null && marker in value;
}

function holds(value: Shown, marker: string): boolean {
  return (
    isMarker(value, marker) ||
    (typeof value === "object" && value !== null && Object.values(value).some((item) => holds(item, marker)))
  );
}

/** An unknown is left out of an object, and is null in a list. */
function known(value: Shown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(known);
  if ("$unknown" in value || "$secret" in value) return "$secret" in value ? MASK : undefined;
  return "$number" in value
    ? Number(value.$number)
    : Object.fromEntries(Object.entries(value).map(([name, item]) => [name, known(item)]));
}

/** The same shape, with `true` where the marker is. An object leaves out what would be `false`. */
function flags(value: Shown, marker: string): unknown {
  if (typeof value !== "object" || value === null) return false;
  if (Array.isArray(value)) return value.map((item) => flags(item, marker));
  if (["$unknown", "$secret", "$number"].some((each) => each in value)) return marker in value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([name, item]) => [name, flags(item, marker)])
      .filter(([, flag]) => flag !== false),
  );
}
