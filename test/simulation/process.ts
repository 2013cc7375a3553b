// The clock, store and signal of one run. When it is killed, none of them answers again.
import { sleepOn } from "../../src/model/clock.ts";
import { SettleError } from "../../src/model/diagnostic.ts";

/** `commit` is called with each write that becomes durable. */
export function startProcess({ clock, records, ending, commit }) {
  const interrupt = new AbortController();
  const process: any = { dead: false, cutShort: false, writes: 0, signal: interrupt.signal };
  let die;
  process.death = new Promise((resolve) => {
    die = () => {
      process.dead = true;
      resolve(undefined);
    };
  });
  const never = new Promise(() => {});
  process.clock = {
    now: () => clock.now(),
    random: () => clock.random(),
    uniqueId: () => clock.uniqueId(),
    after: (ms, action) => clock.after(ms, () => process.dead || action()),
    sleep: (ms, signal) => sleepOn(process.clock, ms, signal),
  };
  const write = async (change) => {
    await process.clock.sleep(clock.random() * 8);
    const how = process.writes++ === ending?.at ? ending.how : undefined;
    if (how) process.cutShort = true;
    if (how === "lose store") throw new SettleError({ code: "lock-lost", summary: "The lock was lost" });
    if (how === "interrupt") interrupt.abort();
    if (how !== "crash") commit(change);
    if (!how?.startsWith("crash")) return;
    die();
    await never;
  };
  let queue: Promise<unknown> = Promise.resolve();
  process.store = {
    records,
    serial: records.length,
    close: async () => {},
    write: (change) => (queue = queue.then(() => write(change))),
  };
  return process;
}
