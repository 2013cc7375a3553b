import { type Attributes, isAttributes, type Value } from "../../../model/value.ts";
import { kindOf } from "./naming.ts";

const NAME = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
const WORD = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const MAX_TEXT = 100_000;

/**
 * Whether this is a ConfigMap so plain that the API's own validation is sure to pass it. Stacks hold these by the
 * hundred, and a dry run costs as much as a create. It errs towards false, which only means a dry run.
 */
export function isPlainConfigMap(manifest: Attributes): boolean {
  const { apiVersion: _, kind: __, metadata, data, ...otherFields } = manifest;
  if (kindOf(manifest) !== "ConfigMap" || !isAttributes(metadata)) return false;
  const { name, namespace: ___, labels, ...otherMetadata } = metadata;
  return (
    Object.keys({ ...otherFields, ...otherMetadata }).length === 0 &&
    typeof name === "string" &&
    NAME.test(name) &&
    everyEntry(labels, (key, text) => WORD.test(key.replace(/^app\.kubernetes\.io\//, "")) && WORD.test(text)) &&
    everyEntry(data, (key) => WORD.test(key)) &&
    Object.values(data ?? {}).join("").length < MAX_TEXT
  );
}

function everyEntry(map: Value = {}, isValid: (key: string, text: string) => boolean): boolean {
  return (
    isAttributes(map) && Object.entries(map).every(([key, text]) => typeof text === "string" && isValid(key, text))
  );
}
