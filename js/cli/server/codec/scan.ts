// Finds the tensors' data in a request's JSON, in one pass that makes no object for any value.
// JSON.parse would take 100 times the size of a hostile text, and cannot be stopped early.
import { invalidInput, overLimit } from "../../../errors.js";
import { MAX_RANK } from "../../../tensors/dtypes.js";
import { MAX_ENVELOPE_BYTES } from "../../limits.js";

const [SPACE, QUOTE, BACKSLASH, COMMA, COLON, OPEN, CLOSE, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from(' "\\,:[]{}');
const MAX_ENVELOPE_DEPTH = 64;
/** A complex number's two parts are one more level. */
const MAX_DATA_DEPTH = MAX_RANK + 1;
/** That of the keys of an input: in the request, in `inputs`, and in the input. */
const INPUT_DEPTH = 3;
/** "inputs" in quotes, with every letter escaped. */
const MAX_KEY_BYTES = 38;
const SLICE_BYTES = 1 << 16;

/** The `data` of one input. Its brackets in the text are now spaces, which leaves a flat list. */
export interface DataArray {
  /** As it was nested. */
  shape: number[];
  count: number;
  /** Places in the text, with whole values between each and the next. The last is its end. */
  cuts: number[];
  longestString: number;
}

const isSpace = (byte: number): boolean =>
  byte <= SPACE && (byte === SPACE || byte === 0x0a || byte === 0x0d || byte === 0x09);

const notJson = (at: number): Error =>
  invalidInput(`The request is not JSON in UTF-8: it goes wrong at byte ${at}`);

/** The place of the quote that ends the string at `start`. */
function stringEnd(text: Buffer, start: number): number {
  for (let at = start + 1; at < text.length; at++) {
    if (text[at] === QUOTE) return at;
    if (text[at] === BACKSLASH) at++;
  }
  throw notJson(text.length);
}

/** The place of the last of the digits, points and minus signs that follow `start`. */
function digitsEnd(text: Buffer, start: number): number {
  let at = start + 1;
  for (const { length } = text; at < length; at++) {
    const byte = text[at];
    if (byte < 0x2d || byte > 0x39) break;
  }
  return at - 1;
}

/** Checks the brackets and the commas. The values are checked when they are parsed. */
function scanData(text: Buffer, start: number): DataArray {
  const shape: number[] = [];
  /** For each array that is open, its items so far. */
  const items = new Int32Array(MAX_DATA_DEPTH + 1);
  const cuts = [start];
  let [depth, rank, count, longestString, nextCut] = [0, 0, 0, 0, start + SLICE_BYTES];
  // The last bracket or comma, or QUOTE for any part of a value.
  let last = COMMA;
  const refuse = (problem: string): Error => invalidInput(`The data at byte ${start} ${problem}`);
  const ragged = (seen: number): Error =>
    refuse(`has rows of different lengths, after ${seen} values`);

  for (let at = start; at < text.length; at++) {
    const byte = text[at];
    if (byte === COMMA) {
      if (last === COMMA || last === OPEN) throw notJson(at);
      last = COMMA;
      if (at >= nextCut) nextCut = cuts[cuts.push(at) - 1] + SLICE_BYTES;
    } else if (byte === OPEN) {
      if (last === QUOTE || last === CLOSE) throw notJson(at);
      if (depth === MAX_DATA_DEPTH) throw refuse("is nested too deeply");
      if (rank > 0 && depth === rank) throw ragged(count);
      items[depth]++;
      items[++depth] = 0;
      text[at] = SPACE;
      last = OPEN;
    } else if (byte === CLOSE) {
      if (last === COMMA) throw notJson(at);
      rank ||= depth;
      if ((shape[depth - 1] ??= items[depth]) !== items[depth]) throw ragged(count);
      text[at] = SPACE;
      last = CLOSE;
      if (--depth === 0) return { shape, count, cuts: [...cuts, at], longestString };
    } else if (!isSpace(byte)) {
      if (last !== QUOTE) {
        if (last === CLOSE) throw notJson(at);
        if (depth !== (rank ||= depth)) throw ragged(count);
        items[depth]++;
        count++;
        last = QUOTE;
      }
      if (byte === OPEN_OBJECT) throw refuse(`has an object as element ${count - 1}`);
      const end = byte === QUOTE ? stringEnd(text, at) : digitsEnd(text, at);
      if (byte === QUOTE) longestString = Math.max(longestString, end - at);
      at = end;
    }
  }
  throw notJson(text.length);
}

/** `at` is the place of the colon that follows it. */
function keyOf(quoted: Buffer, at: number): unknown {
  try {
    return quoted.length <= MAX_KEY_BYTES && JSON.parse(quoted.toString());
  } catch {
    throw notJson(at);
  }
}

/** The envelope is the JSON with `[N]` in place of each input's data, where N indexes `arrays`. */
export function scanRequest(text: Buffer): { envelope: Buffer; arrays: DataArray[] } {
  const arrays: DataArray[] = [];
  // `[]` grows by the digits of N, which are fewer than the bytes of its key.
  const envelope = Buffer.allocUnsafe(Math.min(2 * text.length, MAX_ENVELOPE_BYTES));
  let length = 0;
  const checkRoom = (bytes: number): void => {
    if (length + bytes <= envelope.length) return;
    throw overLimit(`The request has over ${MAX_ENVELOPE_BYTES} bytes of JSON besides its data`);
  };
  const keys: unknown[] = [];
  let [depth, stringStart, stringLimit] = [0, 0, 0];

  for (let at = 0; at < text.length; at++) {
    const byte = text[at];
    if (byte === QUOTE) {
      stringStart = at;
      stringLimit = (at = stringEnd(text, at)) + 1;
      checkRoom(stringLimit - stringStart);
      length += text.copy(envelope, length, stringStart, stringLimit);
    } else if (
      byte === OPEN &&
      depth === INPUT_DEPTH &&
      keys[1] === "inputs" &&
      keys[depth] === "data"
    ) {
      const array = scanData(text, at);
      const placeholder = `[${arrays.push(array) - 1}]`;
      checkRoom(placeholder.length);
      length += envelope.write(placeholder, length);
      at = array.cuts.at(-1)!;
    } else if (!isSpace(byte) || !isSpace(envelope[length - 1])) {
      checkRoom(1);
      envelope[length++] = byte;
      if (byte === COLON) {
        keys[depth] = keyOf(text.subarray(stringStart, stringLimit), at);
        stringStart = stringLimit;
      }
      if (byte === OPEN || byte === OPEN_OBJECT) keys[++depth] = undefined;
      if ((byte === CLOSE || byte === CLOSE_OBJECT) && --depth < 0) throw notJson(at);
      if (depth > MAX_ENVELOPE_DEPTH) throw invalidInput("The request is nested too deeply");
    }
  }
  return { envelope: envelope.subarray(0, length), arrays };
}
