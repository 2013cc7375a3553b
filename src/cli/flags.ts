export interface Flag {
  /** What help calls its value. A flag without one is a switch. */
  readonly value?: string;
  readonly repeats?: boolean;
  readonly short?: string;
  readonly help: string;
}

export const FLAGS = {
  "allow-unplanned": { help: "Allow deletes and replacements that the plan did not show" },
  cwd: { value: "DIR", help: "Run as if started in this folder" },
  destroy: { help: "Preview a destroy" },
  "detailed-exitcode": { help: "Exit with 2 when changes are pending" },
  "dry-run": { help: "Show what would change, and change nothing" },
  empty: { help: "Take over nothing, and start this stack from nothing" },
  exclude: { value: "ADDRESS", repeats: true, help: "Leave this alone, and what depends on it" },
  force: { help: "Go on although the stack holds resources" },
  format: { value: "FORMAT", help: "settle (encrypted; the default) or terraform" },
  from: { value: "TOOL", help: "Take over a whole state file; TOOL is terraform or pulumi" },
  help: { short: "h", help: "Show help" },
  json: { help: "Write JSON to stdout, and nothing else" },
  keep: { value: "ADDRESS", repeats: true, help: "Accept this half-made resource instead of replacing it" },
  name: { value: "NAME", help: "What to call the module and its class" },
  "no-refresh": { help: "Believe state instead of checking every record" },
  out: { value: "FILE", help: "Write the result to this file" },
  parallel: { value: "N", help: "Allow this many provider calls at once" },
  plan: { value: "FILE", help: "Carry out a saved plan; it is its own approval" },
  provider: { value: "PROVIDER", help: "The provider, by name or address" },
  rebind: { value: "PROVIDER", repeats: true, help: "Let this provider point at something new" },
  refresh: { help: "Preview a refresh: show drift only" },
  replace: { value: "ADDRESS", repeats: true, help: "Replace this although nothing forces it" },
  report: { value: "FILE", repeats: true, help: "Write a report: FILE.md, FILE.html or FILE.json" },
  secret: { help: "Store the value encrypted" },
  "show-secrets": { help: "Print secrets in the clear" },
  stack: { value: "NAME", short: "s", help: "The stack to use (default: dev, or the workspace)" },
  summary: { help: "Show each change on one line, without its attributes" },
  target: { value: "ADDRESS", repeats: true, help: "Act only on this, and what it needs" },
  "to-stack": { value: "NAME", help: "Move into this other stack" },
  upgrade: { help: "Take the newest allowed version, not the locked one" },
  var: { value: "NAME=VALUE", repeats: true, help: "Set a variable of a Terraform folder" },
  "var-file": { value: "FILE", repeats: true, help: "Read variables of a Terraform folder from this file" },
  version: { short: "v", help: "Show the version" },
  yes: { short: "y", help: "Approve without asking" },
} as const satisfies Record<string, Flag>;

export type FlagName = keyof typeof FLAGS;

export const GLOBAL_FLAGS: readonly FlagName[] = ["stack", "cwd", "yes", "help"];

export type Flags = {
  readonly [Name in FlagName]?: (typeof FLAGS)[Name] extends { repeats: true }
    ? readonly string[]
    : (typeof FLAGS)[Name] extends { value: string }
      ? string
      : boolean;
};

export function flagNamed(name: FlagName): Flag {
  return FLAGS[name];
}

export function isFlagName(name: string): name is FlagName {
  return Object.hasOwn(FLAGS, name);
}
