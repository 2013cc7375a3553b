// Compute Engine. The defaults follow the replies kept in GoogleCloudPlatform/k8s-config-connector.
import { createHash } from "node:crypto";
import type { HttpRequest } from "../../support/http.ts";
import { type Inventory, mergePatch, type Operation, withDefaults } from "../inventory.ts";
import { alreadyExists, notFound, refuse } from "./errors.ts";

/** Links name the real service whatever endpoint was called. The provider parses them, and follows none. */
export const link = (id: string) => `https://www.googleapis.com/compute/v1/${id}`;

const fingerprint = (value: unknown) =>
  createHash("md5").update(JSON.stringify(value)).digest().toString("base64", 0, 8);
const placed = (place: string) =>
  place.endsWith("/global") ? {} : { [place.includes("/zones/") ? "zone" : "region"]: link(place) };
const lastOf = (id: string) => id.slice(id.lastIndexOf("/") + 1);

/** What each collection adds to a request. `place` is the id of its zone or region. */
const DEFAULTS: Record<string, (sent: any, place: string) => object> = {
  networks: () => ({
    networkFirewallPolicyEnforcementOrder: "AFTER_CLASSIC_FIREWALL",
    routingConfig: { bgpBestPathSelectionMode: "LEGACY", routingMode: "REGIONAL" },
  }),
  subnetworks: ({ ipCidrRange }) => ({
    gatewayAddress: ipCidrRange.replace(/\d+\/\d+$/, "1"),
    logConfig: { enable: false },
    privateIpGoogleAccess: false,
    privateIpv6GoogleAccess: "DISABLE_GOOGLE_ACCESS",
    purpose: "PRIVATE",
    stackType: "IPV4_ONLY",
  }),
  disks: (_, place) => ({
    physicalBlockSizeBytes: "4096",
    status: "READY",
    type: link(`${place}/diskTypes/pd-standard`),
  }),
  instanceTemplates: ({ properties }) => {
    properties.disks = properties.disks.map((disk, index) => ({
      deviceName: `persistent-disk-${index}`,
      ...disk,
      index,
      kind: "compute#attachedDisk",
    }));
    properties.networkInterfaces = properties.networkInterfaces.map((nic, index) => ({
      ...nic,
      name: `nic${index}`,
      kind: "compute#networkInterface",
    }));
    return {
      properties: {
        metadata: { fingerprint: fingerprint(properties.metadata?.items ?? []), kind: "compute#metadata" },
        scheduling: { automaticRestart: true, onHostMaintenance: "MIGRATE", preemptible: false },
      },
    };
  },
  instanceGroupManagers: ({ name, versions }, place) => ({
    instanceGroup: link(`${place}/instanceGroups/${name}`),
    instanceTemplate: versions?.[0].instanceTemplate,
    instanceLifecyclePolicy: { defaultActionOnFailure: "REPAIR", forceUpdateOnRepair: "NO" },
    targetSize: 0,
    updatePolicy: {
      maxSurge: { fixed: 1 },
      maxUnavailable: { fixed: 1 },
      minimalAction: "REPLACE",
      replacementMethod: "SUBSTITUTE",
      type: "OPPORTUNISTIC",
    },
  }),
};

export class Compute {
  /** How many reads of a group manager see its instances still starting, after each change to it. */
  bootReads = 0;
  private readonly booted = new Map<string, number>();
  private serial = 1000;

  constructor(private readonly objects: Inventory) {}

