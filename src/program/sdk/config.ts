import type { Site } from "../../model/diagnostic.ts";
import { shellWord } from "../../model/shell-word.ts";
import { didYouMean } from "../../model/suggest.ts";
import { isAttributes, isList, type Value } from "../../model/value.ts";
import { captureSite, misuse, runningFrame } from "../runtime/frame.ts";
import type { ConfigEntry, RunSettings } from "../runtime/run.ts";
import { checked, type Schema } from "./config-schema.ts";
import { copyOf } from "./expression.ts";
import { outputOf } from "./output.ts";
import type { Output } from "./output-types.ts";
import { checkName } from "./placement.ts";
import { configExpression } from "./provider-instance.ts";

/** A single value is always text. For anything else give a schema, or for a list or a map name its type. */
export interface Config {
  get<T>(key: string, schema: Schema<T>): T | undefined;
  get<T extends string | object = string>(key: string): NoInfer<T> | undefined;
  require<T>(key: string, schema: Schema<T>): T;
  require<T extends string | object = string>(key: string): NoInfer<T>;
  getSecret<T extends string | object = string>(key: string): Output<NoInfer<T>> | undefined;
  requireSecret<T extends string | object = string>(key: string): Output<NoInfer<T>>;
}

/** The stack's config, from `settle.<stack>.yaml`. */
export const config = {
  get: (key: string, schema?: Schema<unknown>) => read(key, { secret: false, required: false, schema }),
  require: (key: string, schema?: Schema<unknown>) => read(key, { secret: false, required: true, schema }),
  getSecret: (key) => read(key, { secret: true, required: false }),
  requireSecret: (key) => read(key, { secret: true, required: true }),
} as Config;

function read(key: string, wanted: { secret: boolean; required: boolean; schema?: Schema<unknown> }): unknown {
  const site = captureSite(read);
  checkName(key, "a config key", site);
  const { settings } = runningFrame(`The config key "${key}" was read`, site).run;
  const entry: ConfigEntry | undefined = settings.config.get(key);
  if (entry === undefined || entry.value === null) {
    if (wanted.required) throw missing(key, wanted.secret, settings, site);
    return undefined;
  }
  if (wanted.secret) return outputOf(configExpression({ value: asRead(entry.value), secret: true }));
  if (!entry.secret) {
    const { schema } = wanted;
    const value = asRead(entry.value);
    // `keys.map(config.get)` passes an index.
    return schema === undefined || typeof schema === "number" ? value : checked(key, value, schema, site);
  }
  throw misuse(site, {
    code: "secret-config",
    summary: `The config key "${key}" is secret, and plain text cannot stay so`,
    next: { text: `Read it with config.${wanted.required ? "requireSecret" : "getSecret"}(${JSON.stringify(key)}).` },
  });
}

/** Whether YAML took `3` for a number must not change what the program sees. */
function asRead(value: Value): Value {
  return isList(value) || isAttributes(value) ? copyOf(value) : String(value);
}

function missing(key: string, secret: boolean, { stack, config: entries }: RunSettings, site: Site): Error {
  const words = [
    "settle config set",
    shellWord(key),
    "VALUE",
    secret && "--secret",
    stack !== "dev" && `--stack ${shellWord(stack)}`,
  ];
  return misuse(site, {
    code: "missing-config",
    summary: `The stack "${stack}" has no config key "${key}"`,
    detail: didYouMean(key, entries.keys()),
    next: { text: "Set it:", commands: [words.filter(Boolean).join(" ")] },
  });
}
