/** @param {readonly number[]} values */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * Of the values that are there.
 * @param {readonly (number | undefined)[]} values
 */
export function geometricMean(values) {
  const logs = values.flatMap((value) => (value === undefined ? [] : Math.log(value)));
  return logs.length > 0 ? Math.exp(logs.reduce((sum, log) => sum + log) / logs.length) : undefined;
}
