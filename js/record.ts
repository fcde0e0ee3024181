/** With no prototype, a key such as "constructor" is only there if the model has it. */
export function recordOf<T>(entries: Iterable<readonly [string, T]> = []): Record<string, T> {
  return Object.setPrototypeOf(Object.fromEntries(entries), null) as Record<string, T>;
}
