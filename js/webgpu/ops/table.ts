// Every operator that the GPU runs. It needs no device and no wasm, so a tool can import it.
import type { Lower } from "../graph/op.js";
import { attention } from "./attention.js";
import * as conversions from "./conversions.js";
import * as formulas from "./formulas.js";
import * as indexing from "./indexing.js";
import * as joins from "./joins.js";
import * as layers from "./layers.js";
import * as padding from "./padding.js";
import * as pools from "./pools.js";
import * as reductions from "./reductions.js";
import * as resizes from "./resizes.js";
import * as rows from "./rows.js";
import * as searches from "./searches.js";
import { updateSlice } from "./update-slice.js";
import * as views from "./views.js";

const each = (names: string, lower: Lower): Record<string, Lower> =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, lower]));

export const BUILTIN_OPS: Readonly<Record<string, Lower>> = {
  CONV_2D: layers.conv2d,
  DEPTHWISE_CONV_2D: layers.depthwiseConv2d,
  TRANSPOSE_CONV: layers.transposeConv,
  CONV_3D: layers.conv3d,
  CONV_3D_TRANSPOSE: layers.transposeConv,
  FULLY_CONNECTED: layers.fullyConnected,
  BATCH_MATMUL: layers.batchMatMul,

  AVERAGE_POOL_2D: pools.averagePool,
  MAX_POOL_2D: pools.maxPool,
  L2_POOL_2D: pools.l2Pool,
  RESIZE_BILINEAR: resizes.resizeBilinear,
  RESIZE_NEAREST_NEIGHBOR: resizes.resizeNearest,

  ...each(
    `ADD SUB MUL DIV MAXIMUM MINIMUM SQUARED_DIFFERENCE POW PRELU
    EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL LOGICAL_AND LOGICAL_OR
    ABS NEG SQUARE SQRT RSQRT EXP LOG SIN COS
    RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 LEAKY_RELU HARD_SWISH ELU GELU LOGISTIC TANH`,
    formulas.described,
  ),
  FLOOR_DIV: formulas.floorDiv,
  FLOOR_MOD: formulas.floorMod,
  LOGICAL_NOT: formulas.logicalNot,
  SIGN: formulas.sign,
  FLOOR: formulas.floor,
  CEIL: formulas.ceil,
  ROUND: formulas.round,
  ADD_N: formulas.addN,
  CAST: conversions.cast,
  QUANTIZE: conversions.requantize,
  DEQUANTIZE: conversions.requantize,
  SELECT: conversions.select,
  SELECT_V2: conversions.selectV2,

  SOFTMAX: rows.softmax,
  LOG_SOFTMAX: rows.logSoftmax,
  L2_NORMALIZATION: rows.l2Normalization,
  SUM: reductions.sum,
  MEAN: reductions.mean,
  REDUCE_PROD: reductions.reduceProduct,
  REDUCE_MAX: reductions.reduceMax,
  REDUCE_MIN: reductions.reduceMin,
  REDUCE_ANY: reductions.reduceMax,
  REDUCE_ALL: reductions.reduceMin,
  ARG_MAX: searches.argMax,
  ARG_MIN: searches.argMin,

  ...each(
    `RESHAPE SQUEEZE EXPAND_DIMS TRANSPOSE SLICE STRIDED_SLICE TILE BROADCAST_TO REVERSE_V2
    SPACE_TO_DEPTH DEPTH_TO_SPACE`,
    views.view,
  ),
  SPLIT: views.cutSecondInput,
  SPLIT_V: views.cutFirstInput,
  UNPACK: views.cutFirstInput,
  PAD: padding.pad,
  PADV2: padding.pad,
  MIRROR_PAD: padding.mirrorPad,
  SPACE_TO_BATCH_ND: padding.spaceToBatch,
  BATCH_TO_SPACE_ND: padding.batchToSpace,
  CONCATENATION: joins.join,
  PACK: joins.join,
  ...each("DYNAMIC_UPDATE_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE", updateSlice),

  GATHER: indexing.gather,
  GATHER_ND: indexing.gatherNd,
  EMBEDDING_LOOKUP: indexing.embeddingLookup,
  ONE_HOT: indexing.oneHot,
};

export const CUSTOM_OPS: Readonly<Record<string, Lower>> = {
  Convolution2DTransposeBias: layers.transposeConv,
};

/** What the optimiser makes of those, by the kind of description. */
export const INTERNAL_OPS: Readonly<Record<string, Lower>> = {
  map: formulas.map,
  norm: rows.norm,
  attention,
};
