import { decodeIfText } from "../tensors/packing.js";
import type { Reply } from "./reply.js";

// `OptionValue::Kind` of kernels/ops/common/custom_options.h.
const NUMBER = 2;
const BOOL = 3;
const TEXT = 4;
const BLOB = 5;
const VECTOR = 6;
const MAP = 7;

/** Reads a FlexBuffer that binding/custom_op.cc has checked and laid out as a tree. */
export function readOptions(reply: Reply): unknown {
  switch (reply.int()) {
    case NUMBER:
      return reply.real();
    case BOOL:
      return reply.real() !== 0;
    case TEXT:
      return decodeIfText(reply.array(Uint8Array));
    case BLOB:
      return reply.array(Uint8Array);
    case VECTOR:
      return reply.list(() => readOptions(reply));
    case MAP: {
      const values = reply.list(() => readOptions(reply));
      const keys = readOptions(reply) as string[];
      return Object.fromEntries(values.map((value, i) => [keys[i], value]));
    }
    default:
      return null;
  }
}
