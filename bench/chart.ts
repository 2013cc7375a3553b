const COLOURS = ["#0b7a5b", "#c9792b", "#e6bd8f", "#9aa3ad"];
const [WIDTH, LABELS, LONGEST, BAR, GAP, TOP] = [880, 350, 460, 11, 12, 62];

export interface Group {
  title: string;
  seconds: number[];
}

/** Horizontal bars. Each group has its own scale, since their times differ fifty-fold. */
export function chart(series: readonly string[], groups: readonly Group[]): string {
  const pitch = series.length * BAR + GAP;
  const height = TOP + groups.length * pitch;
  const box = (x: number, y: number, width: number, index: number) =>
    `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="${BAR - 1}" fill="${COLOURS[index]}"/>`;
  const text = (x: number, y: number, words: string, style = "") =>
    `<text x="${x.toFixed(1)}" y="${y}"${style && ` ${style}`}>${words}</text>`;

  const legend = series.map((name, index) => {
    const x = LABELS + series.slice(0, index).reduce((sum, before) => sum + 36 + before.length * 6.5, 0);
    return box(x, 35, BAR - 1, index) + text(x + 15, 44, name);
  });
  const bars = groups.flatMap(({ title, seconds }, row) => {
    const top = TOP + row * pitch;
    const label = text(LABELS - 10, top + 26, title.replaceAll("`", ""), 'text-anchor="end"');
    const drawn = seconds.map((value, index) => {
      const [y, width] = [top + index * BAR, (LONGEST * value) / Math.max(...seconds)];
      return box(LABELS, y, width, index) + text(LABELS + width + 5, y + 9, `${value.toFixed(2)} s`, 'font-size="10"');
    });
    return [label, ...drawn];
  });
  const title = "Wall time of whole commands (shorter is better; each group has its own scale)";
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12" fill="#1f2328">`,
    `<title>${title}</title>`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    text(WIDTH / 2, 20, title, 'text-anchor="middle" font-size="14"'),
    ...legend,
    ...bars,
    "</svg>\n",
  ].join("\n");
}
