/*
 * What built-in providers are made from.
 *
 * - One with an ordinary API calls `defineProvider`, and declares its types on the result.
 * - One that implements `ProviderPackage` itself extends `Resource`, `ProviderInstance` and `BuiltInScope`, and calls
 *   `declareLookup`, each with its `ProviderFamily`.
 *
 * Either way, `providers/NAME/package.ts` exports `providerPackage`, which the stack loads for records that the program
 * no longer mentions. Importing that file must define every type.
 */
export type {
  ClientContext,
  Existing,
  Observed,
  OperationContext,
} from "../../program/native/definition.ts";
export { captureSite, type Frame, misuse, openFrame } from "../../program/runtime/frame.ts";
export {
  currentProject,
  endOfRun,
  Registry,
  RunLocal,
  terraformOutputs,
  warmUp,
} from "../../program/runtime/registry.ts";
export type { ProgramRun } from "../../program/runtime/run.ts";
export { Component } from "../../program/sdk/component.ts";
export { expressionOf, isPlainObject, toEntries, toExpression } from "../../program/sdk/expression.ts";
export { declareLookup } from "../../program/sdk/lookup.ts";
export {
  type GroupOptions,
  type LookupOptions,
  OPTION_NAMES,
  type OptionalLookupOptions,
  OptionReader,
  type ProviderOptions,
  type ResourceOptions,
} from "../../program/sdk/options.ts";
export { outputOf } from "../../program/sdk/output.ts";
export type { Inputs, Output, Untyped } from "../../program/sdk/output-types.ts";
export { type Placement, placementOf, providerOf } from "../../program/sdk/placement.ts";
export {
  AS_CONFIGURED,
  chooseProvider,
  isDefaultInstance,
  type ProviderFamily,
  ProviderInstance,
} from "../../program/sdk/provider-instance.ts";
export { Resource, type ResourceClass, type ResourceOf } from "../../program/sdk/resource.ts";
export { BuiltInScope } from "../../program/sdk/scope.ts";
export { applyTransforms, transformed } from "../../program/sdk/transforms.ts";
export { defineProvider } from "./define-provider.ts";
export { checkFields, type Fields } from "./fields.ts";
export { isMock } from "./mock.ts";
