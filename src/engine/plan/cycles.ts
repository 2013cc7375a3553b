import { MultiMap } from "../runtime/multimap.ts";
import { type Facts, waitsOf } from "./order.ts";
import { idOf, type Job, REASONS, type Wait } from "./waits.ts";

export interface Link {
  readonly from: Job;
  readonly wait: Wait;
}

/** The order as the plan foresees it. */
export interface OrderForecast {
  /** By `idOf` the job that waits. */
  readonly kept: MultiMap<string, Wait>;
  /** The waits that may have to give way, each being the weakest in some cycle. */
  readonly broken: readonly Link[];
}

/** Follows the waits from `roots`, and breaks their cycles as execution will. */
export function forecastOrder(facts: Facts, roots: readonly Job[]): OrderForecast {
  const known = new Set<string>();
  const broken: Link[] = [];
  const pending = [...roots];
  let links: Link[] = [];
  const add = (from: Job, wait: Wait | undefined): void => {
    if (wait?.circular) giveWay({ from, wait });
    else if (wait) {
      links.push({ from, wait });
      pending.push(wait.on);
      // A "may replace" can turn out either way, and a dependent that is replaced is deleted sooner or later.
      if (wait.on.kind === "decide" || wait.otherwise?.on.kind === "delete") add(from, wait.otherwise);
    }
  };
  const giveWay = (link: Link): void => {
    broken.push(link);
    add(link.from, link.wait.otherwise);
  };

  for (let settled = false; !settled; ) {
    for (let job = pending.pop(); job; job = pending.pop()) {
      if (known.has(idOf(job))) continue;
      known.add(idOf(job));
      for (const stage of waitsOf(facts, job)) for (const wait of stage) add(job, wait);
      if (job.kind === "remove") add(job, { on: { kind: "delete", name: job.name }, reason: "required" });
    }
    const weakest = weakestInCycles(links);
    links = links.filter((link) => !weakest.has(link));
    settled = [...weakest].every(({ wait }) => !wait.otherwise);
    weakest.forEach(giveWay);
  }
  const kept = new MultiMap<string, Wait>();
  for (const { from, wait } of links) kept.add(idOf(from), wait);
  return { kept, broken };
}

/** Takes out the weakest links of every cycle, a strength at a time. It stops early to let a wait's fallback count. */
function weakestInCycles(all: readonly Link[]): Set<Link> {
  const weakest = new Set<Link>();
  for (let links = inCycles(all); links.length > 0; links = inCycles(links.filter((link) => !weakest.has(link)))) {
    const strengthOf = ({ wait }: Link): number => REASONS[wait.reason].strength;
    const least = links.reduce((min, link) => Math.min(min, strengthOf(link)), Number.POSITIVE_INFINITY);
    const level = links.filter((link) => strengthOf(link) === least);
    for (const link of level) weakest.add(link);
    if (level.some(({ wait }) => wait.otherwise)) break;
  }
  return weakest;
}

/** The links whose two ends lie in one strongly connected component, by Kosaraju's algorithm without recursion. */
function inCycles(links: readonly Link[]): Link[] {
  const ends = links.map(({ from, wait }) => [idOf(from), idOf(wait.on)] as const);
  const [forward, backward] = [new MultiMap<string, string>(), new MultiMap<string, string>()];
  for (const [from, to] of ends) {
    forward.add(from, to);
    backward.add(to, from);
  }
  const finished: string[] = [];
  const visited = new Set<string>();
  for (const [root] of ends) {
    const stack = [{ node: root, leaving: false }];
    for (let top = stack.pop(); top; top = stack.pop()) {
      if (top.leaving) finished.push(top.node);
      if (visited.has(top.node)) continue;
      visited.add(top.node);
      stack.push({ node: top.node, leaving: true });
      for (const node of forward.get(top.node)) stack.push({ node, leaving: false });
    }
  }
  const components = new Map<string, string>();
  for (const root of finished.reverse()) {
    const stack = [root];
    for (let node = stack.pop(); node !== undefined; node = stack.pop()) {
      if (components.has(node)) continue;
      components.set(node, root);
      for (const next of backward.get(node)) stack.push(next);
    }
  }
  const together = ends.map(([from, to]) => components.get(from) === components.get(to));
  return links.filter((_, index) => together[index]);
}
