import type { Address } from "../../model/address.ts";
import type { Marked } from "../../model/provider.ts";
import type { Attributes } from "../../model/value.ts";
import type { Examined } from "../inputs/examiner.ts";
import type { DraftObject } from "../program/code.ts";
import type { PulumiResource } from "./read.ts";

/** A Pulumi resource as the program will declare it. */
export interface Declared {
  readonly kind: "component" | "provider" | "bridged" | "object" | "release";
  /** As in addresses. */
  readonly type: string;
  /** What the program imports its class from, and the class. The first is a Terraform source, or one of Settle's modules. */
  readonly module?: string;
  readonly className: string;
  readonly inputs: Marked<Attributes>;
  /** The Pulumi properties that an input came from. */
  propertiesOf?(input: string): readonly string[];
  /** What others may refer to. */
  readonly attributes?: Attributes;
  /** The attributes among those whose values nobody chose, as paths. Default: those that are not among its inputs. */
  readonly generated?: readonly string[];
  readonly options?: DraftObject;
  /** For what is read from the cluster, rather than from the export. */
  readonly importId?: string;
  readonly examined?: Examined;
  /** What is left for the user to do. Each is a note, and a comment in the program. */
  readonly remarks?: readonly string[];
}

export interface Carried extends Declared {
  readonly resource: PulumiResource;
  readonly name: string;
  readonly address: Address;
  /** The component that it lies in. */
  readonly parent?: Carried;
  readonly provider?: Carried;
}

/** Thrown with the reason why a resource is left behind. */
export class NotCarried extends Error {}
