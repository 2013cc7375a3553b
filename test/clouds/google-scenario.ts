import assert from "node:assert/strict";
import { terraform } from "../../src/providers/terraform/index.ts";
import { GOOGLE_PROJECT, startGoogle } from "../simulators/google/index.ts";
import { TestStack } from "../terraform/rigs/stack.ts";
import { GKE } from "./google-program.ts";

const ZONE = `${GOOGLE_PROJECT}/zones/europe-west1-b`;
const CLUSTER = `${GOOGLE_PROJECT}/locations/${GKE.location}/clusters/${GKE.cluster}`;

/** By label, the ids of objects named as `declareGoogle` names its own, whose prefix is `app`. */
export function googleIds(prefix: string) {
  return {
    network: `${GOOGLE_PROJECT}/global/networks/${prefix}-network`,
    subnet: `${GOOGLE_PROJECT}/regions/europe-west1/subnetworks/${prefix}-subnet`,
    disk: `${ZONE}/disks/${prefix}-disk`,
    template: `${GOOGLE_PROJECT}/global/instanceTemplates/${prefix}-template`,
    group: `${ZONE}/instanceGroupManagers/${prefix}-group`,
    pool: `${CLUSTER}/nodePools/${prefix}-pool`,
    topic: `${GOOGLE_PROJECT}/topics/${prefix}-topic`,
  };
}

/** A simulated Google Cloud with one GKE cluster, which the test fails if anything gets past. */
export async function googleFor(t) {
  const google = await startGoogle();
  t.after(() => assert.deepEqual(google.escapes, []));
  google.plant(CLUSTER, { status: "RUNNING" });
  /** What is there, but for the cluster and the group managers that GKE makes by itself. */
  const listing = () => google.objects.ids().filter((id) => id !== CLUSTER && !id.endsWith("-grp"));
  return { ...google, listing };
}

export async function googleScenario(t, declare, settings = {}) {
  const google = await googleFor(t);
  const program = (now) => void declare(terraform("hashicorp/google", { ...google.config, ...now.provider }), now);
  return { google, stack: new TestStack<any>(settings, program, { env: google.env }) };
}
