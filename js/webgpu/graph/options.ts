// The tables of schema/options.fbs that the GPU's operators read.

type Field = readonly [read: "getInt8" | "getInt32" | "getFloat32", fallback: number];

const byte: Field = ["getInt8", 0];
const int: Field = ["getInt32", 0];
const float: Field = ["getFloat32", 0];
const factor: Field = ["getInt32", 1];

export interface Table<Name extends string> {
  /** Its place in the union BuiltinOptions. */
  tag: number;
  /** In the order of their slots. */
  fields: Record<Name, Field>;
}

const table = <Name extends string>(tag: number, fields: Record<Name, Field>): Table<Name> => ({
  tag,
  fields,
});

const sliding = { padding: byte, strideW: int, strideH: int };
const dilated = { activation: byte, dilationW: factor, dilationH: factor };
const grid = { alignCorners: byte, halfPixelCenters: byte };
const masks = { begin: int, end: int, ellipsis: int, newAxis: int, shrink: int };

export const OPTIONS = {
  conv2d: table(1, { ...sliding, ...dilated }),
  depthwise: table(2, { ...sliding, multiplier: int, ...dilated }),
  pool: table(5, { ...sliding, width: int, height: int, activation: byte }),
  fullyConnected: table(8, { activation: byte, weightsFormat: byte }),
  softmax: table(9, { beta: float }),
  concatenation: table(10, { axis: int }),
  add: table(11, { activation: byte }),
  l2Norm: table(12, { activation: byte }),
  bilinear: table(15, { height: int, width: int, ...grid }),
  spaceToDepth: table(19, { block: int }),
  mul: table(21, { activation: byte }),
  gather: table(23, { axis: int, batchDims: int }),
  sub: table(28, { activation: byte }),
  div: table(29, { activation: byte }),
  stridedSlice: table(32, { ...masks, endIsOffset: byte }),
  transposeConv: table(49, { ...sliding, activation: byte }),
  pack: table(59, { count: int, axis: int }),
  oneHot: table(61, { axis: int }),
  unpack: table(64, { count: int, axis: int }),
  nearest: table(74, grid),
  leakyRelu: table(75, { alpha: float }),
  mirrorPad: table(77, { isSymmetric: byte }),
  depthToSpace: table(94, { block: int }),
  batchMatMul: table(101, { adjX: byte, adjY: byte }),
  conv3d: table(106, {
    padding: byte,
    strideD: int,
    strideW: int,
    strideH: int,
    activation: byte,
    dilationD: factor,
    dilationW: factor,
    dilationH: factor,
  }),
  gelu: table(116, { approximate: byte }),
};

/** Reads a FlatBuffers table that the model's reader has verified. At address 0, all are defaults. */
export function readTable<Name extends string>(
  heap: DataView,
  address: number,
  { fields }: Table<Name>,
): Record<Name, number> {
  const slots = address && address - heap.getInt32(address, true);
  const entries = Object.entries<Field>(fields).map(([name, [read, fallback]], slot) => {
    const isListed = address !== 0 && 4 + 2 * slot < heap.getUint16(slots, true);
    const offset = isListed ? heap.getUint16(slots + 4 + 2 * slot, true) : 0;
    return [name, offset === 0 ? fallback : heap[read](address + offset, true)];
  });
  return Object.fromEntries(entries) as Record<Name, number>;
}
