// Finds what a decoder's signatures take, and refuses a graph that is driven in some other way.
import { overLimit, quote, quoteAll } from "../../errors.js";
import type { NamedAxis, OpenInput } from "../../open-axes.js";
import { countOf } from "../../tensors/dtypes.js";
import type { Model, Runner, TensorInfo } from "../../types.js";
import { invalidModel, unsupported } from "../errors.js";
import { type FileSizes, FIRST_CACHE_LENGTH } from "../sizes.js";

const MAX_INPUT_ELEMENTS = 1 << 26;
/** For a graph that was exported with dynamic shapes, and so names no sizes. */
const DYNAMIC = { rows: 128, cacheLength: 1 << 15 };

const MASK_TYPES = ["float32", "float16", "bool"];
const EMBEDDING_TYPES = ["float32", "float16"];

/** Each input's names, and its types. */
const ROLES = {
  tokens: [["tokens", "token_ids"], ["int32"]],
  positions: [["input_pos", "positions"], ["int32"]],
  mask: [["mask", "attn_mask"], MASK_TYPES],
  localMask: [["local_mask"], MASK_TYPES],
  parameters: [["param_tensor"], ["int32"]],
  embeddings: [["embeddings"], EMBEDDING_TYPES],
  layerEmbeddings: [["per_layer_embeddings"], EMBEDDING_TYPES],
};
export type Role = keyof typeof ROLES;

/** The axis of each input that has the rows. */
const ROW_AXES: Partial<Record<Role, number>> = {
  tokens: -1,
  positions: -1,
  mask: -2,
  localMask: -2,
  embeddings: 1,
  layerEmbeddings: 1,
};

/** The rows, and the mask's columns, which the cache follows. */
export const OPEN_AXES = [
  ...Object.entries(ROW_AXES).flatMap(([role, axis]) =>
    ROLES[role as Role][0].map((name): NamedAxis => [name, axis]),
  ),
  ...ROLES.mask[0].map((name): NamedAxis => [name, -1, FIRST_CACHE_LENGTH]),
];

export interface SignatureLayout {
  key: string;
  rows: number;
  hasOpenRows: boolean;
  hasOpenCache: boolean;
  /** At their largest. */
  inputs: Partial<Record<Role, TensorInfo>> & { positions: TensorInfo };
}

/** A sliding window's cache, which holds position p at p mod `length`. */
export interface Ring {
  length: number;
  window: number;
}

export interface Layout extends FileSizes {
  decode: SignatureLayout;
  prefills: SignatureLayout[];
  vocabulary: number;
  ring: Ring | undefined;
  /** Whether it has the state of a convolution or a recurrence, which sums up all tokens so far. */
  isRecurrent: boolean;
}

const show = ({ name, dtype, shape }: TensorInfo): string =>
  `${quote(name)}, ${dtype} [${shape.join(", ")}]`;

function readSignature(key: string, { inputs: infos }: Runner): SignatureLayout {
  const inputs: Partial<SignatureLayout["inputs"]> = {};
  let [hasOpenRows, hasOpenCache] = [true, false];
  for (const { fileShape, ...info } of infos as OpenInput[]) {
    const [role] =
      Object.entries(ROLES).find(
        ([, [names, types]]) => names.includes(info.name) && types.includes(info.dtype),
      ) ?? [];
    if (!role || role in inputs) throw unsupported(`${quote(key)} takes ${show(info)}`);
    const rowAxis = ROW_AXES[role as Role];
    hasOpenRows &&= !rowAxis || info.shape.at(rowAxis) === -1;
    hasOpenCache ||= role === "mask" && info.shape.at(-1) === -1;
    info.shape = (fileShape ?? info.shape).map((dim, axis, { length }) => {
      if (dim >= 0) return dim;
      if (role === "mask" && axis === length - 1) return DYNAMIC.cacheLength;
      return rowAxis === axis || rowAxis === axis - length ? DYNAMIC.rows : dim;
    });
    if (info.unknownRank || info.shape.some((dim) => dim < 1)) {
      throw unsupported(`${quote(key)} takes ${show(info)}, whose size is not known`);
    }
    if (countOf(info.shape) > MAX_INPUT_ELEMENTS) {
      throw overLimit(`${show(info)} has over ${MAX_INPUT_ELEMENTS} elements`);
    }
    inputs[role as Role] = info;
  }
  const { positions, tokens, embeddings } = inputs;
  if (!positions || !(tokens ?? embeddings)) {
    throw unsupported(`${quote(key)} does not take tokens and their positions`);
  }
  const rows = countOf(positions.shape);
  return { key, rows, hasOpenRows, hasOpenCache, inputs: { ...inputs, positions } };
}

