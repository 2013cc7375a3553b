import { SettleError } from "../../../model/diagnostic.ts";
import { parseDuration } from "../../../model/duration.ts";
import { valueAt } from "../../../model/path.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { type Attributes, isAttributes, isKnown } from "../../../model/value.ts";
import { parseWaitFor, type ReadinessRule, type WaitFor } from "../readiness/wait-for.ts";

/** How one object is handled. Each also has an annotation, for objects that come from YAML. */
export interface Behavior<T = never> {
  /** Replaces the kind's readiness rule: `"condition=Synced"`, `"status.phase=Running"`, a function, or `false`. */
  waitFor?: WaitFor<T>;
  /** How long pods may crash or fail to pull their image before the run fails. Left out: `"30s"`. */
  failAfter?: string;
  /** Takes fields over from other managers instead of reporting a conflict. */
  force?: boolean;
  /** Runs a Job with a TTL again once it has been cleaned up. */
  rerunWhenMissing?: boolean;
}

export interface ChartMember {
  /** It is in `crds/`. */
  readonly isDefinition: boolean;
  /** An object without these annotations is not the release's, and is not imported for it. */
  readonly marks?: Readonly<Record<string, string>>;
  /** What helm itself has applied, if that is the release's latest revision. */
  readonly byHelm?: Attributes;
}

/** Travels as the declaration's `rule`. */
export interface Handling extends Behavior {
  /** Created if it is absent, and otherwise left exactly as it is: a chart's `crds/`. */
  readonly createOnly?: boolean;
  /** It is one of a set, whose options a function gives. Undefined where the run has no declaration of it. */
  readonly inSet?: boolean;
  readonly chart?: ChartMember;
}

export interface Settings {
  /** False: ready once accepted. Undefined: by the kind's rule. */
  readonly ready?: ReadinessRule | false;
  readonly failAfter: number;
  readonly force: boolean;
  readonly rerunWhenMissing: boolean;
  readonly propagation?: "Foreground" | "Background";
}

const PREFIX = "settle-iac/";
const ANNOTATIONS = ["wait-for", "fail-after", "force", "rerun-when-missing", "propagation", "create-token"];

/** Options win over annotations. Throws on either if it makes no sense. */
export function settingsOf(inputs: Attributes, behavior: Behavior): Settings {
  const annotations = annotationsOf(inputs);
  const oneOf = <T extends string>(name: string, ...allowed: T[]): T | undefined => {
    const text = annotations.get(name);
    if (text === undefined || allowed.includes(text as T)) return text as T | undefined;
    throw invalid(`The annotation ${PREFIX}${name} must be "${allowed.join('" or "')}"`);
  };
  const grace = behavior.failAfter ?? annotations.get("fail-after") ?? "30s";
  const failAfter = parseDuration(String(grace));
  if (failAfter === undefined)
    throw invalid(`failAfter must be a duration such as "90s", not ${JSON.stringify(grace)}`);
  return {
    ready: parseWaitFor(behavior.waitFor ?? annotations.get("wait-for")),
    failAfter,
    force: behavior.force ?? oneOf("force", "true", "false") === "true",
    rerunWhenMissing: behavior.rerunWhenMissing ?? oneOf("rerun-when-missing", "true", "false") === "true",
    propagation: oneOf("propagation", "Foreground", "Background"),
  };
}

function annotationsOf(inputs: Attributes): Map<string, string> {
  const all = valueAt(inputs, ["metadata", "annotations"]);
  const ours = new Map<string, string>();
  for (const [key, value] of Object.entries(isAttributes(all) ? all : {})) {
    if (!key.startsWith(PREFIX) || !isKnown(value)) continue;
    const name = key.slice(PREFIX.length);
    if (!ANNOTATIONS.includes(name)) throw invalid(`There is no annotation ${key}`, didYouMean(name, ANNOTATIONS));
    ours.set(name, String(value));
  }
  return ours;
}

function invalid(summary: string, detail?: string): SettleError {
  return new SettleError({ code: "invalid-option", summary, detail });
}
