import { valueAt } from "../../model/path.ts";
import { unlessEmpty } from "../../model/records.ts";
import { OUTPUTS_UID, type ResourceRecord, type StateRecord } from "../../model/state.ts";
import { stringsIn } from "../../model/value.ts";
import type { InstallContext } from "../../providers/terraform/install/progress.ts";
import { shippedRules } from "../../providers/terraform/rules/shipped.ts";
import type { Conversion, ConversionRequest } from "../conversion.ts";
import { ConfigKeys } from "../program/config-keys.ts";
import { distinctPaths, groupsAround, providerRecord } from "../records.ts";
import { type Carried, carryInstances } from "./carry.ts";
import type { Configuration } from "./configuration.ts";
import { lifecycleOf } from "./lifecycle.ts";
import { notesOn, notesOnGuesses } from "./notes.ts";
import { originOf, originsRecord } from "./origins.ts";
import { ProgramWriter, type Uses } from "./program.ts";
import { type CarriedProvider, carryProviders, DEFAULT, isBuiltIn } from "./providers.ts";
import type { TerraformState } from "./read.ts";
import { Tracer } from "./tracing.ts";

/** Works out the records, the program and the config. It writes nothing. */
export async function convertState(
  state: TerraformState,
  configuration: Configuration,
  request: ConversionRequest,
  context: InstallContext,
): Promise<Conversion> {
  const { configured, secrets, imports } = request;
  const instances = state.instances.filter((instance) => !isBuiltIn(instance));
  const keys = new ConfigKeys(configured);
  const named = await carryProviders(instances, configuration, keys, configured, context);
  const { carried, graph } = await carryInstances(instances, named, configuration, context);

  // A default export is the program's function, and never an output.
  const outputs = state.outputs.filter(({ name }) => name !== "default");
  const hidden = [
    ...carried.flatMap(({ examined, secretPaths }) =>
      secretPaths.map((path) => valueAt(examined.object.outputs, path)),
    ),
    ...state.outputs.filter(({ sensitive }) => sensitive).map(({ value }) => value),
    ...keys.secrets.values(),
  ];
  // An id can end up in a sensitive output without becoming a secret itself.
  const ids = new Set(
    carried
      .filter(({ secretPaths }) => !secretPaths.some(([name]) => name === "id"))
      .map(({ examined }) => examined.object.id),
  );
  for (const text of stringsIn(hidden.map((value) => value ?? null))) if (!ids.has(text)) secrets.add(text);

  const providers = [...named.values()];
  const inProgram = providers.filter((provider) => placeOfSettings(provider) === "program");
  const schemas = new Map(providers.map((provider) => [provider.source.address, provider.schemas]));
  const tracer = new Tracer(configuration, carried, state.dataSources, schemas);
  const writer = new ProgramWriter({ carried, graph, tracer, providers: inProgram, outputs, imports, keys, secrets });
  const program = writer.write(request.header);

  const records: StateRecord[] = [
    ...providers.map(({ uid, address, source }) => providerRecord(uid, address, source)),
    ...carried.map((object) => recordOf(object, writer.uses.get(object) ?? [])),
    {
      kind: "outputs",
      uid: OUTPUTS_UID,
      values: Object.fromEntries(outputs.map(({ name, value }) => [name, value])),
      secretPaths: outputs.filter(({ sensitive }) => sensitive).map(({ name }) => [name]),
    },
    originsRecord({
      lineage: state.lineage,
      serial: state.serial,
      writtenBy: state.writtenBy,
      objects: carried.map(({ instance, uid, address }) => originOf(instance, uid, address)),
      providers: Object.fromEntries([...named].map(([written, { address }]) => [address, written])),
      outputs: state.outputs,
      builtIn: state.instances.filter(isBuiltIn),
    }),
  ];
  const plain = providers
    .filter((provider) => placeOfSettings(provider) === "stack")
    .flatMap(({ source, settings }) =>
      Object.entries(settings.known).map(([name, value]) => ({ key: `${source.type}:${name}`, value })),
    )
    .filter(({ key, value }) => typeof value === "string" && !configured.includes(key));
  const config = [
    ...plain.map(({ key, value }) => ({ key, value: String(value), secret: false })),
    ...[...keys.secrets].map(([key, value]) => ({ key, value, secret: true })),
  ];
  return {
    program,
    records,
    providers,
    config,
    missing: keys.missing,
    notes: [...notesOn(state, configuration, carried, providers), ...notesOnGuesses(writer.references.guesses)],
  };
}

/** Settings in the stack's config can be added to by `settle config set`, so a guess goes there if it can. */
function placeOfSettings({ name, basis, settings }: CarriedProvider): "program" | "stack" {
  if (name !== DEFAULT) return "program";
  const values = Object.values(settings.draft);
  if (basis === "stack" || values.length === 0) return "stack";
  return basis === "guessed" && values.every((value) => typeof value === "string") ? "stack" : "program";
}

function recordOf(carried: Carried, uses: Uses): ResourceRecord {
  const { uid, address, type, instance, provider, examined, secretPaths } = carried;
  const { protect, retainOnDelete } = lifecycleOf(carried);
  const rule = shippedRules(provider.source)?.ruleFor(type);
  const usedThrough = (inputs: readonly string[] = []) =>
    unlessEmpty([...new Set(uses.filter(({ argument }) => inputs.includes(argument ?? "")).map(({ to }) => to.uid))]);
  return {
    kind: "resource",
    uid,
    address,
    type,
    provider: provider.uid,
    status: instance.tainted ? "tainted" : "ready",
    deposed: instance.deposed ? true : undefined,
    object: examined.object,
    secretPaths: distinctPaths(secretPaths),
    dependencies: [...new Set(uses.map(({ to }) => to.uid))],
    containers: usedThrough(rule?.containedBy),
    attachedTo: usedThrough(rule?.attachedTo),
    groups: groupsAround(carried.parent),
    key: rule?.key?.(examined.object.inputs),
    // Terraform lets a deposed object go even where its successor is protected.
    options: { protect: instance.deposed ? undefined : protect, retainOnDelete, repeatable: rule?.repeatable },
  };
}
