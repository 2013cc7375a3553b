import "./index.ts";
import { ovh } from "./provider.ts";

export const providerPackage = ovh.providerPackage;
