import type { Dependency, ResourceDeclaration, Timeouts } from "../../model/declaration.ts";
import type { SettleError, Site } from "../../model/diagnostic.ts";
import { parseDuration } from "../../model/duration.ts";
import type { Path } from "../../model/path.ts";
import { didYouMean } from "../../model/suggest.ts";
import type { Rule } from "../native/definition.ts";
import { misuse } from "../runtime/frame.ts";
import type { Component } from "./component.ts";
import { describe, expressionOf, isPlainObject } from "./expression.ts";
import { toPath } from "./output.ts";
import type { Eventual } from "./output-types.ts";
import { type Placement, placementOf } from "./placement.ts";
import type { ProviderInstance } from "./provider-instance.ts";
import type { Transform } from "./transforms.ts";

type Prerequisite = Eventual<unknown> | Component;

interface MemberOptions {
  /** The component that it belongs to. */
  readonly parent?: Component;
  /** What must be ready first, beyond what its inputs come from. */
  readonly dependsOn?: Prerequisite | readonly Prerequisite[];
}

export interface LookupOptions extends MemberOptions {
  readonly provider?: ProviderInstance;
}

export interface OptionalLookupOptions extends LookupOptions {
  /** Where there is nothing to find, the answer is undefined. An API that cannot be asked is still an error. */
  readonly optional: boolean;
}

export interface ProviderOptions extends MemberOptions {
  /** Former names or addresses. */
  readonly aliases?: readonly string[];
}

/** For a component or a scope. Everything in it inherits them. */
export interface GroupOptions extends ProviderOptions {
  /** Each is used by the members that are of its kind. */
  readonly provider?: ProviderInstance | readonly ProviderInstance[];
  /** Refuses any plan that would delete or replace it. */
  readonly protect?: boolean;
  /** Where it would be deleted, only its record is. */
  readonly retainOnDelete?: boolean;
  /** Each is given every resource in it, and may change its inputs and options. */
  readonly transforms?: readonly Transform[];
  /** For Kubernetes workloads: rolls their pods when a declared ConfigMap or Secret that they use changes. */
  readonly restartOnConfigChange?: boolean;
}

export interface ResourceOptions<R = Rule> extends GroupOptions {
  readonly provider?: ProviderInstance;
  /** Paths of inputs that are set on create and then left alone. */
  readonly ignoreChanges?: readonly string[];
  /** Paths of inputs whose change replaces it, even where an update would do. */
  readonly replaceOnChanges?: readonly string[];
  /** Resources whose update or replacement replaces this one, as a timer does a key. */
  readonly replaceWith?: readonly Eventual<unknown>[];
  /** A replacement makes the new object before it deletes the old one. */
  readonly createBeforeDelete?: boolean;
  /** The id of an existing object to adopt instead of creating one. */
  readonly import?: string;
  /** Durations such as `"90s"` or `"1h30m"`. */
  readonly timeouts?: { readonly create?: string; readonly update?: string; readonly delete?: string };
  /** What ready, gone and in use mean for this one resource. */
  readonly rule?: R;
}

export const OPTION_NAMES = {
  lookup: ["parent", "dependsOn", "provider", "optional"],
  provider: ["parent", "dependsOn", "aliases"],
  group: [
    "parent",
    "dependsOn",
    "aliases",
    "provider",
    "protect",
    "retainOnDelete",
    "transforms",
    "restartOnConfigChange",
  ],
  resource: [
    ...["parent", "dependsOn", "aliases", "provider", "protect", "retainOnDelete", "ignoreChanges"],
    ...["replaceOnChanges", "createBeforeDelete", "import", "timeouts", "rule", "transforms", "restartOnConfigChange"],
    "replaceWith",
  ],
} as const;

/** Reads the options that a program gave, which may not have been type-checked. */
export class OptionReader {
  readonly #given: Readonly<Record<string, unknown>>;

