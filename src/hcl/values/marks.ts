/** Terraform's rules apply: it is refused as a `for_each` key and in an unmarked root output. */
export const SENSITIVE = 1;
/** Settle masks and encrypts it. This is wider than `SENSITIVE`, and so never causes a refusal. */
export const SECRET = 2;
/** It lasts for one pass, and is never stored. */
export const EPHEMERAL = 4;
/** A value with any of these marks stays out of messages, logs and plans. */
export const NEVER_SHOWN: number = SENSITIVE | SECRET | EPHEMERAL;

/** What travels with a value. Origins form a tree that is flattened only when asked, so a union costs nothing. */
export interface Marks {
  readonly flags: number;
  readonly origin: unknown;
  readonly parts: readonly Marks[] | undefined;
}

export type MaybeMarks = Marks | undefined;

const FLAGS_ALONE: readonly Marks[] = Array.from({ length: 8 }, (_, flags) => ({
  flags,
  origin: undefined,
  parts: undefined,
}));

export function flagged(flags: number): MaybeMarks {
  return flags === 0 ? undefined : FLAGS_ALONE[flags];
}

/** `origin` says where a value came from. The language only carries it. */
export function fromOrigin(origin: unknown, flags = 0): Marks {
  return { flags, origin, parts: undefined };
}

export function union(a: MaybeMarks, b: MaybeMarks): MaybeMarks {
  if (!a || a === b) return b;
  if (!b) return a;
  const flags = a.flags | b.flags;
  if (b === FLAGS_ALONE[b.flags] && flags === a.flags) return a;
  if (a === FLAGS_ALONE[a.flags] && flags === b.flags) return b;
  return { flags, origin: undefined, parts: [a, b] };
}

export function has(marks: MaybeMarks, flags: number): boolean {
  return marks !== undefined && (marks.flags & flags) !== 0;
}

export function without(marks: MaybeMarks, flags: number): MaybeMarks {
  return marks && has(marks, flags) ? { ...marks, flags: marks.flags & ~flags } : marks;
}

/** Only the marks that Terraform has too: sensitive and ephemeral. */
export function visible(marks: MaybeMarks): MaybeMarks {
  return flagged((marks?.flags ?? 0) & (SENSITIVE | EPHEMERAL));
}

/** For where Terraform drops its marks. They become `SECRET`, so that Settle still masks the value. Origins stay. */
export function hidden(marks: MaybeMarks): MaybeMarks {
  return marks && has(marks, SENSITIVE | EPHEMERAL) ? { ...marks, flags: SECRET } : marks;
}

export function originsOf(marks: MaybeMarks): unknown[] {
  if (!marks) return [];
  const all = new Set([marks]);
  for (const { parts } of all) for (const part of parts ?? []) all.add(part);
  return [...all].flatMap(({ origin }) => (origin === undefined ? [] : [origin]));
}
