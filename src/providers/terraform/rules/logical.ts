import { normalize } from "node:path";
import type { Rule, ShippedRules } from "./rule.ts";

const PROVIDERS = ["random", "null", "time", "tls", "local"];

const logical: Rule = { repeatable: true, readLag: "0s" };

/** A file's id is a hash of its content, so only its path says which file it is. */
const file: Rule = {
  ...logical,
  key: ({ filename }) => (typeof filename === "string" ? normalize(filename) : undefined),
};

/** Providers whose objects exist only in state or on this machine. */
export const logicalRules: ShippedRules = {
  sources: PROVIDERS.flatMap((name) => [`hashicorp/${name}`, `opentofu/${name}`]),
  logical: true,
  ruleFor: (type) => (type === "local_file" || type === "local_sensitive_file" ? file : logical),
};