  /** `subject` is what they belong to: `demo.Pool "a"`. */
  constructor(
    options: unknown,
    allowed: readonly string[],
    readonly subject: string,
    readonly site: Site,
  ) {
    if (options !== undefined && !isPlainObject(options)) throw this.invalid("options", "an object", options);
    this.#given = options ?? {};
    this.#checkNames(this.#given, allowed, "option");
  }

  raw(name: string): unknown {
    return this.#given[name];
  }

  flag(name: string): boolean | undefined {
    const value = this.#given[name];
    if (value === undefined || typeof value === "boolean") return value;
    throw this.invalid(name, "true or false", value);
  }

  text(name: string): string | undefined {
    return this.#given[name] === undefined ? undefined : this.#text(name, this.#given[name]);
  }

  texts(name: string): string[] {
    return this.list(name).map((item) => this.#text(name, item));
  }

  paths(name: string): Path[] {
    return this.list(name).map((item) => toPath(item, `${name} of ${this.subject}`, this.site));
  }

  transforms(): Transform[] {
    return this.list("transforms").map((item) => {
      if (typeof item !== "function" || expressionOf(item))
        throw this.invalid("transforms", "a list of functions", item);
      return item as Transform;
    });
  }

  /** One item is as good as a list of one. */
  list(name: string): readonly unknown[] {
    const value = this.#given[name];
    return value === undefined ? [] : Array.isArray(value) ? value : [value];
  }

  duration(name: string, value: unknown = this.#given[name]): number | undefined {
    if (value === undefined) return undefined;
    const ms = typeof value === "string" ? parseDuration(value) : undefined;
    if (ms === undefined) throw this.invalid(name, 'a duration such as "90s" or "1h30m"', value);
    return ms;
  }

  timeouts(): Timeouts {
    const { timeouts = {} } = this.#given;
    if (!isPlainObject(timeouts)) throw this.invalid("timeouts", 'an object such as { create: "10m" }', timeouts);
    this.#checkNames(timeouts, ["create", "update", "delete"], "timeout");
    const given = Object.entries(timeouts).filter(([, value]) => value !== undefined);
    return Object.fromEntries(given.map(([name, value]) => [name, this.duration(`timeouts.${name}`, value)]));
  }

  parent(): Placement | undefined {
    const { parent } = this.#given;
    const placement = placementOf(parent);
    if (parent !== undefined && !placement) throw this.invalid("parent", "a Component", parent);
    return placement;
  }

  dependsOn(): Dependency[] {
    return this.list("dependsOn").map((item) => {
      const dependency = placementOf(item)?.groups.at(-1) ?? expressionOf(item);
      if (!dependency) throw this.invalid("dependsOn", "resources, components or Outputs", item);
      return dependency;
    });
  }

  /** Undefined if there are none. */
  resources(name: string): ResourceDeclaration[] | undefined {
    const resources = this.list(name).map((item) => {
      const resource = expressionOf(item);
      if (resource?.kind !== "resource") throw this.invalid(name, "a list of resources", item);
      return resource;
    });
    return resources.length > 0 ? resources : undefined;
  }

  invalid(name: string, expected: string, found: unknown): SettleError {
    return misuse(this.site, {
      code: "invalid-option",
      summary: `In ${this.subject}: ${name} must be ${expected}, not ${typeof found === "string" ? JSON.stringify(found) : describe(found)}`,
    });
  }

  #text(name: string, value: unknown): string {
    if (typeof value === "string" && value !== "") return value;
    throw this.invalid(name, "text", value);
  }

  #checkNames(given: object, allowed: readonly string[], noun: string): void {
    const unknown = Object.keys(given).find((name) => !allowed.includes(name));
    if (unknown === undefined) return;
    throw misuse(this.site, {
      code: "unknown-option",
      summary: `${this.subject} has no ${noun} "${unknown}"`,
      detail: didYouMean(unknown, allowed) ?? `It takes ${allowed.join(", ")}.`,
    });
  }
}
