import { normalize } from "node:path";
import type { Rule, ShippedRules } from "./rule.ts";

const logical: Rule = { repeatable: true, readLag: "0s" };

/** A file's id is a hash of its content, so only its path says which file it is. */
const file: Rule = {
  ...logical,
  key: ({ filename }) => (typeof filename === "string" ? normalize(filename) : undefined),
};

const RULES = new Map([
  ["local_file", file],
  ["local_sensitive_file", file],
  ["cloudinit_config", { ...logical, pure: true }],
  ["tls_public_key", { ...logical, pure: true }],
]);

const sourcesOf = (...names: string[]): string[] => names.flatMap((name) => [`hashicorp/${name}`, `opentofu/${name}`]);
const shared = { logical: true, ruleFor: (type: string): Rule => RULES.get(type) ?? logical };

/** Providers whose objects exist only in state or on this machine. */
export const logicalRules: readonly ShippedRules[] = [
  { ...shared, sources: sourcesOf("random", "null"), plansAlone: true },
  { ...shared, sources: ["builtin/terraform", ...sourcesOf("time", "tls", "local", "cloudinit")] },
];
