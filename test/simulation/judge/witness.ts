// Hears of everything that happens in one run, and puts each to the invariants that it bears on.
import { isKnown } from "../../../src/model/value.ts";
import { POLICIES } from "../policies.ts";
import { CANARY } from "../program.ts";
import { checkFollowed, checkReplacement, checkTiming, isAvailable, watchCreate } from "./changes.ts";
import { watchDelete } from "./deletes.ts";
import { checkChange, checkDelete } from "./guards.ts";
import { checkJournal, followWrite, rememberGuards } from "./journal.ts";
import { Order } from "./order.ts";
import {
  checkDataNamed,
  checkDestroyed,
  checkProgramHolds,
  checkRefusedCreates,
  checkReportedDelete,
  checkWarnedInTime,
} from "./outcome.ts";
import { checkRefusals } from "./refusals.ts";
import { Trial } from "./trial.ts";
import { Violation } from "./violation.ts";

const BUG = /^(the state lacks|a change cannot|Cannot read)|is not (a function|iterable|defined)/;

export class Witness {
  readonly trial;
  /** Verdicts that need the whole run. Each is given the judge's graph of steps. */
  readonly #pending = [];

  constructor(run) {
    this.trial = new Trial(run);
  }

  // From the program.

  declared(node) {
    this.trial.declared.add(node);
  }

  opened(scope) {
    this.trial.opened.add(scope);
  }

  given(value) {
    const text = () => JSON.stringify(value ?? "");
    this.trial.check(isKnown(value) && !text().includes("undefined#"), "unknown", text);
  }

  called(source, value, times) {
    this.given(value);
    this.trial.check(
      times === 1 || this.trial.isAffected(source),
      "callback",
      () => `ran ${times} times on ${source.address}`,
    );
  }

  lookedUp(ref) {
    const { trial } = this;
    this.given(ref);
    const isSurvey = !["up", "preview"].includes(trial.step.command) || trial.options.previewOf;
    trial.check(isSurvey || isAvailable(trial, ref), "too early", () => `looked up ${ref}`);
  }

  effect(ref) {
    const { trial } = this;
    trial.check(trial.step.command === "up" && isAvailable(trial, ref), "too early", () => `an effect ran on ${ref}`);
  }

  // From the cloud.

  importing(object) {
    this.trial.imported.add(object);
    // A secret that an earlier program left in the object comes back as plain text, and nothing says that it is one.
    if (object.inputs.password) this.trial.cloud.hasImportedSecret = true;
  }

  vanishing(object, how) {
    this.trial.world.trace?.(`  cloud: ${object.ref} vanishes ${how}`);
    this.trial.surprises.set(object, how);
    this.trial.cloud.vanish(object);
  }

  creating(create) {
    const { trial } = this;
    this.#changing("create", create);
    const isHolderStray = create.holder && trial.entriesOf(create.holder).every((entry) => !trial.isRecorded(entry));
    this.#pending.push(...watchCreate(trial, create));
    trial.creates.push({ ...create, isHolderStray });
  }

  updating(update) {
    this.#changing("update", update);
  }

