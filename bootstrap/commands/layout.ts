// Lays text out for people. Everything passes through `printable` here, so callers may hand in a tenant's text.
import { painter, printable, type Paint, type Style } from './output.js';

export type Cell = string | { readonly text: string; readonly style: Style };

export interface Screen {
  readonly paint: Paint;
  /** Infinity in a pipe, where each row stays on one line. */
  readonly columns: number;
}

/** A last column that would be narrower than this goes under its row instead. */
const NARROWEST_COLUMN = 32;
const GAP = '  ';

export function screenOf(stream: { readonly isTTY?: boolean; readonly columns?: number } = process.stdout): Screen {
  return { paint: painter(stream), columns: (stream.isTTY && stream.columns) || Infinity };
}

export const styled = (style: Style, text: string): Cell => ({ text, style });

const textOf = (cell: Cell): string => printable(typeof cell === 'string' ? cell : cell.text);

function painted({ paint }: Screen, cell: Cell, text = textOf(cell)): string {
  return typeof cell === 'string' || text === '' ? text : paint(cell.style, text);
}

/** Cells side by side, with nothing between them. */
export function line(screen: Screen, ...cells: Cell[]): string {
  return cells.map((cell) => painted(screen, cell)).join('');
}

export function paragraph(screen: Screen, cell: Cell, indent = 2): string[] {
  return wrap(textOf(cell), screen.columns - indent).map((part) => ' '.repeat(indent) + painted(screen, cell, part));
}

/** Aligns all columns but the last, which wraps. A cell that is a list is several cells with nothing between them. */
export function table(screen: Screen, rows: readonly (readonly [...(Cell | Cell[])[], Cell])[], indent = 2): string[] {
  const lengthOf = (cell: Cell | Cell[]): number => [cell].flat().map(textOf).join('').length;
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.slice(0, -1).entries())
      widths[index] = Math.max(widths[index] ?? 0, lengthOf(cell));
  }
  const start = widths.reduce((sum, width) => sum + width + GAP.length, indent);

  return rows.flatMap((row) => {
    const last = row.at(-1) as Cell;
    const lead = row
      .slice(0, -1)
      .map((cell, index) => line(screen, ...[cell].flat()) + ' '.repeat(widths[index]! - lengthOf(cell)) + GAP);
    const head = ' '.repeat(indent) + lead.join('');
    if (lengthOf(last) === 0) return head.trimEnd();
    if (screen.columns - start < Math.min(NARROWEST_COLUMN, lengthOf(last)))
      return [head.trimEnd(), ...paragraph(screen, last, indent + 4)];
    const [first = '', ...rest] = paragraph(screen, last, start);
    return [head + first.slice(start), ...rest];
  });
}

/** Blocks of lines, with an empty line between those that have any. */
export function sections(...blocks: readonly (readonly string[])[]): string[] {
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index > 0 ? ['', ...block] : block));
}

function wrap(text: string, columns: number): string[] {
  const width = Math.max(columns, 10);
  const lines: string[] = [];
  let rest = text;
  while (rest.length > width) {
    const space = rest.lastIndexOf(' ', width);
    lines.push(rest.slice(0, space > 0 ? space : width));
    rest = rest.slice(space > 0 ? space + 1 : width);
  }
  return [...lines, rest];
}

/** In at most two units, such as `7h59m`. */
export function span(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const parts = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ] as const;
  const first = parts.findIndex(([amount]) => amount > 0);
  if (first < 0) return '0s';
  return parts
    .slice(first, first + 2)
    .map(([amount, unit]) => (amount > 0 ? `${amount}${unit}` : ''))
    .join('');
}
