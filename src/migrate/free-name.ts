/** The first of `stem`, `stem-2`, `stem-3`… that is not taken. */
export function freeName(stem: string, isTaken: (name: string) => boolean, separator = "-"): string {
  let name = stem;
  for (let count = 2; isTaken(name); count++) name = `${stem}${separator}${count}`;
  return name;
}
