import { unescape as decodeName } from "node:querystring";
import { secretPathsOf } from "../../engine/runtime/secrecy.ts";
import { propertyName } from "../../migrate/program/code.ts";
import { type Address, parseAddress } from "../../model/address.ts";
import { type Path, relativeTo } from "../../model/path.ts";
import { isAttributes, isList, type Value } from "../../model/value.ts";
import type { Workspace } from "../project/workspace.ts";
import { providersIn, resourcesIn } from "../state/records.ts";
import { TERRAFORM } from "./packages.ts";

/** TypeScript that declares a stored resource as it is. Secrets are read from config. */
export async function declarationFor(address: Address, workspace: Workspace): Promise<string | undefined> {
  const { records } = await workspace.withState("read", (store) => store);
  const record = resourcesIn(records).find((candidate) => candidate.address === address);
  const provider = providersIn(records).find(({ uid }) => uid === record?.provider);
  if (!record || !provider) return undefined;
  if (provider.package.startsWith(TERRAFORM)) {
    const { terraformDeclaration } = await import("../state/terraform-import.ts");
    return terraformDeclaration(record, provider, workspace);
  }

  const name = decodeName(parseAddress(address).name);
  const inputs = literal(record.object.inputs, secretPathsOf(record), [name], "");
  const instance = parseAddress(provider.address).name;
  const options = instance === "default" ? "" : `, { provider: ${identifier(instance)} }`;
  const rest = `${JSON.stringify(name)}, ${inputs}${options});`;

  if (provider.package === "kubernetes") return `new k8s.Object(${rest}`;
  return `new ${provider.package === "program" ? identifier(record.type.split(".").at(-1) ?? "") : record.type}(${rest}`;
}

function literal(value: Value, secretPaths: readonly Path[], path: Path, indent: string): string {
  // A secret map keeps its keys, so that each value can be set by itself.
  if (!isAttributes(value) && value !== null && secretPaths.some(({ length }) => length === 0)) {
    return `config.requireSecret(${JSON.stringify(path.join("."))})`;
  }
  const inner = `${indent}  `;
  const part = (item: Value, step: string | number): string =>
    literal(item, relativeTo(secretPaths, [step]), [...path, step], inner);
  const block = (open: string, lines: string[], close: string): string =>
    lines.length === 0
      ? open + close
      : `${open}\n${lines.map((line) => `${inner}${line},\n`).join("")}${indent}${close}`;
  if (isList(value)) return block("[", value.map(part), "]");
  if (isAttributes(value)) {
    const entries = Object.entries(value).filter(([, item]) => item !== null);
    return block(
      "{",
      entries.map(([key, item]) => `${propertyName(key)}: ${part(item, key)}`),
      "}",
    );
  }
  if (typeof value === "bigint") return `${value}n`;
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}

function identifier(text: string): string {
  return text.replace(/[^\w$]|^(?=\d)|^$/g, "_");
}