/** An older graph has no mask. Its caches are [1, S, K, D], unless the values are transposed. */
function cacheLengthOf({ inputs }: SignatureLayout, carried: readonly TensorInfo[]): number {
  if (inputs.mask) return inputs.mask.shape.at(-1)!;
  const [keys, values] = ["k", "v"].map(
    (kind) => carried.find(({ name }) => name === `kv_cache_${kind}_0`)?.shape,
  );
  if (keys?.length !== 4) throw unsupported("neither a mask nor a cache says its context's length");
  return keys[String(keys) === String(values) ? 1 : 2];
}

/** Every input has one row for each position, and as many columns as the cache. */
function checkShapes({ key, rows, inputs }: SignatureLayout, layout: Layout): void {
  const { decode, cacheLength, ring } = layout;
  const widthOf = (role: Role): number => countOf(decode.inputs[role]?.shape ?? [NaN]);
  const counts: Record<Role, number> = {
    tokens: rows,
    positions: rows,
    mask: rows * cacheLength,
    localMask: key === decode.key ? widthOf("localMask") : rows * ((ring?.length ?? NaN) + rows),
    parameters: 7,
    embeddings: rows * widthOf("embeddings"),
    layerEmbeddings: rows * widthOf("layerEmbeddings"),
  };
  for (const [role, info] of Object.entries(inputs)) {
    if (countOf(info.shape) === counts[role as Role]) continue;
    throw invalidModel(`${quote(key)} takes ${show(info)}, which does not fit its other inputs`);
  }
}

export function layoutOf(
  { signatures, carried, backend }: Model,
  window: number | undefined,
): Layout {
  const keys = Object.keys(signatures);
  const logits = signatures.decode?.outputs.find(({ name }) => name === "logits");
  if (logits?.dtype !== "float32" || carried.length === 0) {
    const wanted = 'no "decode" signature with a cache and float32 logits';
    throw unsupported(`it is no language model: it has ${wanted}, but [${quoteAll(keys)}]`);
  }
  const decode = readSignature("decode", signatures.decode);
  const vocabulary = logits.shape.at(-1)!;
  if (decode.rows !== 1 || !(vocabulary > 0) || countOf(logits.shape) !== vocabulary) {
    throw unsupported(`"decode" gives ${show(logits)}, not the scores of one token`);
  }
  const ringLength = decode.inputs.localMask?.shape.at(-1);
  const prefills = keys
    .filter((key) => /^prefill(_\d+)?$/.test(key))
    .map((key) => readSignature(key, signatures[key]))
    // A step that is longer than the ring keeps its last rows there, even if they are padding.
    .filter(({ rows }) => rows <= (ringLength ?? Infinity))
    .sort((a, b) => a.rows - b.rows);
  if (ringLength && !(window! >= 1 && window! <= ringLength)) {
    throw unsupported("it has a ring buffer, but no bundle's metadata gives a window that fits it");
  }
  const layout: Layout = {
    decode,
    prefills,
    prefillRows: prefills.map(({ rows }) => rows),
    cacheLength: cacheLengthOf(decode, carried),
    // A GPU takes longer to prepare for a new number of rows than to compute all that the file has.
    hasOpenRows:
      backend !== "webgpu" && prefills.length > 0 && prefills.every((it) => it.hasOpenRows),
    hasOpenCache: [decode, ...prefills].every((it) => it.hasOpenCache),
    vocabulary,
    ring: ringLength ? { length: ringLength, window: window! } : undefined,
    isRecurrent: !carried.every(({ name }) => /^kv_cache_[kv]_\d+$/.test(name)),
  };
  for (const signature of [decode, ...prefills]) checkShapes(signature, layout);
  return layout;
}
