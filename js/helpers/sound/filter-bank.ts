// The other side of wasm/helpers/sound.cc.
import { HelperModule } from "../module.js";

/** Set by the bundler, in hexadecimal. */
declare const SOUND_MODULE: string;

interface Exports {
  filter(
    signal: number,
    hop: number,
    weights: number,
    taps: number,
    channels: number,
    channelCount: number,
    outputs: number,
    count: number,
  ): void;
}

/** The module's loop takes this many weights at a time. */
const TAP_STEP = 16;

let module: HelperModule<Exports> | undefined;

export interface FilterShape {
  rows: number;
  taps: number;
  weightOf: (row: number, tap: number) => number;
  /** For each output of a frame: its row, and where in the frame it starts. By default each row, at 0. */
  channels?: [row: number, start: number][];
}

/** FIR filters that are applied to one frame of a signal after another. */
export class FilterBank {
  readonly #taps: number;
  readonly #weights: Float32Array;
  readonly #channels: Int32Array;

  constructor({ rows, taps, weightOf, channels }: FilterShape) {
    const stride = (this.#taps = Math.ceil(taps / TAP_STEP) * TAP_STEP);
    const weights = (this.#weights = new Float32Array(rows * stride));
    for (let row = 0; row < rows; row++) {
      for (let tap = 0; tap < taps; tap++) weights[row * stride + tap] = weightOf(row, tap);
    }
    channels ??= Array.from({ length: rows }, (_, row) => [row, 0]);
    this.#channels = new Int32Array(channels.flat());
  }

  /**
   * The first `count` outputs, frame by frame. Frames are `hop` samples apart, and the first starts
   * `lead` samples before the signal, which has silence on both sides.
   */
  apply(signal: Float32Array, hop: number, count: number, lead = 0): Float32Array<ArrayBuffer> {
    const wasm = (module ??= new HelperModule<Exports>(SOUND_MODULE));
    const channelCount = this.#channels.length / 2;
    // A channel starts within its hop.
    const reach = Math.ceil(count / channelCount) * hop + this.#taps;
    return wasm.run((exports) => {
      const [start, outputs] = [wasm.allocate(4 * reach), wasm.allocate(4 * count)];
      const [weights, channels] = [wasm.put(this.#weights), wasm.put(this.#channels)];
      const padded = new Float32Array(wasm.buffer, start, reach).fill(0);
      padded.set(signal.subarray(0, reach - lead), lead);
      exports.filter(start, hop, weights, this.#taps, channels, channelCount, outputs, count);
      return wasm.floatsAt(outputs, count);
    });
  }
}

/** Remembers the latest bank, since a stream asks for the same one again and again. */
export function latestOf<Key extends number[]>(
  design: (...key: Key) => FilterShape,
): (...key: Key) => FilterBank {
  let latest: [key: string, FilterBank] | undefined;
  return (...key) => {
    if (latest?.[0] !== String(key)) latest = [String(key), new FilterBank(design(...key))];
    return latest[1];
  };
}
