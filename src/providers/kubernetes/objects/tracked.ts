import { diff } from "../../../model/diff.ts";
import { valueAt } from "../../../model/path.ts";
import type { LiveObject } from "../../../model/provider.ts";
import { type Attributes, equal, type Value } from "../../../model/value.ts";
import { type ApiObject, asAttributes, idOf, type Location } from "../connection/api.ts";
import type { WaitFor } from "../readiness/wait-for.ts";
import type { Ignoring } from "./ignoring.ts";
import { secretPathsOf, TOKEN_PATH, toManifest, withPatch } from "./manifest.ts";
import { textAt } from "./naming.ts";
import { filledIn } from "./ownership.ts";
import { project } from "./projection.ts";

/** What state keeps about an object, beside its inputs and outputs. */
export interface Memory extends Ignoring {
  readonly plural: string;
  /** The fingerprint of the cluster that it was last written to. */
  readonly cluster: string;
  /** Our fields as the server took them, where that is not as they were sent: `1024Mi` comes back as `1Gi`. */
  readonly applied?: Attributes;
  /** Our fields as last observed, where they have drifted from that. */
  readonly seen?: Attributes;
  /** Imported, and not applied since. Its fields still belong to whatever made it. */
  readonly adopted?: boolean;
  /** Of an object in a chart or another set: its `waitFor`, for a refresh, which expands no set. */
  readonly waitFor?: string | false;
}

/** kubectl's copy of a whole manifest, a Secret's data included. */
const LAST_APPLIED_PATH = ["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"];

/** A stored object, read the way this provider wrote it. */
export class Tracked {
  readonly memory: Memory;
  readonly location: Location;
  readonly uid: string;
  #manifest: Attributes | undefined;

  constructor(readonly object: LiveObject) {
    const { inputs, outputs } = object;
    this.memory = object.private as unknown as Memory;
    this.uid = textAt(outputs, "metadata", "uid") ?? "";
    this.location = {
      apiVersion: String(inputs.apiVersion),
      kind: String(inputs.kind),
      plural: this.memory.plural,
      name: textAt(outputs, "metadata", "name") ?? "",
      namespace: textAt(outputs, "metadata", "namespace"),
    };
  }

  /** What was last sent. */
  get manifest(): Attributes {
    this.#manifest ??= toManifest(this.object.inputs, this.location);
    return this.#manifest;
  }

  get applied(): Attributes {
    return this.memory.applied ?? this.manifest;
  }

  get seen(): Attributes {
    return this.memory.seen ?? this.applied;
  }

  /** The manifest with its drift written in: what the cluster holds, in the user's own spelling. */
  get current(): Attributes {
    return diff(this.applied, this.seen).reduce((text, { path, after }) => withPatch(text, path, after), this.manifest);
  }

  /** With new outputs. */
  updated(live: ApiObject): LiveObject {
    return { ...this.object, outputs: outputsOf(live) };
  }

  /** With new outputs, and any drift noted. */
  refreshed(live: ApiObject): LiveObject {
    // Read through another version, the same fields may be spelt differently.
    if (live.apiVersion !== this.location.apiVersion) return this.updated(live);
    const held = project(this.manifest, live);
    const filled = equal(held, this.applied) ? [] : filledIn(this.manifest, live);
    const seen = filled.reduce((all, path) => withPatch(all, path, valueAt(this.applied, path)), held);
    const memory = { ...this.memory, seen: equal(seen, this.applied) ? undefined : seen };
    return { ...this.updated(live), private: stored(memory) };
  }
}

/** The record of an object that holds what these inputs say, as far as the server will have it. */
export function track(inputs: Attributes, live: ApiObject, memory: Omit<Memory, "applied" | "seen">): LiveObject {
  const manifest = toManifest(inputs, live.metadata);
  const applied = project(manifest, live);
  return {
    id: idOf(live.metadata),
    inputs,
    outputs: outputsOf(live),
    secretPaths: secretPathsOf(inputs),
    private: stored({ ...memory, applied: equal(applied, manifest) ? undefined : applied }),
  };
}

/** A function cannot be stored. The kind's own rule is no stand-in for it, so it is kept as no rule at all. */
export function withWaitFor(object: LiveObject, given: WaitFor<never> | undefined): LiveObject {
  const memory = object.private as unknown as Memory;
  const waitFor = typeof given === "function" ? false : given;
  return memory.waitFor === waitFor ? object : { ...object, private: stored({ ...memory, waitFor }) };
}

/** An object as programs read it: without bookkeeping, ours or others'. */
export function outputsOf(live: ApiObject): Attributes {
  const hidden = [["metadata", "managedFields"], TOKEN_PATH, LAST_APPLIED_PATH];
  const outputs = hidden.reduce((object, path) => withPatch(object, path, undefined), asAttributes(live));
  const annotations = ["metadata", "annotations"];
  return equal(valueAt(outputs, annotations), {}) ? withPatch(outputs, annotations, undefined) : outputs;
}

function stored(memory: Memory): Value {
  return Object.fromEntries(Object.entries(memory).filter(([, value]) => value !== undefined));
}
