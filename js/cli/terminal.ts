// All that the commands print goes through here, so that a model's text cannot drive the terminal.
import { SingleBar } from "cli-progress";
import { toJson } from "./json.js";

/** Control characters, line separators, and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const PROGRESS_AFTER_MS = 500;

/** The escapes are JSON's, so a JSON text stays one. */
const printable = (text: string): string =>
  text.replace(
    UNSAFE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export function printLines(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${printable(line).trimEnd()}\n`).join(""));
}

/** Prints part of a longer text, with its line ends and tabs. */
export function printText(text: string): void {
  process.stdout.write(text.replace(/[^\n\t]+/g, printable));
}

export const printJson = (value: unknown): void => printLines([toJson(value)]);

/** Prints a command's result, for a program or for a person. */
export function report<T>(
  result: T,
  flags: { json?: boolean },
  toLines: (result: T) => string[],
): void {
  if (flags.json) printJson(result);
  else printLines(toLines(result));
}

/** Goes to standard error, which leaves standard output to results. */
export function note(message: string): void {
  process.stderr.write(`flatrun: ${printable(message)}\n`);
}

/** Indented rows with their columns aligned, under a title. With no rows there is no title. */
export function section(title: string, rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  }
  const lines = cells.map((row) => row.map((cell, column) => cell.padEnd(widths[column])));
  return rows.length === 0 ? [] : [title, ...lines.map((row) => `  ${row.join("  ")}`)];
}

export const rounded = (value: number, digits = 4): string =>
  String(Number(value.toPrecision(digits)));

export const typeOf = ({ dtype, shape }: { dtype: string; shape: readonly number[] }): string =>
  `${dtype}[${String(shape)}]`;

/** Shows a bar on a terminal, once the work has turned out to be long. */
export async function withProgress<T>(
  title: string,
  work: (advance: (done: number, total: number | undefined) => void) => Promise<T>,
): Promise<T> {
  const bar = new SingleBar({
    format: `${title} [{bar}] {percentage}%`,
    clearOnComplete: true,
    linewrap: true,
  });
  const showAt = performance.now() + PROGRESS_AFTER_MS;
  try {
    return await work((done, total) => {
      if (!total || performance.now() < showAt) return;
      if (bar.isActive) bar.update(done / total);
      else bar.start(1, done / total);
    });
  } finally {
    bar.stop();
  }
}