  handle({ method, url, body }: HttpRequest, path: string): object {
    const [, place, collection, name, action] =
      /^(projects\/[^/]+\/(?:global|(?:regions|zones)\/[^/]+))\/(\w+)(?:\/([^/]+))?(?:\/(\w+))?$/.exec(path) ??
      notFound(path);
    if (collection === "operations") return this.operationView(this.objects.operations.get(name)!.poll());
    if (!DEFAULTS[collection]) notFound(path);
    const sent = body ? JSON.parse(body) : {};
    // A resource also answers to its number.
    const numbered = this.objects.members(`${place}/${collection}`).find((id) => this.objects.get(id).id === name);
    const id = numbered ?? `${place}/${collection}/${name ?? sent.name}`;
    if (!name && method === "GET") return { items: this.objects.members(path).map((member) => this.view(member)) };
    if (!name) {
      if (this.objects.get(id)) alreadyExists(id);
      return this.change("create", id, sent);
    }

    if (method === "GET") return this.objects.read(id) ? this.view(id) : notFound(id);
    const stored = this.objects.get(id) ?? notFound(id);
    if (method === "DELETE") {
      const user = this.objects.userOf(id);
      if (user)
        refuse(400, "resourceInUseByAnotherResource", `The resource '${id}' is already being used by '${user}'`);
      return this.operationView(this.objects.begin("delete", id, 1, () => this.objects.remove(id)));
    }
    for (const field of ["fingerprint", "labelFingerprint"]) {
      if (sent[field] && sent[field] !== this.view(id)[field]) refuse(412, "conditionNotMet", `Invalid ${field}.`);
    }
    const { fingerprint: _, labelFingerprint: __, ...patch } = sent;
    if (action === "setLabels") return this.change("update", id, { ...stored, labels: sent.labels });
    if (action === "resize" && collection === "instanceGroupManagers")
      patch.targetSize = Number(url.searchParams.get("size"));
    return this.change("update", id, mergePatch(stored, patch));
  }

  /** Stores a finished resource, with no operation. */
  store(id: string, request: object): void {
    const [, place, collection] = /^(.*)\/(\w+)\/[^/]+$/.exec(id)!;
    // The service takes a reference in part, and gives it back as a whole link.
    const sent = JSON.parse(JSON.stringify(mergePatch({}, { ...request, name: lastOf(id) })), (_, value) =>
      typeof value === "string" && /^projects\/[^/]+\/(global|regions|zones)\//.test(value) ? link(value) : value,
    );
    // The provider sends this empty, and expects not to get it back.
    if (!sent.resourcePolicies?.workloadPolicy && collection === "instanceGroupManagers") delete sent.resourcePolicies;
    const made = { id: String(this.serial++), creationTimestamp: new Date().toISOString() };
    this.objects.set(id, {
      ...withDefaults(sent, { ...DEFAULTS[collection](sent, place), ...made }),
      ...placed(place),
      kind: `compute#${collection.slice(0, -1)}`,
      selfLink: link(id),
    });
    this.booted.set(id, 0);
  }

  private change(verb: "create" | "update", id: string, request: object) {
    this.store(id, request);
    return this.operationView(this.objects.begin(verb, id, 1, () => {}));
  }

  private view(id: string): any {
    const stored = this.objects.get(id);
    const view = { ...stored, fingerprint: fingerprint(stored), labelFingerprint: fingerprint(stored.labels ?? {}) };
    if (stored.kind !== "compute#instanceGroupManager") return view;
    const reads = this.booted.get(id)!;
    this.booted.set(id, reads + 1);
    const isStable = reads >= this.bootReads || stored.targetSize === 0;
    return {
      ...view,
      currentActions: { [isStable ? "none" : "creating"]: stored.targetSize },
      status: { isStable, versionTarget: { isReached: true }, stateful: { hasStatefulConfig: false } },
    };
  }

  private operationView({ name, verb, target, done, error }: Operation) {
    const place = target.split("/").slice(0, -2).join("/");
    return {
      kind: "compute#operation",
      name,
      operationType: { create: "insert", update: "patch", delete: "delete" }[verb],
      status: done ? "DONE" : "RUNNING",
      selfLink: link(`${place}/operations/${name}`),
      targetId: this.objects.get(target)?.id,
      targetLink: link(target),
      ...placed(place),
      ...(done && error && { error: { errors: [{ code: error.code, message: error.message }] } }),
    };
  }
}
