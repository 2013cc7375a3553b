import type { ApiError, HttpReply } from "../../support/http.ts";
import { Refusal } from "../server.ts";

export const TENANT = "7e4a0000-0000-4000-8000-000000000001";
export const SUBSCRIPTION = "5e771e00-0000-4000-8000-000000000001";
export const GROUP_TYPE = "Microsoft.Resources/resourceGroups";

export interface ResourceId {
  id: string;
  /** Such as `Microsoft.Network/virtualNetworks/subnets`. */
  type: string;
  name: string;
  /** The id of what must exist first. A resource group has none. */
  parent?: string;
  group?: string;
}

/** An id is pairs of a kind and a name. `providers/NAMESPACE` starts a type, and each later pair lengthens it. */
export function parseId(id: string): ResourceId {
  const segments = id.split("/").slice(3);
  const parsed: ResourceId = { id: id.split("/", 3).join("/"), type: "", name: "" };
  let last: string | undefined;
  for (let at = 0; at < segments.length; at += 2) {
    const [kind, name] = segments.slice(at, at + 2);
    const isGroup = at === 0 && kind.toLowerCase() === "resourcegroups";
    parsed.id += `/${isGroup ? "resourceGroups" : kind}/${name}`;
    if (kind === "providers") parsed.type = name;
    else {
      Object.assign(parsed, { name, parent: last, type: isGroup ? GROUP_TYPE : `${parsed.type}/${kind}` });
      if (isGroup) parsed.group = name;
      last = parsed.id;
    }
  }
  return parsed;
}

export function errorReply({ status = 400, code, message = code }: ApiError): HttpReply {
  return { status, body: { error: { code, message } } };
}

export function refuse(status: number, code: string, message: string): never {
  throw new Refusal(errorReply({ status, code, message }));
}
