import type { Problem, SettleError } from "../../model/diagnostic.ts";
import type { Path } from "../../model/path.ts";
import type { Step } from "../../model/terraform-address.ts";
import type { Attribute, Block, Body, Expr, Traversal } from "../syntax/ast.ts";
import type { Range } from "../syntax/source.ts";
import type { Type } from "../values/type.ts";
import type { Val } from "../values/value.ts";

/* What the files of one folder declare. The range of each part is that of its header. */

export interface Module {
  readonly variables: ReadonlyMap<string, Variable>;
  readonly locals: ReadonlyMap<string, Local>;
  readonly outputs: ReadonlyMap<string, OutputBlock>;
  /** By `id`. */
  readonly resources: ReadonlyMap<string, ResourceBlock>;
  readonly calls: ReadonlyMap<string, ModuleCall>;
  readonly providers: readonly ProviderBlock[];
  /** By local name. */
  readonly requirements: ReadonlyMap<string, Requirement>;
  readonly checks: readonly Check[];
  readonly moves: readonly Move[];
  readonly removals: readonly Removal[];
  readonly imports: readonly Import[];
  /** A `backend` or `cloud` block. */
  readonly backend?: Block;
  readonly warnings: readonly Problem[];
}

export interface Condition extends Range {
  readonly condition: Expr;
  readonly message: Expr;
}

export interface Variable extends Range {
  readonly name: string;
  /** Undefined where none is written. */
  readonly type?: Type;
  /** Already of its type. */
  readonly default?: Val;
  readonly description?: string;
  readonly deprecated?: string;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly nullable: boolean;
  readonly validations: readonly Condition[];
}

export interface Local extends Range {
  readonly name: string;
  readonly value: Expr;
}

export interface OutputBlock extends Local {
  readonly description?: string;
  readonly deprecated?: string;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly dependsOn: readonly Traversal[];
  readonly preconditions: readonly Condition[];
}

export interface Repetition {
  readonly kind: "count" | "for_each" | "enabled";
  readonly expr: Expr;
}

/** `aws`, `aws.west` or `aws.by_region[each.key]`. */
export interface ProviderReference extends Range {
  readonly name: string;
  readonly alias?: string;
  readonly key?: Expr;
}

/** What resources and module calls share. */
export interface Repeatable extends Range {
  /** `aws_vpc.this`, `data.aws_region.here`, `ephemeral.random_password.db` or `module.net`. */
  readonly id: string;
  readonly name: string;
  readonly repetition?: Repetition;
  readonly dependsOn: readonly Traversal[];
}

/** A body whose meaning waits for a provider's schema. */
export interface Configurable extends Range {
  readonly body: Body;
}

export interface ResourceBlock extends Repeatable, Configurable {
  readonly mode: "managed" | "data" | "ephemeral";
  readonly type: string;
  readonly provider: ProviderReference;
  readonly preconditions: readonly Condition[];
  readonly postconditions: readonly Condition[];
  readonly createBeforeDestroy: boolean;
  readonly preventDestroy: boolean;
  /** `destroy = false`. */
  readonly retain: boolean;
  /** `all` is the one path `*`. */
  readonly ignoreChanges: readonly Path[];
  readonly triggers: readonly Expr[];
  readonly provisioners: readonly Provisioner[];
  /** What it does that Settle cannot run. An import can still carry its objects over. */
  readonly refusals: readonly { readonly feature: string; readonly error: SettleError }[];
  /** The `check` block that holds it. */
  readonly check?: string;
}

export interface Provisioner extends Range {
  readonly when: "create" | "destroy";
  readonly continueOnFailure: boolean;
  readonly arguments: ReadonlyMap<string, Expr>;
}

export interface ModuleCall extends Repeatable {
  readonly sourceAddress: Expr;
  readonly version?: Expr;
  readonly arguments: ReadonlyMap<string, Attribute & { readonly expr: Expr }>;
  readonly providers: readonly { readonly inner: ProviderReference; readonly outer: ProviderReference }[];
}

export interface ProviderBlock extends Configurable {
  readonly name: string;
  readonly alias?: string;
  readonly forEach?: Expr;
  readonly version?: string;
}

export interface Requirement extends Range {
  readonly address?: string;
  readonly version?: string;
  /** The configurations that a caller must pass in. */
  readonly aliases: readonly string[];
}

export interface Check extends Range {
  readonly name: string;
  readonly assertions: readonly Condition[];
}

export interface Move extends Range {
  readonly from: readonly Step[];
  readonly to: readonly Step[];
}

export interface Removal extends Range {
  readonly from: readonly Step[];
  readonly destroy: boolean;
  readonly provisioners: readonly Provisioner[];
}

export interface Import extends Range {
  readonly to: readonly (Omit<Step, "key"> & { readonly key?: Expr })[];
  readonly id: Expr;
  readonly forEach?: Expr;
}
