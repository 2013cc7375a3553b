export type { ProviderConfig } from "./connection/config.ts";
export type * as api from "./sdk/api.generated.ts";
export * from "./sdk/kinds.generated.ts";
export { Kustomization, type KustomizationInputs } from "./sdk/kustomization.ts";
export { getObject, listObjects } from "./sdk/lookups.ts";
export { Manifests, type ManifestsInputs, type ManifestsOptions } from "./sdk/manifests.ts";
export { AnyObject as Object, type KindClass, type ObjectOptions } from "./sdk/object.ts";
export { Patch } from "./sdk/patch.ts";
export { Provider } from "./sdk/provider.ts";
