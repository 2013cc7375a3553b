import { type DynamicTypes, unbox } from "../../cty/dynamic.ts";
import type { Address } from "../../model/address.ts";
import type { SettleError } from "../../model/diagnostic.ts";
import { extend } from "../../model/extend.ts";
import { formatPath, type Path, valueAt } from "../../model/path.ts";
import type { CallContext, LiveObject, PlanRequest, TypePlan } from "../../model/provider.ts";
import { type Attributes, equal, isAttributes, isKnown, stringsIn, Unknown, type Value } from "../../model/value.ts";
import { changesBetween, forcingPaths } from "./change/changes.ts";
import { storedInputs, toConfig } from "./change/config.ts";
import { checkIgnoredPaths, withChangesIgnored } from "./change/ignore.ts";
import { proposedState } from "./change/proposed.ts";
import { incompatible, invalidInPlan } from "./change/validity.ts";
import type { Instances } from "./instances.ts";
import { deferral, failureIn, pathOf } from "./plugin/diagnostics.ts";
import type { Request, Response } from "./plugin/messages.ts";
import { pathsWhere, sensitivePaths } from "./schema/walk.ts";
import { type Instance, idOf } from "./stored.ts";
import { unreachableOr } from "./unreachable.ts";

/** A `TypePlan`'s private part: the call that would carry it out. It may hold write-only values. */
export interface Prepared {
  readonly prior?: Instance;
  readonly config: Attributes;
  readonly planned: Attributes;
  readonly request: Request<"apply">;
}

interface Forecast {
  readonly prior: Value;
  readonly config: Attributes;
  readonly planned: Attributes;
}

/** Plans the objects of one resource type. */
export class Planner {
  /** Plans made while inputs were unknown, which the final ones must bear out. */
  private readonly forecasts = new Map<string, Forecast>();
  private readonly answered = new Map<string, Response<"plan">>();

  constructor(
    private readonly instances: Instances,
    private readonly addSecret: (text: string) => void,
    /** `validates` is false where the caller does. For `plansAlone`, see `ShippedRules`. */
    private readonly options: { readonly validates?: boolean; readonly plansAlone?: boolean } = {},
  ) {}

  async plan(
    { prior: stored, inputs, about, ignoreChanges, replacing }: PlanRequest,
    context: CallContext,
  ): Promise<TypePlan> {
    const { instances } = this;
    const { host, type: type_name } = instances;
    const { block } = instances.schema;
    const declared = toConfig(block, inputs, type_name, { about });
    checkIgnoredPaths(block, ignoreChanges, type_name);
    // Before any call: an error may quote them, and nothing else would ever tell the masker of a write-only one.
    for (const path of pathsWhere(block, declared, (field) => field.writeOnly && field.type === "string")) {
      for (const text of stringsIn(valueAt(declared, path))) this.addSecret(text);
    }
    // The first half of a replacement has given the same warnings already.
    const warn = replacing ? () => {} : context.warn;
    const declaredOnWire = instances.encode(declared);
    if (this.options.validates !== false) await host.validate("validateResource", type_name, declaredOnWire, warn);

    const prior = stored && (await instances.load(stored, context));
    const before = prior?.state ?? null;
    const ignoring = (value: Attributes): Attributes =>
      prior ? withChangesIgnored(block, prior.state, value, ignoreChanges) : value;
    const config = ignoring(declared);
    const shared = {
      type_name,
      prior_state: instances.encode(before),
      config: config === declared ? declaredOnWire : instances.encode(config),
    };
    const question = extend(shared, {
      proposed_new_state: instances.encode(proposedState(block, before, config)),
      prior_private: prior?.data ?? (replacing?.private as Prepared | undefined)?.request.planned_private,
      prior_identity: instances.encodeIdentity(prior?.identity),
    });
    const reply = await this.ask(question, !prior, !replacing && !isKnown(config), context.address);
    if (reply.deferred) {
      const hidden = pathsWhere(block, config, (field) => field.sensitive || field.writeOnly);
      throw deferral(
        reply,
        "plan-failed",
        hidden.map(([name]) => String(name)),
      );
    }
    const failure = failureIn(reply, "plan-failed", warn);
    if (failure) throw unreachableOr(failure);

    const answer = instances.decode(reply.planned_state);
    if (!isAttributes(answer)) throw host.fault("planned no object", `It was asked to plan a ${type_name}.`);
    // The legacy SDK breaks these rules as a matter of course, and rewrites even the values that it was told to keep.
    const planned = reply.legacy_type_system ? ignoring(answer) : answer;
    if (!reply.legacy_type_system)
      this.refuse("made an invalid plan", "its config", invalidInPlan(block, before, config, planned));

    const dynamic: DynamicTypes = [];
    const plain = unbox(planned, block.type, dynamic) as Attributes;
    const listed = prior ? (reply.requires_replace ?? []).map(pathOf) : [];
    const writeOnly = listed.length > 0 ? pathsWhere(block, config, (field) => field.writeOnly) : [];
    const forcing = forcingPaths(listed, unbox(before, block.type), plain, writeOnly);
    const action = !prior ? "create" : forcing.length > 0 ? "replace" : equal(planned, before) ? "same" : "update";
    if (action !== "replace") this.holdToForecast(context.address, { prior: before, config, planned });

    const request = extend(shared, {
      planned_state: planned === answer ? reply.planned_state : instances.encode(planned),
      planned_private: reply.planned_private,
      planned_identity: reply.planned_identity ?? question.prior_identity,
    });
    return {
      action,
      changes: action === "same" ? [] : changesBetween(block, before, planned, forcing),
      attributes: plain.id instanceof Unknown ? plain : { ...plain, id: idOf(plain) },
      about: dynamic.length > 0 ? ({ dynamic } as Value) : undefined,
      inputs: storedInputs(block, config),
      secretPaths: [planned, before, config].flatMap((value) => sensitivePaths(block, value)),
      private: { prior, config, planned, request } satisfies Prepared,
    };
  }

