export { InUseError, OutcomeUnknownError, RetryableError, UnreachableError } from "./model/errors.ts";
export { defineLookup, defineResource } from "./program/native/define.ts";
export type {
  CreationContext,
  LookupDefinition,
  Observed,
  OperationContext,
  ResourceDefinition,
  Rule,
} from "./program/native/definition.ts";
export { all, interpolate, secret } from "./program/sdk/combine.ts";
export { Component } from "./program/sdk/component.ts";
export { config } from "./program/sdk/config.ts";
export { currentStack } from "./program/sdk/current-stack.ts";
export type { LookupFunction } from "./program/sdk/lookup.ts";
export type {
  GroupOptions,
  LookupOptions,
  OptionalLookupOptions,
  ProviderOptions,
  ResourceOptions,
} from "./program/sdk/options.ts";
export type { Input, Inputs, Output, Resolved } from "./program/sdk/output-types.ts";
export { definePolicy, type Policy } from "./program/sdk/policy.ts";
export type { Resource, ResourceClass, ResourceOf } from "./program/sdk/resource.ts";
export { effect, expand } from "./program/sdk/scope.ts";
export { stackOutput } from "./program/sdk/stack-output.ts";
export type { Transform } from "./program/sdk/transforms.ts";
