// Runs one state command, and is killed just before its Nth write to the store. Exits with 0 if it makes fewer.
import { removeKey } from "../../src/stack/project/keys.ts";
import { restoreState } from "../../src/stack/state/history.ts";
import { Bucket } from "../../src/state/s3/bucket.ts";
import { backendAt, targetOf } from "./helpers.ts";

const [place, step, operation, ...operands] = JSON.parse(process.argv[2]!);
let steps = 0;

function countCalls(object, method: string) {
  const original = object[method];
  object[method] = function (...args) {
    if (++steps === step) process.kill(process.pid, "SIGKILL");
    return original.apply(this, args);
  };
}

const backend = Object.getPrototypeOf(await backendAt(place));
const { lock } = backend;
backend.lock = async function (...args) {
  const session = await lock.apply(this, args);
  for (const method of ["commit", "release"]) countCalls(session, method);
  for (const method of ["put", "remove"]) countCalls(session.history, method);
  return session;
};
// On S3, a commit that writes a snapshot has a second step.
countCalls(Bucket.prototype, "delete");

await { removeKey, restoreState }[operation](targetOf(place), ...operands);
