import type { Attributes } from "../../model/value.ts";
import type { Tables } from "./rules/tables.ts";
import type { Schema } from "./schema/types.ts";

/* For a provider without tables, the habits of most providers stand in. */
const SETTING =
  /_(?:settings?|config|configuration|defaults?|annotations|labels|env|taint|data|grant|privileges)(?:_v\d\w*)?$|_default_/;
const OVERWRITES =
  /^(?:allow_)?(?:overwrite|adopt\w*|upsert)(?:_on_create)?$|^(?:if_not_exists|upgrade_install|replace)$/;
const STAYS =
  /^(?:skip_(?:destroy|delet\w+|drop\w*)|keep_(?:on_destroy|locally|remotely)|retain\w*_on_de\w+|(?:archive|abandon)_on_destroy|apply_only)$/;
/** Only an object that stands by itself has one of these. */
const OF_AN_OBJECT = ["arn", "self_link", "tags", "labels"];

/** What a create and a delete are meant to do for one type, and so what a look before or after may hold against them. */
export class Nature {
  /** Set once a delete of this type has been waited out in vain. The next is not. */
  staysReadable = false;

  constructor(
    private readonly type: string,
    private readonly schema: Schema,
    private readonly tables: Tables | undefined,
    /** Its objects exist only in state or on this machine. */
    readonly logical: boolean,
  ) {}

  get isSetting(): boolean {
    return this.tables?.isSetting?.(this.type) ?? false;
  }

  /** Whether it is known to read as absent once it is deleted. */
  get surelyGoes(): boolean {
    return this.tables?.isSetting !== undefined && OF_AN_OBJECT.some((name) => this.schema.block.fields.has(name));
  }

  get onceOnly(): readonly string[] {
    return this.tables?.onceOnly?.(this.type) ?? [];
  }

  /** For a failed import. */
  meansAbsent(message: string): boolean {
    return this.tables?.meansAbsent?.(message) ?? false;
  }

  /** Whether a create is known to take over what is there, and so is harmless to repeat. */
  adopts(inputs: Attributes): boolean {
    return this.isSetting || (this.tables?.adopts?.(this.type, inputs) ?? false);
  }

  mayAdopt(inputs: Attributes): boolean {
    return this.adopts(inputs) || (!this.tables?.adopts && (SETTING.test(this.type) || hasFlag(inputs, OVERWRITES)));
  }

  outlivesDelete(outputs: Attributes): boolean {
    if (this.tables?.outlivesDelete) return this.tables.outlivesDelete(this.type, outputs);
    return hasFlag(outputs, STAYS) || outputs.deletion_policy === "ABANDON";
  }
}

function hasFlag(values: Attributes, names: RegExp): boolean {
  return Object.entries(values).some(([name, value]) => value === true && names.test(name));
}
