export { InUseError, OutcomeUnknownError, RetryableError, UnreachableError } from "./model/errors.ts";
export { all, interpolate, secret } from "./program/combine.ts";
export { Component } from "./program/component.ts";
export { config } from "./program/config.ts";
export { defineLookup, defineResource } from "./program/define.ts";
export type {
  CreationContext,
  LookupDefinition,
  Observed,
  OperationContext,
  ResourceDefinition,
  Rule,
} from "./program/definition.ts";
export type { LookupFunction } from "./program/lookup.ts";
export type { GroupOptions, LookupOptions, ProviderOptions, ResourceOptions } from "./program/options.ts";
export type { Input, Inputs, Output, Resolved } from "./program/output-types.ts";
export type { Resource, ResourceClass, ResourceOf } from "./program/resource.ts";
export { effect, expand } from "./program/scope.ts";
export { stackOutput } from "./program/stack-output.ts";
