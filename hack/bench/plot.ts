export interface Panel {
  readonly title: string;
  /** The value of a full bar. */
  readonly max: number;
  /** For each row, one value for each series. */
  readonly values: readonly (readonly number[])[];
  readonly digits: number;
}

const COLOURS = ['#1f6feb', '#9aa4af'];
const [LABELS, PANEL, BAR, ROW, TOP] = [210, 220, 160, 34, 56];

function text(x: number, y: number, content: string, style = ''): string {
  return `<text x="${x}" y="${y}" ${style}>${content}</text>`;
}

function bars({ title, max, values, digits }: Panel, column: number): string[] {
  const x = LABELS + column * PANEL;
  const marks = values.flatMap((row, rowIndex) =>
    row.flatMap((value, series) => {
      const [y, width] = [TOP + rowIndex * ROW + series * 13, Math.max(1, Math.round((BAR * value) / max))];
      const bar = `<rect x="${x}" y="${y}" width="${width}" height="11" fill="${COLOURS[series]}"/>`;
      return [bar, text(x + width + 5, y + 10, value.toFixed(digits), 'font-size="11"')];
    }),
  );
  return [text(x, TOP - 12, title, 'font-weight="bold"'), ...marks];
}

/** Bars side by side, as SVG. */
export function plot(rows: readonly string[], series: readonly string[], panels: readonly Panel[]): string {
  const [width, height] = [LABELS + panels.length * PANEL, TOP + rows.length * ROW];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="13">`,
    `<rect width="${width}" height="${height}" fill="white"/>`,
    ...series.flatMap((name, index) => [
      `<rect x="${10 + index * 90}" y="12" width="11" height="11" fill="${COLOURS[index]}"/>`,
      text(26 + index * 90, 22, name),
    ]),
    ...rows.map((name, index) => text(10, TOP + index * ROW + 16, name)),
    ...panels.flatMap(bars),
    '</svg>\n',
  ].join('\n');
}
