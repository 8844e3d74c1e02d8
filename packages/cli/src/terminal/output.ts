import { homedir } from 'node:os';
import { sep } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { breakAtSpaces } from '@opencode-agy/engine/break-at-spaces';

const styles = { bold: [1, 22], dim: [2, 22], red: [31, 39], green: [32, 39], yellow: [33, 39], cyan: [36, 39] };
const { stdout, env } = process;
const hasColour = stdout.isTTY && !env.NO_COLOR && env.TERM !== 'dumb';

export function paint(style: keyof typeof styles, text: string): string {
  const [on, off] = styles[style];
  return hasColour ? `\x1b[${on}m${text}\x1b[${off}m` : text;
}

export const marks = {
  ok: paint('green', '✓'),
  warn: paint('yellow', '!'),
  fail: paint('red', '✗'),
  skip: paint('dim', '-'),
};

export const print = (...lines: string[]): void => console.log(lines.join('\n'));

/** On stderr, so that it never enters what a script reads. */
export const warn = (text: string): void => console.error(`${marks.warn} ${wrap(text, 2)}`);

export const printJson = (value: unknown): void => print(JSON.stringify(value, null, 2));

export const printStep = (mark: keyof typeof marks, text: string): void => print(`${marks[mark]} ${wrap(text, 2)}`);

/** Breaks prose for a terminal. The first line is taken to start at the column `indent`. A pipe gets one line. */
export function wrap(text: string, indent = 0): string {
  if (!stdout.isTTY) return text;
  const width = Math.max(30, Math.min(stdout.columns || 80, 100) - indent);
  return breakAtSpaces(text, width).replaceAll('\n', `\n${' '.repeat(indent)}`);
}

export const withTilde = (path: string): string =>
  path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path;

export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;

/** A table on a terminal. A pipe gets tab-separated rows and no header, for `cut` and `awk`. */
export function printList(header: string[], rows: string[][]): void {
  print(...(stdout.isTTY ? table(header, rows) : rows.map((row) => row.join('\t'))));
}

/** A table whose last columns are left out where the terminal would break its rows. */
export function fittingTable(header: string[], rows: string[][], rightFrom?: number): string[] {
  const lines = table(header, rows, rightFrom);
  const fits = !stdout.columns || lines.every((line) => stripVTControlCharacters(line).length <= stdout.columns);
  if (fits || header.length === 1) return lines;
  return fittingTable(
    header.slice(0, -1),
    rows.map((row) => row.slice(0, -1)),
    rightFrom,
  );
}

/** The columns from `rightFrom` on are aligned to the right. */
function table(header: string[], rows: string[][], rightFrom = header.length): string[] {
  const all = [header.map((title) => paint('dim', title.toUpperCase())), ...rows];
  const size = (cell = ''): number => stripVTControlCharacters(cell).length;
  const widths = header.map((_, column) => Math.max(...all.map((row) => size(row[column]))));
  const pad = (cell: string, column: number): string => {
    const gap = ' '.repeat((widths[column] ?? 0) - size(cell));
    return column >= rightFrom ? gap + cell : cell + gap;
  };
  return all.map((row) => row.map(pad).join('  ').trimEnd());
}
