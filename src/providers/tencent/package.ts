import "./index.ts";
import { tencent } from "./provider.ts";

export const providerPackage = tencent.providerPackage;
