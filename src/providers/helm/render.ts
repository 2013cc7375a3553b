import { SettleError } from "../../model/diagnostic.ts";
import { overlaps, type Path, valueAt } from "../../model/path.ts";
import { type Attributes, isList } from "../../model/value.ts";
import type { ServedKind } from "../kubernetes/connection/api.ts";
import type { Cluster } from "../kubernetes/connection/cluster.ts";
import { Memo } from "../kubernetes/connection/memo.ts";
import type { Reply } from "../kubernetes/connection/reply.ts";
import { textAt } from "../kubernetes/objects/naming.ts";
import type { Revision } from "../kubernetes/releases/store.ts";
import { HelmRefusal } from "./binary.ts";
import { openRelay } from "./relay.ts";
import type { MarkedObject, Rendered } from "./rendered.ts";
import { differences, disguise, isIdentity, maskedText, pathsHolding, secretTextsIn } from "./secrecy.ts";
import { type Capabilities, definitionsOf, runDry, runTemplate, type Template } from "./template.ts";

export interface Render {
  readonly objects: readonly MarkedObject[];
  /** As the chart saw them: with the kinds that its own `crds/` bring. */
  readonly capabilities: Capabilities;
  /** For each object: the fields that came out differently in two identical renders. */
  readonly unstable: readonly (readonly Path[])[];
  /** The texts of the secret values, and of the Secrets that helm read. */
  readonly secrets: readonly string[];
  /** What helm would record. Absent without a cluster. */
  readonly revision?: Revision;
  /** `NOTES.txt`, with secrets masked. */
  readonly notes?: string;
}

/** Renders against the cluster, and finds out which fields are random and which are made from secrets. */
export async function render(template: Template, secretPaths: readonly Path[], cluster?: Cluster): Promise<Render> {
  // Which definitions a chart has does not depend on the cluster, and helm is far quicker without one. A chart that
  // refuses to render that way is asked again through the relay.
  let definitions = await definitionsOf(template).catch((error) => {
    if (error instanceof HelmRefusal) return undefined;
    throw error;
  });
  const replies = new Memo<Reply>();
  // helm refuses to render a kind that the cluster does not serve, but its definition may be in `crds/` or elsewhere in
  // this run. Such kinds are promised to helm, and the render is tried again. Each pass adds some, so the loop ends.
  for (const promised: ServedKind[] = []; ; ) {
    const named = promised.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]);
    const apiVersions = [...new Set([...template.capabilities.apiVersions, ...named])].sort();
    const capabilities = { ...template.capabilities, apiVersions };
    const unserved = (kinds: ServedKind[]) =>
      kinds.filter(({ apiVersion, kind }) => !apiVersions.includes(`${apiVersion}/${kind}`));

    const relay = cluster && (await openRelay(cluster, promised, template, replies));
    const current = { ...template, capabilities, relayUrl: relay?.url };
    const renderWith = (values: Attributes) =>
      relay ? runDry({ ...current, values }) : runTemplate({ ...current, values });
    try {
      definitions ??= await definitionsOf(current);
      const defined = unserved(definitions.flatMap(kindsDefinedBy));
      promised.push(...defined);
      if (defined.length > 0) continue;

      const [once, again] = [renderWith(template.values), renderWith(template.values)];
      // A chart that parses its secret may refuse the disguised one. `pathsHolding` still finds the secret's own text.
      const disguised =
        secretPaths.length > 0 ? renderWith(disguise(template.values, secretPaths)).catch(() => once) : once;
      // No helm may outlive its relay.
      await Promise.allSettled([once, again, disguised]);
      const [first, ...others] = await Promise.all([once, again, disguised]);
      const [unstable = [], derived = []] = others.map((other) => differences(first.objects, other.objects));
      const inputs = secretTextsIn(template.values, secretPaths);
      const lookedUp = [...(relay?.secretData ?? [])].map((data) => Buffer.from(data, "base64").toString());
      const secrets = [...inputs, ...lookedUp];
      const objects = first.objects.map((object, index) => {
        refuseSecretName(object, inputs);
        // A random field is treated as a secret, since it is usually a generated password or key.
        const found = [unstable[index], derived[index], pathsHolding(object.manifest, secrets)];
        return { ...object, secretPaths: found.flatMap((paths) => paths ?? []).filter((path) => !isIdentity(path)) };
      });
      const [notes, ...otherNotes] = [first, ...others].map(({ revision }) => revision?.info.notes ?? "");
      return {
        capabilities,
        objects: [...definitions.map((object) => ({ ...object, secretPaths: [] })), ...objects],
        unstable: [...definitions.map(() => []), ...unstable],
        secrets,
        revision: first.revision,
        notes: notes && maskedText(notes, otherNotes, secrets).trimEnd(),
      };
    } catch (error) {
      if (!(error instanceof HelmRefusal)) throw error;
      const wanted = unserved(kindsMissedIn(error.message));
      // This throws if a kind seems to be missing only because its API version gave no answer.
      for (const { apiVersion } of wanted) await cluster?.discovery.kindsIn(apiVersion);
      if (wanted.length === 0) throw relay?.failure() ?? error;
      promised.push(...wanted);
    } finally {
      relay?.close();
    }
  }
}

