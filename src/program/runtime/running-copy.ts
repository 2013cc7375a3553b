/** On `process`, which is all that two copies of this package share. */
const RUNNING = Symbol.for("settle-iac.running-copy");

export function markThisCopyRunning(): void {
  Reflect.set(process, RUNNING, import.meta.url);
}

export function isAnotherCopyRunning(): boolean {
  return (Reflect.get(process, RUNNING) ?? import.meta.url) !== import.meta.url;
}
