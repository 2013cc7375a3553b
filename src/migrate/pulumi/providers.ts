import { type Path, startsWith } from "../../model/path.ts";
import type { Marked } from "../../model/provider.ts";
import { type Attributes, isAttributes, isList, mapAttributes, type Value } from "../../model/value.ts";
import type { ProviderSource } from "../../providers/terraform/install/source.ts";
import { providerType } from "../../providers/terraform/package.ts";
import type { Schemas } from "../../providers/terraform/schema/types.ts";
import { sensitivePaths } from "../../providers/terraform/schema/walk.ts";
import { parseJson } from "../../support/parse-json.ts";
import { awsSettingsSeenIn, isAws } from "../inputs/aws.ts";
import { CREDENTIAL } from "../program/config-keys.ts";
import { fieldFor, translate } from "./attributes.ts";
import { type Declared, NotCarried } from "./carried.ts";
import type { PulumiResource } from "./read.ts";

export const KUBERNETES = "settle-iac/kubernetes";

/** Settings of the plugin, and not of the provider that it bridges. */
const PULUMIS_OWN = /^(?:version|pluginDownloadURL|__.*)$/;
const KUBECONFIG_CREDENTIAL = /client-key-data|\btoken"?:|password|-secret|refresh-token/;

/** `users` are the resources that were made through it. */
export function bridgedProvider(
  { inputs }: PulumiResource,
  source: ProviderSource,
  { provider: block }: Schemas,
  users: readonly PulumiResource[],
): Declared {
  const given = Object.fromEntries(Object.entries(inputs.value).filter(([name]) => !PULUMIS_OWN.test(name)));
  // Pulumi stores a setting that is not text as its JSON.
  const parsed = mapAttributes(given, (value, name) =>
    typeof value === "string" && fieldFor(block.fields, name, [])?.type !== "string"
      ? ((parseJson(value) as Value) ?? value)
      : value,
  );
  const { value, secretPaths, strays, properties } = translate({ ...inputs, value: parsed }, block.fields, "");
  const arns = users.map(
    ({
      outputs: {
        value: { region = null, arn = null },
      },
    }) => ({ region, arn }),
  );
  const seen = isAws(source) ? awsSettingsSeenIn(arns) : {};
  return {
    kind: "provider",
    type: providerType(source),
    module: source.address,
    className: "Provider",
    inputs: {
      value: { ...seen, ...value },
      secretPaths: [...secretPaths, ...sensitivePaths(block, value), ...credentialsIn(value, [])],
    },
    propertiesOf: (input) => [properties.get(input) ?? input],
    remarks: strays.map(
      (name) => `Its setting ${name} has no counterpart. Check that it still points at the same place.`,
    ),
  };
}

function credentialsIn(value: Value, path: Path): Path[] {
  if (isList(value) || isAttributes(value)) {
    return Object.entries(value).flatMap(([step, item]) =>
      credentialsIn(item, [...path, isList(value) ? Number(step) : step]),
    );
  }
  return typeof value === "string" && value !== "" && CREDENTIAL.test(String(path.at(-1)).toLowerCase()) ? [path] : [];
}

export function kubernetesProvider({ inputs }: PulumiResource): Declared {
  const { kubeconfig, context, namespace, cluster, renderYamlToDirectory } = inputs.value;
  if (renderYamlToDirectory) throw new NotCarried("its provider writes files, and not to a cluster");
  if (cluster) throw new NotCarried("its provider picks a cluster by `cluster`, and Settle only by `context`");
  const settings = Object.entries({ kubeconfig, context, namespace }).filter(([, value]) => value);
  const value = Object.fromEntries(
    settings.map(([name, item]) => [name, typeof item === "string" ? item : JSON.stringify(item)]),
  );
  const isSecret = (name: string): boolean =>
    inputs.secretPaths.some((path) => startsWith(path, [name])) ||
    (name === "kubeconfig" && KUBECONFIG_CREDENTIAL.test(String(value[name])));
  const marked: Marked<Attributes> = {
    value,
    secretPaths: Object.keys(value)
      .filter(isSecret)
      .map((name) => [name]),
  };
  return { kind: "provider", type: "k8s.Provider", module: KUBERNETES, className: "Provider", inputs: marked };
}
