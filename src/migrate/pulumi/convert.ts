import { randomUUID } from "node:crypto";
import { type Path, valueAt } from "../../model/path.ts";
import { unlessEmpty } from "../../model/records.ts";
import { asUid, OUTPUTS_UID, type ResourceRecord, type StateRecord, type Uid } from "../../model/state.ts";
import { stringsIn } from "../../model/value.ts";
import type { InstallContext } from "../../providers/terraform/install/progress.ts";
import { type ProviderSource, parseSource } from "../../providers/terraform/install/source.ts";
import { shippedRules } from "../../providers/terraform/rules/shipped.ts";
import { schemasOf } from "../../providers/terraform/schema/installed.ts";
import type { Schemas } from "../../providers/terraform/schema/types.ts";
import type { Conversion, ConversionRequest } from "../conversion.ts";
import type { Examined } from "../inputs/examiner.ts";
import { ConfigKeys, looksSecret } from "../program/config-keys.ts";
import { groupsAround, providerRecord } from "../records.ts";
import { Bridge } from "./bridged.ts";
import type { Carried } from "./carried.ts";
import { carryStack, DEFAULT, whyNotOwned } from "./carry.ts";
import { Dependencies } from "./dependencies.ts";
import { HELM } from "./kubernetes.ts";
import { notesOn } from "./notes.ts";
import { ProgramWriter } from "./program.ts";
import { KUBERNETES } from "./providers.ts";
import { type PulumiStack, STACK } from "./read.ts";
import { knownSourceOf, packageOf } from "./types.ts";

const SHORTEST_SECRET = 6;
const NO_PROPERTIES = { value: {}, secretPaths: [], lostAssets: [] };

export interface PulumiConversion extends Conversion {
  /** What `program` has yet to read from the cluster, with the uid that Pulumi knew each object by. */
  readonly toAdopt: readonly { readonly address: string; readonly provider?: string; readonly uid?: string }[];
  /** The program once that is done. */
  readonly settled: string;
}

/** The Terraform provider for each Pulumi package. A provider of that name in the project wins over the known one. */
export function bridgedSources({ resources }: PulumiStack, chosen: Iterable<string>): Map<string, ProviderSource> {
  const packages = new Set(
    resources.filter((each) => each.custom && !whyNotOwned(each)).map(({ type }) => packageOf(type)),
  );
  packages.delete("kubernetes");
  const added = [...chosen].map((text) => parseSource(text));
  return new Map(
    [...packages].flatMap((name) => {
      const known = knownSourceOf(name);
      const usual = known === undefined ? undefined : parseSource(known);
      const source = added.find(({ type }) => type === (usual?.type ?? name)) ?? usual;
      return source ? [[name, source] as const] : [];
    }),
  );
}

