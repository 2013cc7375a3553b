import { parseAddress } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { formatSteps, type Step, stepsOf } from "../../model/terraform-address.ts";
import { hclMarkOf } from "../../providers/terraform/module/hcl-mark.ts";
import { freeName } from "../free-name.ts";
import { formatInstance, type InstanceAddress } from "./address.ts";
import type { Origin } from "./origins.ts";

/** Where a record goes in a Terraform state, with what that state said of it if it came from one. */
export interface Place extends InstanceAddress, Partial<Omit<Origin, keyof InstanceAddress>> {}

/** By uid. */
export function placesOf(resources: readonly ResourceRecord[], origins: readonly Origin[]): Map<string, Place> {
  const byUid = new Map(origins.map((origin) => [origin.uid, origin]));
  const current = new Map(resources.filter(({ deposed }) => !deposed).map((record) => [record.uid, record]));
  const byAddress = new Map<string, Place>();
  for (const origin of origins) {
    if (!origin.deposed) byAddress.set(current.get(origin.uid)?.address ?? origin.address, origin);
  }
  const taken = new Set(origins.map((origin) => formatInstance({ ...origin, key: undefined })));
  const places = new Map<string, Place>();
  for (const record of resources) {
    const { uid, address, type } = record;
    let place: Place | undefined = byUid.get(uid) ?? byAddress.get(address);
    const steps = hclMarkOf(record) && stepsOf(address);
    // HCL has named it, and may have moved it since it was adopted.
    if (steps) place = { ...place, ...(steps.at(-1) as Step), module: formatSteps(steps.slice(0, -1)) };
    if (place?.type !== type) {
      const { prefix, name } = parseAddress(address);
      const module = prefix
        .split("/")
        .filter(Boolean)
        .map((step) => `module.${identifier(step)}`)
        .join(".");
      const isTaken = (each: string): boolean => taken.has(formatInstance({ module, type, name: each }));
      place = { module, type, name: freeName(identifier(name), isTaken, "_") };
      taken.add(formatInstance(place));
      byAddress.set(address, place);
    }
    places.set(uid, place);
  }
  return places;
}

export function identifier(name: string): string {
  return decodeURIComponent(name)
    .replace(/[^\w-]/g, "_")
    .replace(/^(?![A-Za-z_])/, "_");
}
