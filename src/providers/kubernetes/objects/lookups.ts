import { AbsentError, SettleError } from "../../../model/diagnostic.ts";
import type { CallContext, Marked } from "../../../model/provider.ts";
import { didYouMean } from "../../../model/suggest.ts";
import type { Attributes } from "../../../model/value.ts";
import { describe, groupOf } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import { secretPathsOf } from "./manifest.ts";
import { isBuiltIn, LIST_OBJECTS, textAt } from "./naming.ts";
import { outputsOf } from "./tracked.ts";

export async function lookUp(
  cluster: Cluster,
  type: string,
  args: Attributes,
  { signal }: CallContext,
): Promise<Marked> {
  const required = (name: string): string => {
    const text = textAt(args, name);
    if (text !== undefined) return text;
    throw new SettleError({ code: "invalid-lookup", summary: `${type} needs text for \`${name}\``, path: [name] });
  };
  const [apiVersion, kind] = [required("apiVersion"), required("kind")];
  const served = await cluster.discovery.find(apiVersion, kind);
  if (!served) {
    // With its whole group missing, an add-on is not installed. Anything less is more likely a slip.
    const group = groupOf(apiVersion);
    const isInstalled =
      isBuiltIn(group) || (await cluster.discovery.apiVersions()).some((each) => groupOf(each) === group);
    throw new (isInstalled ? SettleError : AbsentError)(await cluster.discovery.explainUnserved(apiVersion, kind));
  }
  const isConfined = served.namespaced && args.allNamespaces !== true;
  const collection = {
    ...served,
    namespace: isConfined ? (textAt(args, "namespace") ?? cluster.namespace) : undefined,
  };
  const secretPaths = secretPathsOf(args);

  if (type === LIST_OBJECTS) {
    const query = { labelSelector: textAt(args, "labelSelector"), fieldSelector: textAt(args, "fieldSelector") };
    const objects = await cluster.reader.list(collection, query, signal);
    return {
      value: objects.map(outputsOf),
      secretPaths: objects.flatMap((_, index) => secretPaths.map((path) => [index, ...path])),
    };
  }

  const location = { ...collection, name: required("name") };
  const live = await cluster.reader.get(location, signal);
  if (live) return { value: outputsOf(live), secretPaths };
  const others = await cluster.reader.list(collection, {}, signal).catch(() => []);
  throw new AbsentError({
    code: "not-found",
    summary: `There is no ${describe(location)}`,
    detail: didYouMean(
      location.name,
      others.map(({ metadata }) => metadata.name),
    ),
    next: { text: "If this program makes it, pass that resource in the lookup's `dependsOn`." },
  });
}
