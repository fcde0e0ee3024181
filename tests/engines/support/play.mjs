// Runs models inside the engine under test. It uses only what every engine has.

/** JSON has no NaN, infinity or -0, so those travel as strings. */
export const toJson = (value) =>
  JSON.stringify(value, (_, it) => {
    if (ArrayBuffer.isView(it)) return Array.from(it, Number);
    if (Object.is(it, -0)) return "-0";
    return typeof it === "number" && !Number.isFinite(it) ? String(it) : it;
  });

/**
 * Runs each job's model `runs` times, or more until `leastMs` have passed. Gives its placement, and
 * its outputs each time that they were different from the run's before.
 */
export async function play(load, jobs, webgpu) {
  const results = [];
  for (const { bytes, feeds, options, runs = 1, leastMs = 0 } of jobs) {
    const model = await load(Uint8Array.from(bytes), { threads: 1, webgpu, ...options });
    const inputs = feeds.map(({ shape, data }) => ({ shape, data: data.map(Number) }));
    const answers = [];
    for (let run = 0, end = Date.now() + leastMs; run < runs || Date.now() < end; run++) {
      const answer = toJson((await model.run(inputs)).map(({ data }) => data));
      if (answer !== answers.at(-1)) answers.push(answer);
    }
    results.push({ placement: model.placement, answers });
    model.dispose();
  }
  return results;
}
