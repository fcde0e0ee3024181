// What each kernel's Prepare has worked out about its node, and the optimiser's internal operators.
// wasm/gpu_operation.cc writes them, and the C++ structs say what each field means.
import type { Reply } from "../runtime/reply.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Window } from "./kernels/window.js";
import type { Activation, Bounds } from "./wgsl/numbers.js";
import type { View } from "./graph/value.js";

/** `Function` of core/optimize/descriptions.h, in its order. */
// prettier-ignore
const FUNCTIONS = [
  "other", "move", "copy", "abs", "negate", "square", "sqrt", "rsqrt", "exp", "log", "sin", "cos",
  "logistic", "tanh", "elu", "gelu", "leakyRelu", "hardSwish", "silu",
  "add", "subtract", "multiply", "divide", "maximum", "minimum", "squaredDifference", "prelu",
  "power", "equal", "notEqual", "less", "lessEqual", "greater", "greaterEqual", "select",
] as const;

export interface Elementwise {
  function: (typeof FUNCTIONS)[number];
  parameter: number;
  bounds: Bounds;
}

export interface Expression {
  isInt32: boolean;
  operands: View[];
  /** An argument is the index of an earlier instruction, or ~n for operand n. */
  instructions: (Elementwise & { arguments: number[] })[];
}

/** The next numbers, under these names. */
function fields<Name extends string>(reply: Reply, ...names: Name[]): Record<Name, number> {
  return Object.fromEntries(names.map((name) => [name, reply.real()])) as Record<Name, number>;
}

const ints = (reply: Reply): number[] => [...reply.array(Int32Array)];
const bounds = (reply: Reply): Bounds => [reply.real(), reply.real()];

const activation = (reply: Reply): Activation => ({
  isClamp: reply.real() === 0,
  bounds: bounds(reply),
});

const windows = (reply: Reply): Window[] =>
  reply.list(() => fields(reply, "input", "output", "taps", "stride", "dilation", "before"));

const view = (reply: Reply): View => ({
  start: reply.real(),
  axes: reply.list(() => fields(reply, "extent", "stride")),
});

const elementwise = (reply: Reply): Elementwise => ({
  function: FUNCTIONS[reply.real()],
  parameter: reply.real(),
  bounds: bounds(reply),
});

const padding = (reply: Reply): Record<"before" | "after", number[]> => ({
  before: ints(reply),
  after: ints(reply),
});

const map = (reply: Reply): Expression => ({
  isInt32: reply.real() !== 0,
  operands: reply.list(() => view(reply)),
  instructions: reply.list(() => ({
    ...elementwise(reply),
    arguments: [...reply.array(Int8Array)],
  })),
});

const READERS = {
  none: () => undefined,
  rowUpdate: () => undefined,
  elementwise,
  view,
  padding,
  activation,
  map,
  convolution: (reply) => ({
    windows: windows(reply),
    bounds: activation(reply).bounds,
    ...fields(reply, "groups", "input", "filter", "bias", "unitAxis"),
    /** The rows and the columns that a PAD, which the optimiser took out, put before the input. */
    padding: [reply.real(), reply.real()],
  }),
  matMul: (reply) => fields(reply, "leftIsTransposed", "rightIsTransposed"),
  pool: (reply) => ({ windows: windows(reply), bounds: activation(reply).bounds }),
  /** For rows and for columns, a function from an output's index to its place in the input. */
  resize: (reply, { exports }) =>
    [reply.size(), reply.size()].map(
      (axis) => (index: number, blends: boolean) =>
        exports.gpu_resize_source(axis, Number(blends), index),
    ),
  reduction: (reply) => fields(reply, "axes"),
  softmax: (reply) => fields(reply, "beta"),
  alongAxis: (reply) => fields(reply, "axis", "outer"),
  gather: (reply) => fields(reply, "rows", "rowsPerBatch", "picks", "extent"),
  mirroring: (reply) => ({ ...padding(reply), skipped: reply.real() }),
  spaceBlocks: (reply) => ({ ...padding(reply), block: ints(reply) }),
  norm: (reply) => fields(reply, "rows", "width", "subtractsMean", "epsilon", "scale"),
  attention: (reply) => ({
    ...fields(reply, "heads", "queries", "keys", "depth", "valueDepth", "beta"),
    query: view(reply),
    key: view(reply),
    value: view(reply),
    output: view(reply),
    scores: map(reply),
  }),
} satisfies Record<string, (reply: Reply, runtime: Runtime) => unknown>;

export type Kind = keyof typeof READERS;
export type Description<K extends Kind> = ReturnType<(typeof READERS)[K]>;

export interface Described {
  kind: Kind;
  /** It throws if the description is of another kind. */
  description<K extends Kind>(this: void, kind: K): Description<K>;
}

export function readDescription(reply: Reply, runtime: Runtime): Described {
  const kind = reply.text() as Kind;
  const description = READERS[kind](reply, runtime);
  return {
    kind,
    description<K extends Kind>(wanted: K) {
      if (wanted !== kind) throw new Error(`A node is described as ${kind}, not as ${wanted}`);
      return description as Description<K>;
    },
  };
}
