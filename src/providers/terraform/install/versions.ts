import compare from "semver/functions/compare.js";
import valid from "semver/functions/valid.js";
import { SettleError } from "../../../model/diagnostic.ts";

const CLAUSE = /^(=|!=|>=|<=|>|<|~>)?\s*v?(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?(-[0-9A-Za-z.-]+)?$/;

/** A full version, spelt as registries spell it, and so safe in a path. */
export function isVersion(text: unknown): text is string {
  return typeof text === "string" && /^\d[\w.+-]*$/.test(text) && valid(text) !== null;
}

export function newestFirst(versions: Iterable<string>): string[] {
  return [...new Set(versions)].sort((a, b) => compare(b, a));
}

export function isPrerelease(version: string): boolean {
  return /^[\d.]+-/.test(version);
}

/** Reads Terraform's constraint syntax, which is not npm's. A prerelease matches only a constraint that names it. */
export function parseConstraint(text = ""): (version: string) => boolean {
  const clauses = text.trim() === "" ? [] : text.split(",").map((clause) => parseClause(clause.trim(), text));
  return (version) =>
    clauses.every(({ allows }) => allows(version)) && (!isPrerelease(version) || clauses.some(({ exact }) => exact));
}

function parseClause(clause: string, whole: string): { exact: boolean; allows(version: string): boolean } {
  const [, operator = "=", major, minor, patch, prerelease = ""] = CLAUSE.exec(clause) ?? [];
  const bound = `${Number(major)}.${Number(minor ?? 0)}.${Number(patch ?? 0)}${prerelease}`;
  if (!isVersion(bound)) {
    throw new SettleError({
      code: "invalid-version-constraint",
      summary: `${JSON.stringify(whole.slice(0, 200))} is not a version constraint`,
      detail: 'Constraints are written as in Terraform: "6.4.0", "~> 6.4" (any 6.x from 6.4) or ">= 6.0, < 7.0".',
    });
  }
  const ceiling = patch === undefined ? `${Number(major) + 1}.0.0` : `${Number(major)}.${Number(minor) + 1}.0`;
  return {
    exact: operator === "=",
    allows(version) {
      const order = compare(version, bound);
      if (operator === "~>") return order >= 0 && compare(version, ceiling) < 0;
      if (operator === "!=") return order !== 0;
      return operator.includes(order === 0 ? "=" : order < 0 ? "<" : ">");
    },
  };
}

export function noMatchingVersion(address: string, constraint: string | undefined, detail?: string): SettleError {
  const summary = `No version of ${address} matches ${constraint ? JSON.stringify(constraint) : "a release"}`;
  return new SettleError({ code: "no-matching-version", summary, detail });
}
