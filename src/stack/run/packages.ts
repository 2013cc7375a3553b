import { SettleError } from "../../model/diagnostic.ts";
import type { ProviderPackage } from "../../model/provider.ts";

interface BuiltIn {
  /** What its types and its config keys start with. */
  readonly namespace: string;
  load(): Promise<{ providerPackage: ProviderPackage }>;
}

/** By the name that state stores. Each is loaded only by a run that needs it. */
export const BUILT_IN: ReadonlyMap<string, BuiltIn> = new Map([
  ["kubernetes", { namespace: "k8s", load: () => import("../../providers/kubernetes/package.ts") }],
  ["local", { namespace: "local", load: () => import("../../providers/local/package.ts") }],
  ["tencent", { namespace: "tencent", load: () => import("../../providers/tencent/package.ts") }],
  ["ovh", { namespace: "ovh", load: () => import("../../providers/ovh/package.ts") }],
]);

export const TERRAFORM = "terraform:";

export async function loadPackage(name: string): Promise<ProviderPackage> {
  if (name.startsWith(TERRAFORM)) {
    return (await import("../../providers/terraform/package.ts")).providerPackage(name.slice(TERRAFORM.length));
  }
  const builtIn = BUILT_IN.get(name);
  if (builtIn) return (await builtIn.load()).providerPackage;
  throw new SettleError({
    code: "unknown-provider",
    summary: `This version of Settle has no provider "${name}"`,
    next: { text: "Upgrade to the version that wrote this state:", commands: ["npm install settle-iac@latest"] },
  });
}