/** Works out the records, the program and the config. It writes nothing. */
export async function convertStack(
  stack: PulumiStack,
  sources: ReadonlyMap<string, ProviderSource>,
  request: ConversionRequest,
  context: InstallContext,
): Promise<PulumiConversion> {
  const { header, secrets, configured } = request;
  const schemas = await schemasOf(
    [...sources.values()].map(({ address }) => address),
    context,
  );
  const bridges = new Map(
    [...sources].map(([name, source]) => [name, new Bridge(source, schemas.get(source.address) as Schemas)]),
  );
  const { carried, left } = await carryStack(stack.resources, bridges, context);
  const all = [...new Set(carried.values())];
  const marked = [
    ...stack.resources.flatMap(({ inputs, outputs }) => [inputs, outputs]),
    ...all.map(({ inputs }) => inputs),
  ];
  for (const { value, secretPaths } of marked) {
    const texts = secretPaths.flatMap((path) => [...stringsIn(valueAt(value, path))]);
    for (const text of texts) if (text.length >= SHORTEST_SECRET) secrets.add(text);
  }

  const outputs = stack.resources.find(({ type }) => type === STACK)?.outputs ?? NO_PROPERTIES;
  const keys = new ConfigKeys(configured);
  const inConfig = all.filter(fitsConfig);
  const writer = new ProgramWriter({
    header,
    carried,
    outputs,
    keys,
    secrets,
    configured: new Set(inConfig),
    dependencies: new Dependencies(stack.resources, carried),
    imports: new Map([
      ...request.imports,
      [KUBERNETES, { namespace: "k8s", specifier: KUBERNETES }],
      [HELM, { namespace: "helm", specifier: HELM }],
    ]),
  });

  const bridged = all.filter(({ kind }) => kind === "bridged");
  const providers = [...new Set(bridged.map(({ provider }) => provider as Carried))];
  const uids = new Map([...providers, ...bridged].map((each) => [each, asUid(randomUUID())]));
  const sourceOf = ({ module }: Carried): ProviderSource => parseSource(module as string);
  const records: StateRecord[] = [
    ...providers.map((each) => providerRecord(uids.get(each) as Uid, each.address, sourceOf(each))),
    ...bridged.map((each) => recordOf(each, sourceOf(each), uids, writer.uses.get(each) ?? [])),
    {
      kind: "outputs",
      uid: OUTPUTS_UID,
      values: outputs.value,
      secretPaths: outputs.secretPaths.map((path) => path.slice(0, 1)),
    },
  ];
  const settings = inConfig.flatMap(settingsOf).filter(({ key }) => !configured.includes(key));
  return {
    program: writer.write(true),
    settled: writer.write(false),
    records,
    providers: providers.map((each) => ({ source: sourceOf(each), address: each.address })),
    config: [...settings, ...[...keys.secrets].map(([key, value]) => ({ key, value, secret: true }))],
    missing: keys.missing,
    notes: notesOn(stack, all, left, Object.keys(outputs.value)),
    toAdopt: all
      .filter(({ importId }) => importId !== undefined)
      .map(({ address, provider, attributes }) => ({
        address,
        provider: provider?.address,
        uid: valueAt(attributes, ["metadata", "uid"]) as string | undefined,
      })),
  };
}

/** A default provider's settings go into the stack's config, as in Pulumi, unless a secret is not a top-level string. */
function fitsConfig({ kind, name, inputs }: Carried): boolean {
  const isText = (path: Path): boolean => path.length === 1 && typeof valueAt(inputs.value, path) === "string";
  const nested = Object.values(inputs.value).filter((value) => typeof value === "object");
  return (
    kind === "provider" &&
    name === DEFAULT &&
    inputs.secretPaths.every(isText) &&
    ![...stringsIn(nested)].some(looksSecret)
  );
}

function settingsOf({ type, inputs }: Carried): Conversion["config"] {
  return Object.entries(inputs.value).map(([name, value]) => {
    const isJson = typeof value === "object";
    const secret = inputs.secretPaths.some(([first]) => first === name) || (!isJson && looksSecret(String(value)));
    return {
      key: `${type.split(".").at(-2)}:${name}`,
      value: isJson ? JSON.stringify(value) : String(value),
      secret,
      isJson,
    };
  });
}

function recordOf(
  carried: Carried,
  source: ProviderSource,
  uids: ReadonlyMap<Carried, Uid>,
  uses: readonly { to: Carried; input?: string }[],
): ResourceRecord {
  const { address, type, provider, inputs, resource } = carried;
  const { object } = carried.examined as Examined;
  const rule = shippedRules(source)?.ruleFor(type);
  const edges = (wanted: (input?: string) => unknown): Uid[] => [
    ...new Set(uses.flatMap(({ to, input }) => (wanted(input) ? (uids.get(to) ?? []) : []))),
  ];
  const through = (names: readonly string[] = []) => unlessEmpty(edges((input) => names.includes(input ?? "")));
  return {
    kind: "resource",
    uid: uids.get(carried) as Uid,
    address,
    type,
    provider: uids.get(provider as Carried) as Uid,
    status: "ready",
    object,
    secretPaths: inputs.secretPaths,
    dependencies: edges(() => true),
    containers: through(rule?.containedBy),
    attachedTo: through(rule?.attachedTo),
    groups: groupsAround(carried.parent),
    key: rule?.key?.(object.inputs),
    options: {
      protect: resource.raw.protect === true || undefined,
      retainOnDelete: resource.raw.retainOnDelete === true || undefined,
      repeatable: rule?.repeatable,
    },
  };
}
