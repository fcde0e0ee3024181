import { BufferSet, download } from "./buffers.js";
import { type Command, encodePass, MAX_BATCH_DISPATCHES } from "./commands.js";
import { type Gpu, USAGE } from "./device.js";

function submitApart(
  { device }: Gpu,
  commands: readonly Command[],
  querySet?: GPUQuerySet,
  times?: GPUBuffer,
): void {
  const encoder = device.createCommandEncoder();
  commands.forEach((command, i) => {
    const timestampWrites = querySet && {
      querySet,
      beginningOfPassWriteIndex: 2 * i,
      endOfPassWriteIndex: 2 * i + 1,
    };
    encodePass(encoder, [command], { timestampWrites });
  });
  if (querySet) encoder.resolveQuerySet(querySet, 0, querySet.count, times!, 0);
  device.queue.submit([encoder.finish()]);
}

async function byTimestamps(gpu: Gpu, commands: readonly Command[]): Promise<number[]> {
  const buffers = new BufferSet(gpu.device);
  const querySet = gpu.device.createQuerySet({ type: "timestamp", count: 2 * commands.length });
  const times = buffers.create(8 * querySet.count, USAGE.queryResolve | USAGE.copySource);
  try {
    await gpu.checked(() => submitApart(gpu, commands, querySet, times));
    const nanoseconds = new BigInt64Array(await download(gpu, times, 8 * querySet.count));
    // A GPU's clock may be reset between two readings.
    return commands.map(
      (_, i) => Math.max(Number(nanoseconds[2 * i + 1] - nanoseconds[2 * i]), 0) / 1e6,
    );
  } finally {
    querySet.destroy();
    buffers.destroy();
  }
}

async function byClock(gpu: Gpu, [command]: readonly Command[]): Promise<number[]> {
  const start = performance.now();
  await Promise.all([
    gpu.checked(() => submitApart(gpu, [command])),
    gpu.device.queue.onSubmittedWorkDone(),
  ]);
  return [performance.now() - start];
}

/** Runs the commands in order, and gives the milliseconds of each. */
export async function timeCommands(gpu: Gpu, commands: readonly Command[]): Promise<number[]> {
  const [time, atOnce] = gpu.device.features.has("timestamp-query")
    ? [byTimestamps, MAX_BATCH_DISPATCHES]
    : [byClock, 1];
  const times: number[] = [];
  while (times.length < commands.length) {
    times.push(...(await time(gpu, commands.slice(times.length, times.length + atOnce))));
  }
  return times;
}
