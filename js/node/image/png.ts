// pngjs trusts a header: it inflates without bound, and takes missing rows from unset memory.
import { inflateSync } from "node:zlib";
import { PNG } from "pngjs";
import type { Pixels } from "../../types.js";
import { checkSize } from "./limits.js";

const SIGNATURE_BYTES = 8;
const HEADER_BYTES = 13;
/** By colour type. */
const CHANNELS: Partial<Record<number, number>> = { 0: 1, 2: 3, 3: 1, 4: 2, 6: 4 };

/** Each chunk is its length, its type, its data and a checksum. */
function readChunks(file: Buffer): { header: Buffer; compressed: Buffer; end: number } {
  const headers: Buffer[] = [];
  const parts: Buffer[] = [];
  let end = SIGNATURE_BYTES;
  for (let type = ""; type !== "IEND";) {
    const start = end + 8;
    if (start > file.length) throw new Error("it has no end");
    const data = file.subarray(start, start + file.readUInt32BE(end));
    type = file.toString("latin1", end + 4, start);
    if (type === "IHDR") headers.push(data);
    if (type === "IDAT") parts.push(data);
    end = start + data.length + 4;
  }
  if (headers.length !== 1 || headers[0].length !== HEADER_BYTES) {
    throw new Error("it needs exactly one whole header");
  }
  return { header: headers[0], compressed: Buffer.concat(parts), end };
}

function checkRows(header: Buffer, compressed: Buffer): void {
  const [width, height] = [header.readUInt32BE(0), header.readUInt32BE(4)];
  checkSize({ width, height });
  const [depth, channels] = [header[8], CHANNELS[header[9]]];
  if (!channels || depth > 16) throw new Error("its colour type or depth is not one of PNG's");
  // A row starts with its filter's byte. Interlacing cuts it in up to four, each padded to a byte.
  const least = height * (1 + Math.ceil((width * channels * depth) / 8));
  const most = least + 8 * height;
  try {
    if (inflateSync(compressed, { maxOutputLength: most }).length >= least) return;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_BUFFER_TOO_LARGE") throw error;
  }
  throw new Error(`its data is not that of ${width} x ${height} pixels`);
}

export function decodePng(file: Buffer): Pixels {
  const { header, compressed, end } = readChunks(file);
  checkRows(header, compressed);
  // Phones append their own data to a screenshot.
  return PNG.sync.read(file.subarray(0, end));
}
