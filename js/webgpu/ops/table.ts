// Every operator that the GPU runs. It needs no device and no wasm, so a tool can import it.
import type { Lower } from "../graph/op.js";
import * as conversions from "./conversions.js";
import { addN, FORMULA_OPS, gelu } from "./formulas.js";
import * as indexing from "./indexing.js";
import * as joins from "./joins.js";
import * as layers from "./layers.js";
import * as padding from "./padding.js";
import * as pools from "./pools.js";
import * as reductions from "./reductions.js";
import * as resizes from "./resizes.js";
import * as rows from "./rows.js";
import * as searches from "./searches.js";
import * as views from "./views.js";

export const BUILTIN_OPS: Readonly<Record<string, Lower>> = {
  CONV_2D: layers.conv2d,
  DEPTHWISE_CONV_2D: layers.depthwiseConv2d,
  TRANSPOSE_CONV: layers.transposeConv,
  CONV_3D: layers.conv3d,
  CONV_3D_TRANSPOSE: layers.conv3dTranspose,
  FULLY_CONNECTED: layers.fullyConnected,
  BATCH_MATMUL: layers.batchMatMul,

  AVERAGE_POOL_2D: pools.averagePool,
  MAX_POOL_2D: pools.maxPool,
  L2_POOL_2D: pools.l2Pool,
  RESIZE_BILINEAR: resizes.resizeBilinear,
  RESIZE_NEAREST_NEIGHBOR: resizes.resizeNearest,

  ...FORMULA_OPS,
  ADD_N: addN,
  GELU: gelu,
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

  RESHAPE: views.reshape,
  SQUEEZE: views.reshape,
  EXPAND_DIMS: views.reshape,
  TRANSPOSE: views.transpose,
  SLICE: views.slice,
  STRIDED_SLICE: views.stridedSlice,
  SPLIT: views.split,
  SPLIT_V: views.splitV,
  UNPACK: views.unpack,
  TILE: views.tile,
  BROADCAST_TO: views.broadcastTo,
  REVERSE_V2: views.reverse,
  SPACE_TO_DEPTH: views.spaceToDepth,
  DEPTH_TO_SPACE: views.depthToSpace,
  PAD: padding.pad,
  PADV2: padding.pad,
  MIRROR_PAD: padding.mirrorPad,
  SPACE_TO_BATCH_ND: padding.spaceToBatch,
  BATCH_TO_SPACE_ND: padding.batchToSpace,
  CONCATENATION: joins.concatenation,
  PACK: joins.pack,

  GATHER: indexing.gather,
  GATHER_ND: indexing.gatherNd,
  EMBEDDING_LOOKUP: indexing.embeddingLookup,
  ONE_HOT: indexing.oneHot,
};

export const CUSTOM_OPS: Readonly<Record<string, Lower>> = {
  Convolution2DTransposeBias: layers.convolution2dTransposeBias,
};
