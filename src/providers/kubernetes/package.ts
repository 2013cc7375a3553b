import type { ProviderPackage } from "../../model/provider.ts";

export const providerPackage: ProviderPackage = {
  name: "kubernetes",
  locatedBy: (config) => (config.clusterId === undefined ? ["kubeconfig", "context", "server"] : ["clusterId"]),
  connect: async (config, context) => (await import("./connected.ts")).connect(config, context),
};
