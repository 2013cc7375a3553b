/** Up to three candidates that `text` could be a slip for, the nearest first. */
export function nearest(text: string, candidates: Iterable<string>): string[] {
  const wanted = fold(text);
  const limit = Math.min(4, Math.max(1, Math.round(wanted.length / 3)));
  return [...new Set(candidates)]
    .filter((candidate) => Math.abs(fold(candidate).length - wanted.length) <= limit)
    .map((candidate) => ({ candidate, distance: editDistance(wanted, fold(candidate)) }))
    .filter(({ distance }) => distance <= limit)
    .sort((a, b) => a.distance - b.distance)
    .slice(0, 3)
    .map(({ candidate }) => candidate);
}

/** `Did you mean "x"?`, or undefined when nothing is near. */
export function didYouMean(text: string, candidates: Iterable<string>): string | undefined {
  const [best] = nearest(text, candidates);
  return best === undefined ? undefined : `Did you mean "${best}"?`;
}

// `byteLength` for `byte_length` is the commonest slip of all.
function fold(text: string): string {
  return text.toLowerCase().replace(/[_-]/g, "");
}

/** Insertions, deletions, substitutions and swaps of neighbours. */
function editDistance(a: string, b: string): number {
  let twoAbove: number[] = [];
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  const cell = (row: number[], column: number): number => row[column] ?? Number.POSITIVE_INFINITY;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row[j] = Math.min(
        cell(above, j) + 1,
        cell(row, j - 1) + 1,
        cell(above, j - 1) + Number(a[i - 1] !== b[j - 1]),
        swapped ? cell(twoAbove, j - 2) + 1 : Number.POSITIVE_INFINITY,
      );
    }
    [twoAbove, above] = [above, row];
  }
  return cell(above, b.length);
}
