import type { LookupDeclaration } from "../../model/declaration.ts";
import { AbsentError } from "../../model/diagnostic.ts";
import { DeferredError } from "../../model/errors.ts";
import { equal, isKnown, UNKNOWN } from "../../model/value.ts";
import { ask } from "../runtime/attempt.ts";
import type { Answer } from "../runtime/catalog.ts";
import type { Run } from "../runtime/context.ts";
import { learnSecrets, withEchoes } from "../runtime/secrecy.ts";
import type { Task } from "../runtime/tasks.ts";
import { Trace, WHOLE } from "./expressions.ts";
import type { Computed, Pass } from "./pass.ts";

/** Asks a lookup, unless what it asks about is still to change. */
export async function lookUp(
  run: Run,
  pass: Pass,
  lookup: LookupDeclaration,
  task: Task,
  final: boolean,
): Promise<Computed> {
  const { catalog, secrets, request } = run;
  const [trace, awaited] = [new Trace(), new Trace()];
  await pass.inherit(lookup, task, trace);
  await pass.awaitReady(lookup.dependsOn, task, awaited);
  const args = await pass.evaluateEntries(lookup.args, task, trace);
  pass.entrust(lookup, args);
  await pass.awaitReady([...trace.uses], task, trace);
  const argumentsChange = trace.changing.size > 0 && !lookup.pure;
  trace.addOrder(awaited);
  // A credential is needed to plan at all, and an update of what it is for does not spoil it.
  const premature = lookup.ephemeral ? trace.fromNew : argumentsChange || awaited.changing.size > 0;
  const view = await task.need(pass.providers.of(lookup.provider));
  trace.add(view.trace);
  trace.ephemeral ||= lookup.ephemeral === true;
  const provider = view.connection?.provider;
  const deferred = { value: UNKNOWN, secretPaths: [], trace, deferred: true };
  if (!provider || !isKnown(args.value) || (premature && !final)) return deferred;

  const saved = lookup.pinned ? (request.memos?.get(lookup.address) as Answer | undefined) : undefined;
  const earlier = lookup.ephemeral ? undefined : (catalog.answers.get(lookup) ?? saved);
  const answer =
    earlier && !premature && equal(earlier.args, args.value)
      ? earlier.answer
      : await ask(run, lookup.address, (context) => provider.lookup(lookup.type, args.value, context)).catch(
          (error: unknown) => {
            if (error instanceof DeferredError && !final) return "deferred";
            if (error instanceof AbsentError && lookup.optional) return { value: null, secretPaths: [] };
            if (!lookup.advisory || run.stopped) throw error;
            for (const problem of run.blame(lookup, error).diagnostics) run.reporter.warn(problem);
            return "failed";
          },
        );
  if (typeof answer === "string") return { ...deferred, deferred: answer === "deferred" };
  if (!trace.ephemeral) catalog.answers.set(lookup, { args: args.value, answer });
  if (lookup.optional && answer.value === null) return { value: undefined, secretPaths: [], trace, deferred: false };
  if (lookup.ephemeral) learnSecrets(secrets, answer.value, WHOLE);
  const secretPaths = withEchoes(secrets, answer.value, answer.secretPaths, args);
  const whollySecret = args.secretPaths.length > 0 || lookup.ephemeral;
  return { ...answer, secretPaths: whollySecret ? WHOLE : secretPaths, trace, deferred: false };
}