/** Whether the chart would render anything else had the cluster these capabilities. Random fields do not count. */
export async function dependsOnChange(template: Template, before: Capabilities): Promise<boolean> {
  // Without lookups, so that the capabilities are all that differs.
  const attempt = (capabilities: Capabilities) =>
    runTemplate({ ...template, capabilities }).then(
      ({ objects }) => objects,
      (error) => {
        if (error instanceof HelmRefusal) return error.message;
        throw error;
      },
    );
  const [old, now] = await Promise.all([attempt(before), attempt(template.capabilities)]);
  if (typeof old === "string" || typeof now === "string") return old !== now;
  const sources = (objects: Rendered[]) => objects.map(({ source }) => source).join("\n");
  if (sources(old) !== sources(now)) return true;
  const changed = differences(old, now);
  if (changed.flat().length === 0) return false;

  // What also differs between renders with the old capabilities is random, or a timestamp.
  const repeats = await Promise.all([attempt(before), attempt(before)]);
  const random = repeats.map((other) => (typeof other === "string" ? [] : differences(old, other)));
  const isRandom = (path: Path, index: number) => random.some((all) => all[index]?.some((at) => overlaps(at, path)));
  return changed.some((paths, index) => paths.some((path) => !isRandom(path, index)));
}

export function kindsDefinedBy({ manifest }: Rendered): ServedKind[] {
  const versions = valueAt(manifest, ["spec", "versions"]);
  if (manifest.kind !== "CustomResourceDefinition" || !isList(versions)) return [];
  return versions
    .filter((version) => valueAt(version, ["served"]))
    .map((version) => ({
      apiVersion: `${textAt(manifest, "spec", "group")}/${textAt(version, "name")}`,
      kind: textAt(manifest, "spec", "names", "kind") ?? "",
      plural: textAt(manifest, "spec", "names", "plural") ?? "",
      namespaced: textAt(manifest, "spec", "scope") === "Namespaced",
    }));
}

function kindsMissedIn(complaint: string): ServedKind[] {
  const misses = new Set(complaint.match(/no matches for kind "[^"]+" in version "[^"]+"/g));
  return [...misses].map((miss) => {
    const [, kind = "", , apiVersion = ""] = miss.split('"');
    return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true };
  });
}

function refuseSecretName({ source, manifest }: Rendered, secrets: readonly string[]): void {
  if (!pathsHolding(manifest, secrets).some((path) => path[0] === "metadata" && isIdentity(path))) return;
  throw new SettleError({
    code: "secret-in-name",
    summary: `${source} puts a secret value in the name or namespace of a ${manifest.kind}`,
    detail: "These become part of its address, which is shown in the clear.",
    next: { text: "Pass that value without marking it secret." },
  });
}
