import { existsSync, readFileSync, writeFileSync } from "node:fs";

export const step = process.argv[2];
export const readJob = <Job>(): Job => JSON.parse(readFileSync("job.json", "utf8"));
export const readMade = <T>(): T[] => (existsSync("made.json") ? JSON.parse(readFileSync("made.json", "utf8")) : []);
export const writeMade = (made: unknown[]): void => writeFileSync("made.json", JSON.stringify(made));

/** Maps with at most `width` calls in flight. */
export async function pooled<T, R>(items: readonly T[], width: number, work: (item: T, index: number) => Promise<R>) {
  const results: R[] = [];
  let next = 0;
  const worker = async () => {
    for (let index = next++; index < items.length; index = next++) results[index] = await work(items[index]!, index);
  };
  await Promise.all(Array.from({ length: width }, worker));
  return results;
}
