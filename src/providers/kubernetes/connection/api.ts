import type { Attributes } from "../../../model/value.ts";

/** A kind at one version, as a cluster serves it. */
export interface ServedKind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
}

/** The objects of one kind in one namespace, or in none. */
export interface Collection {
  readonly apiVersion: string;
  readonly plural: string;
  readonly namespace?: string;
}

export interface Location extends Collection {
  readonly kind: string;
  readonly name: string;
}

export interface ManagedFields {
  readonly manager?: string;
  readonly operation?: string;
  readonly subresource?: string;
  readonly fieldsV1?: Attributes;
}

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly observedGeneration?: number;
}

/** Any object, as the server returns it. Code that knows the kind says what `spec` and `status` hold. */
export interface ApiObject<Spec = Attributes, Status = Attributes> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly uid: string;
    readonly namespace?: string;
    readonly resourceVersion?: string;
    readonly generation?: number;
    readonly deletionTimestamp?: string;
    readonly finalizers?: readonly string[];
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
    readonly ownerReferences?: readonly { readonly uid: string }[];
    readonly managedFields?: readonly ManagedFields[];
  };
  readonly spec?: Spec;
  readonly status?: Status & { readonly conditions?: readonly Condition[]; readonly observedGeneration?: number };
}

export function asAttributes(object: ApiObject): Attributes {
  return object as unknown as Attributes;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

/** `Service`, `apps/Deployment`: a kind whatever its version. */
export function groupKind({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  const group = groupOf(apiVersion);
  return group ? `${group}/${kind}` : kind;
}

export function versionPath(apiVersion: string): string {
  const path = apiVersion.split("/").map(encodeURIComponent).join("/");
  return apiVersion.includes("/") ? `/apis/${path}` : `/api/${path}`;
}

export function collectionPath({ apiVersion, plural, namespace }: Collection): string {
  return `${versionPath(apiVersion)}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ""}/${plural}`;
}

export function objectPath(location: Location): string {
  return `${collectionPath(location)}/${encodeURIComponent(location.name)}`;
}

/** `namespace/name`, or just the name: an object's id, and its import id. */
export function idOf({ namespace, name }: { namespace?: string; name: string }): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function describe(location: Location): string {
  return `${location.kind} ${idOf(location)}`;
}

export function isDefinitions({ apiVersion, plural }: Collection): boolean {
  return plural === "customresourcedefinitions" && groupOf(apiVersion) === "apiextensions.k8s.io";
}

export function definitionOf({ apiVersion, plural }: Collection): Location {
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    plural: "customresourcedefinitions",
    name: `${plural}.${groupOf(apiVersion)}`,
  };
}
