import "./command.ts";
import "./file.ts";
import "./service/service.ts";
import type { ProviderPackage } from "../../model/provider.ts";
import { local } from "./provider.ts";

export const providerPackage: ProviderPackage = local.providerPackage;
