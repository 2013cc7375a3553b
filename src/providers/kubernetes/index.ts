export type { ProviderConfig } from "./connection/config.ts";
export type * as api from "./sdk/api.generated.ts";
export * from "./sdk/kinds.generated.ts";
export { getObject, listObjects } from "./sdk/lookups.ts";
export { Manifests, type ManifestsInputs } from "./sdk/manifests.ts";
export { AnyObject as Object, type ObjectOptions } from "./sdk/object.ts";
export { Provider } from "./sdk/provider.ts";