  #changing(operation, { address, inputs }) {
    const { trial } = this;
    this.given(inputs);
    trial.check(trial.step.command === "up", "read-only", () => `${trial.step.command} did ${operation} ${address}`);
    trial.check(!POLICIES[trial.step.policy]?.forbids?.(inputs), "policy", () => `did ${operation} ${address}`);
    checkChange(trial, address, inputs);
    checkTiming(trial, operation, address, inputs);
  }

  /** Returns the judge's note of this delete, which the cloud hands back as it goes on. */
  sendingDelete(address, known, realm) {
    const { trial } = this;
    const { world } = trial;
    const isIt = (record) =>
      record.object.id === known.id &&
      record.object.inputs.zone === known.inputs.zone &&
      world.realmOf(record) === realm;
    const records = world
      .resources()
      .filter((record) => isIt(record) && ["deleting", "departing"].includes(record.status));
    const entries = records.map((record) => trial.entries.get(record.uid));
    const isHere = (entry) => trial.addressesOf(entry).includes(address);
    const entry =
      entries.find((each) => isHere(each) && !trial.deleteOf(each)?.accepted) ?? entries.find(isHere) ?? entries[0];
    trial.check(entry, "state", () => `the delete of ${address} has no durable intent`);
    trial.check(
      ["up", "destroy"].includes(trial.step.command),
      "read-only",
      () => `${trial.step.command} deleted ${address}`,
    );
    trial.check(!POLICIES[trial.step.policy]?.forbidsDeletes, "policy", () => `deleted ${address}`);
    if (!entry) return undefined;
    const again = trial.deleteOf(entry);
    if (again) return Object.assign(again, { retried: true });
    const owners = trial.claimantsOf(entry);
    const sent = {
      entry,
      object: trial.objectOf(entry),
      beforeSuccessor: !entry.record.deposed && !world.records.get(entry.uid).deposed,
      beforeScope: owners.some((node) => trial.isClosed(node)),
      sentAt: trial.events.length,
      blockers: [],
      refusedAt: [],
    };
    trial.deletes.push(sent);
    return sent;
  }

  /** A delete has arrived. The cloud may yet refuse it, but the engine cannot count on that. */
  deleting(object, sent) {
    if (!sent || sent.judged === object) return;
    const { trial } = this;
    Object.assign(sent, { object, judged: object });
    checkDelete(trial, sent.entry, object);
    checkReplacement(trial, sent.entry, object);
    this.#pending.push(...watchDelete(trial, sent.entry, object));
  }

  refusing(sent, blockers) {
    if (!sent) return;
    sent.blockers = blockers;
    sent.refusedAt.push(this.trial.cloud.clock.now());
  }

  deleted(object, sent) {
    const { trial } = this;
    trial.world.trace?.(`  cloud: ${object.ref} is deleted`);
    if (sent) sent.accepted = true;
    const others = trial.entriesOf(object).filter((entry) => entry !== sent?.entry && trial.isRecorded(entry));
    if (others.length > 0) trial.surprises.set(object, "with another");
  }

  // From the run.

  writing(change, commit) {
    followWrite(this.trial, change, commit);
  }

  heard(event) {
    const { trial } = this;
    trial.events.push(event);
    if (event.type === "plan") Object.assign(trial, { plan: event.steps, openedAtPlan: new Set(trial.opened) });
    if (event.type === "done" && event.operation === "delete" && event.outcome === "ok")
      checkReportedDelete(trial, event.address);
  }

  approved(steps) {
    const { trial } = this;
    trial.approvedAt = trial.events.length;
    trial.agreed.push(...(trial.reviewed?.plan.steps ?? steps));
  }

  approvedLater(steps) {
    this.trial.agreed.push(...steps);
  }

  /** Throws the first violation. `result` is undefined if the run was killed. */
  ended(result, { writes, cutShort }) {
    const { trial } = this;
    const { command } = trial.step;
    const { targets, excludes, adopt } = trial.options;
    const order = this.#pending.length > 0 && new Order(trial);
    for (const verdict of this.#pending) verdict(order);
    trial.check(result !== "stalled", "deadlock", () => "the run never ended");
    trial.check(command !== "preview" || writes === 0, "read-only", () => "a preview wrote state");
    const isSecretInPlay =
      trial.laid.some((node) => node.secret) ||
      (!trial.cloud.hasImportedSecret && trial.old.some(({ record }) => record.object.inputs.password));
    trial.check(!isSecretInPlay || !JSON.stringify(trial.events).includes(CANARY), "secret", () => "an event shows it");
    checkJournal(trial);
    checkDataNamed(trial);
    if (trial.approvedAt !== undefined) checkWarnedInTime(trial);
    if (result?.diagnostics) this.#checkDiagnostics(result.diagnostics);
    if (!cutShort) checkRefusedCreates(trial);

    const whole = result?.ok && !targets && !excludes && !adopt;
    if (whole && command === "up") checkProgramHolds(trial);
    if (whole && command === "up") checkFollowed(trial);
    if (whole && command === "destroy") checkDestroyed(trial);
    if (command === "up" && !adopt && trial.approvedAt !== undefined) rememberGuards(trial, { cutShort, whole });
    if (trial.violations.length > 0) throw new Violation(trial.violations[0]);
  }

  #checkDiagnostics(diagnostics) {
    const { trial } = this;
    const isTroubled = trial.step.faults || trial.step.ending || trial.cloud.live().some((object) => object.stuck);
    for (const { code, address, summary, detail } of diagnostics) {
      const isStuck = code === "timeout" && !isTroubled && trial.refusedAt(address).length === 0;
      trial.check(code !== "dependency-cycle" && !isStuck, "deadlock", () => detail ?? summary);
      trial.check(code !== "still-unknown" && !BUG.test(summary), "engine fault", () => summary);
    }
    checkRefusals(trial, diagnostics);
  }
}
