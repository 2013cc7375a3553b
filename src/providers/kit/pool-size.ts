import { SettleError } from "../../model/diagnostic.ts";
import { formatPath, type Path } from "../../model/path.ts";

/** Refuses a pool's least, desired and greatest size unless they rise in that order. Unknown and unset ones pass. */
export function checkSizes(sizes: Record<string, unknown>, names: readonly string[], base: Path = []): void {
  let floor = { size: 0, said: "0" };
  for (const name of names) {
    const size = sizes[name];
    if (typeof size !== "number") continue;
    const path = [...base, name];
    const said = `${formatPath(path)} (${size})`;
    if (size < floor.size) throw new SettleError({ code: "bad-size", summary: `${said} is below ${floor.said}`, path });
    floor = { size, said };
  }
}

export function clamp(size: number, least: number, greatest: number): number {
  return Math.min(Math.max(size, least), greatest);
}

export function nodesReady(ready: number, wanted: number): string {
  return `${ready}/${wanted} nodes ready`;
}

export function remaining(count: number, noun: string): string {
  return count === 1 ? `1 ${noun} remains` : `${count} ${noun}s remain`;
}
