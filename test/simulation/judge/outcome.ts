// What a run said, against what is so: `deleted`, `known at plan`, `data`, `refused create`, `vanished` and `exit 0`.
import { outputsOf, ROOT } from "../cloud.ts";
import { isDocument, isUpsert, unspell } from "../kinds.ts";
import { conditionHolds } from "../layout.ts";
import { mayBeUnmanaged } from "./journal.ts";
import { gone, Order, open, ready } from "./order.ts";

const ORDER_WARNINGS = ["deleted-before-user", "deleted-before-successor"];

/** Called as the run reports a delete as done. */
export function checkReportedDelete(trial, address) {
  const entries = trial.entriesAt(address);
  const sent = trial.deletes.filter((each) => entries.includes(each.entry) && !each.reported);
  // The address may also claim another's record, whose delete is reported apart.
  const ended = sent.filter(({ object }) => !trial.cloud.exists(object?.ref));
  const done = ended.find(({ entry }) => entry.record.address === address) ?? ended[0];
  if (done) done.reported = true;
  trial.check(
    done,
    "deleted",
    () => `${address} was reported deleted, but ${sent.length > 0 ? "it exists" : "no delete was sent"}`,
  );
}

/** An order that cannot work is known at plan, unless it hangs on a deferred scope or a name that comes late. */
export function checkWarnedInTime(trial) {
  const { events, approvedAt, laid } = trial;
  for (const [index, { code, address }] of events.entries()) {
    if (index < approvedAt || !ORDER_WARNINGS.includes(code)) continue;
    if (events.slice(0, approvedAt).some((event) => event.code === code && event.address === address)) continue;
    const entries = trial.entriesAt(address).length > 0 ? trial.entriesAt(address) : trial.old;
    const order = new Order(trial, { claims: true });
    const involved = order.reach([
      ...entries.map(gone),
      ...entries.flatMap((entry) => trial.claimantsOf(entry)).map(ready),
    ]);
    const isCycle = entries.some((entry) => order.isCycle(entry, order.waitsOf(gone(entry))));
    const invariant = code === "deleted-before-user" ? "in use" : "create first";
    const isLate = (node) =>
      (trial.isDeferred(node) && involved.has(open(node.scope))) ||
      ((trial.isNamedLate(node) || trial.isAffected(node)) && involved.has(ready(node)));
    trial.check(isCycle || laid.some(isLate), invariant, () => `${code} of ${address}, although it could have waited`);
    // Only the cloud's refusal of a delete makes a replacement create first after all.
    const isReordered = trial.deletes.some((sent) => sent.refusedAt.length > 0 && involved.has(gone(sent.entry)));
    trial.check(
      laid.some(isLate) || isReordered,
      "known at plan",
      () => `${code} of ${address} came only during the run`,
    );
  }
}

/** A step says that data will go exactly if it deletes or replaces a `Vault` that is not retained. */
export function checkDataNamed(trial) {
  for (const step of trial.plan) {
    const goes = step.action === "delete" || step.action === "replace";
    const holds = goes && /sim\.Vault:[^/]*$/.test(step.address);
    const mayBeKept =
      trial.entriesAt(step.address).some((entry) => entry.past.retainOnDelete) ||
      trial.nodeAt(step.address)?.retainOnDelete;
    const isRight = Boolean(step.destroysData) === holds || (holds && mayBeKept);
    trial.check(
      isRight,
      "data",
      () => `the ${step.action} of ${step.address} says ${step.destroysData ? "that" : "not that"} data goes`,
    );
  }
}

export function checkRefusedCreates(trial) {
  for (const { token, address } of trial.creates) {
    const isRefused = trial.cloud.forbidden.has(token) && !trial.cloud.madeUnder(token);
    const wasTold = trial.events.some((event) => event.code === "forbidden" && event.address === address);
    trial.check(
      !(isRefused && wasTold && trial.world.records.has(token)),
      "refused create",
      () => `${address} has a record`,
    );
  }
}

export function checkDestroyed(trial) {
  const left = trial.cloud.live().find((object) => !mayBeUnmanaged(object));
  const records = [...trial.world.records.values()];
  trial.check(!left, "exit 0", () => `after destroy, ${left.ref} exists`);
  trial.check(
    records.length === 0,
    "exit 0",
    () => `after destroy, state has ${records.map((record) => record.address)}`,
  );
}

/** Every declared resource has one ready object that says what the program says, and there is nothing else. */
export function checkProgramHolds(trial) {
  const { world, cloud } = trial;
  // Everything is observed again after the last delete. Otherwise the engine need not notice what it does not touch.
  const isRechecked = !trial.step.noRefresh && trial.deletes.some((sent) => sent.accepted);
  const isUnseen = (how) => how === "unobserved" || (how === "after the plan" && !isRechecked);
  const objects = new Map();
  const excused = new Set();
  const refOf = (node) => (node ? objects.get(node).ref : null);
  for (const node of trial.laid) {
    if (trial.isAffected(node, isUnseen)) {
      excused.add(node.address);
      continue;
    }
    if (node.scope?.conditional && !conditionHolds(outputsOf(objects.get(node.scope.on)).revision)) continue;
    const object = world.objectOf(world.recordAt(node.address));
    if (!object || !(cloud.isReady(object.ref) || object.cleared)) {
      const invariant = node.protect && trial.isAffected(node) ? "vanished" : "exit 0";
      return trial.check(false, invariant, () => `${node.address} is not there and ready`);
    }
    objects.set(node, object);
    const actual = { ...object.inputs, realm: object.realm };
    const wanted = {
      who: isUpsert(node.kind) ? null : node.who,
      size: node.ignoreSize || object.cleared ? actual.size : node.size,
      zone: node.zone,
      name: isDocument(node.kind) && unspell(node.name) === object.slot ? actual.name : (node.name ?? null),
      uses: refOf(node.uses),
      pins: refOf(node.pins),
      parent: refOf(node.parent),
      host: refOf(node.host),
      fixed: refOf(node.readsFixed),
      note: node.reads ? `saw ${outputsOf(objects.get(node.reads)).revision}` : null,
      realm: refOf(node.realm) ?? ROOT,
    };
    for (const [name, value] of Object.entries(wanted)) {
      trial.check(
        actual[name] === value,
        "exit 0",
        () => `${name} of ${node.address} is ${actual[name]}, not ${value}`,
      );
    }
  }
  const isWanted = ({ address, deposed }) => !deposed && (excused.has(address) || objects.has(trial.nodeAt(address)));
  const extra = world.resources().find((record) => !isWanted(record));
  trial.check(!extra, "exit 0", () => `state still has ${extra.address}`);
}
