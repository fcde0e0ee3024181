/**
 * Runs a second, with `clients` of them under way at once.
 * @param {() => Promise<unknown>} run
 * @param {number} seconds
 */
export async function throughput(run, seconds, clients = 1) {
  const start = performance.now();
  const elapsed = () => (performance.now() - start) / 1000;
  let runs = 0;
  const client = async () => {
    for (; elapsed() < seconds; runs++) await run();
  };
  await Promise.all(Array.from({ length: clients }, client));
  return runs / elapsed();
}