  /** A plan that is made only to learn from, and is never shown or carried out. Undefined if there is none to be had. */
  planQuietly(prior: LiveObject, inputs: Attributes, context: CallContext): Promise<TypePlan | undefined> {
    const quiet = { address: `${context.address} (aside)`, signal: context.signal, log() {}, warn() {} };
    return this.plan({ prior, inputs, ignoreChanges: [] }, quiet).catch(() => undefined);
  }

  /**
   * Creates that differ only in what is unknown put the same question. Nothing is applied from its answer: each is
   * planned again by itself once its inputs are known. A provider that `plansAlone` need not be asked anything twice.
   */
  private ask(
    question: Request<"plan">,
    isNew: boolean,
    isForecast: boolean,
    address: Address,
  ): Promise<Response<"plan">> {
    const { host } = this.instances;
    const { plansAlone } = this.options;
    const ask = (): Promise<Response<"plan">> => host.askOrDefer("plan", question, address);
    if (!isNew) return plansAlone ? host.planUnlessUnchanged(question, ask) : ask();
    return isForecast || (plansAlone && !question.prior_private?.length) ? this.askOnce(question, ask) : ask();
  }

  private async askOnce(question: Request<"plan">, ask: () => Promise<Response<"plan">>): Promise<Response<"plan">> {
    const config = Buffer.from(question.config?.msgpack ?? []).toString("latin1");
    const reply = this.answered.get(config) ?? (await ask());
    if (!reply.diagnostics && !reply.deferred) this.answered.set(config, reply);
    return reply;
  }

  private holdToForecast(address: Address, now: Forecast): void {
    const { type } = this.instances.schema.block;
    const slot = `${now.prior === null ? "create" : "update"} ${address}`;
    const forecast = this.forecasts.get(slot);
    if (!isKnown(now.config)) this.forecasts.set(slot, now);
    // Where an input or the object itself has moved since, the provider is right to answer differently.
    if (!forecast || !equal(forecast.prior, now.prior) || incompatible(forecast.config, now.config, type).length > 0)
      return;
    this.refuse("went back on its plan", "what it planned before", incompatible(forecast.planned, now.planned, type));
  }

  private refuse(what: string, basis: string, paths: readonly Path[]): void {
    if (paths.length > 0) throw this.contradiction(what, basis, paths);
  }

  /** Names the paths only: the values may be secret. */
  contradiction(what: string, basis: string, paths: readonly Path[]): SettleError {
    return this.instances.host.fault(what, `It contradicts ${basis} at ${paths.map(formatPath).join(", ")}.`);
  }
}
