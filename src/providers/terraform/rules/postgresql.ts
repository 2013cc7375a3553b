import { keyOf, type Rule, type ShippedRules } from "./rule.ts";

/** The server's words for SQLSTATE 2BP01 (dependent objects still exist) and 55006 (object in use). */
const IN_USE =
  /because (?:some|other) objects depend on it|is being accessed by other users|is used by an active logical replication slot|is active for PID/;

const KEYS: Readonly<Record<string, Rule["key"]>> = {
  postgresql_role: keyOf("name"),
  postgresql_database: keyOf("name"),
  postgresql_schema: keyOf("name", "database"),
  postgresql_extension: keyOf("name", "database"),
};

export const postgresqlRules: ShippedRules = {
  sources: ["cyrilgdn/postgresql", "hashicorp/postgresql"],
  ruleFor: (type) => ({ key: KEYS[type], readLag: "0s", inUse: (message) => IN_USE.test(message) }),
};
