import { child, valueAt } from "../../../model/path.ts";
import { type Attributes, equal, isAttributes, isKnown, isList, Unknown, type Value } from "../../../model/value.ts";
import { idOf } from "../connection/api.ts";
import { kindOf, textAt } from "./naming.ts";
import { rollsPods } from "./references.ts";

export interface Grounds {
  readonly inputs: Attributes;
  readonly manifest: Attributes;
  /** The outputs before an update. */
  readonly prior?: Attributes;
  /** What a dry run answered. It invents addresses and UIDs, so it only ever confirms a value and never supplies one. */
  readonly echo?: Attributes;
}

/** What programs can read before an object is applied. Every object in it may still gain properties. */
export function plannedAttributes({ inputs, manifest, prior, echo }: Grounds): Unknown {
  const { apiVersion, kind, data, binaryData, stringData } = { ...inputs, ...manifest };
  const body = echo
    ? confirmed({ ...echo, status: null, metadata: null }, [manifest, prior])
    : { ...(!kindOf(manifest).includes("/") && written({ data, binaryData })), ...keptAddress(manifest, prior) };
  const metadata = (field: string, from: Value | undefined = manifest) => valueAt(from, ["metadata", field]);
  const name = textAt(manifest, "metadata", "name");
  const namespace = metadata("namespace");
  return new Unknown({
    ...withLiteralLabels(body, manifest, echo),
    ...written({ apiVersion, kind, stringData }),
    ...(name && isKnown(namespace) && { id: idOf({ name, namespace: namespace as string | undefined }) }),
    metadata: new Unknown(
      written({
        name,
        namespace,
        labels: metadata("labels"),
        annotations: metadata("annotations"),
        uid: metadata("uid", prior ?? null),
        creationTimestamp: metadata("creationTimestamp", prior ?? null),
      }),
    ),
  });
}

/** The server adds nothing to a workload's selector or its pods' labels, and Services are made from them. */
function withLiteralLabels(body: Attributes, manifest: Attributes, echo: Attributes | undefined): Attributes {
  if (!rollsPods(manifest)) return body;
  const paths = [
    ["spec", "selector"],
    ["spec", "template", "metadata", "labels"],
  ];
  return paths.reduce((all, path) => {
    const value = valueAt(manifest, path);
    const isCertain = value !== undefined && isKnown(value) && (!echo || equal(value, valueAt(echo, path)));
    return isCertain ? withKnown(all, path, value) : all;
  }, body);
}

function withKnown(known: Attributes, [step = "", ...rest]: readonly string[], value: Value): Attributes {
  const inner = known[step];
  const below = inner instanceof Unknown ? (inner.known ?? {}) : {};
  return { ...known, [step]: rest.length === 0 ? value : new Unknown(withKnown(below, rest, value)) };
}

function written(fields: Record<string, Value | undefined>): Attributes {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, isAttributes(value) ? new Unknown(value) : value]),
  ) as Attributes;
}

/** The parts of the echo that one of the sources holds too. */
function confirmed(echo: Attributes | readonly Value[], sources: readonly (Value | undefined)[]): Attributes {
  const entries: [string, Value][] = [];
  for (const [name, value] of Object.entries(echo)) {
    const candidates = sources.map((source) => child(source, name));
    const isOpen = isAttributes(value) || (isList(value) && value.some(isAttributes));
    if (isOpen) entries.push([name, new Unknown(confirmed(value as Attributes, candidates))]);
    else if (value !== null && candidates.some((candidate) => equal(candidate, value))) entries.push([name, value]);
  }
  return Object.fromEntries(entries);
}

/** An update leaves a Service its address, unless it changes its type. */
function keptAddress(manifest: Attributes, prior: Attributes | undefined): Attributes {
  if (kindOf(manifest) !== "Service" || !prior) return {};
  const spec = (field: string) => valueAt(prior, ["spec", field]);
  if ((valueAt(manifest, ["spec", "type"]) ?? "ClusterIP") !== spec("type")) return {};
  return { spec: new Unknown(written({ clusterIP: spec("clusterIP") })) };
}
