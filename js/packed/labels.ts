/** One label on each line. An empty line keeps its place, unless it ends the file. */
export function parseLabels(text: string): string[] {
  const lines = text.trimEnd();
  // `trim` takes a BOM too.
  return lines ? lines.split(/\r\n?|\n/).map((label) => label.trim()) : [];
}
