// Operators that apply a formula to each element.
import type { Lower, Op } from "../graph/op.js";
import { OPTIONS, type Table } from "../graph/options.js";
import { decline, isReal, range, type Value } from "../graph/value.js";
import { elementwise, OPERANDS } from "../kernels/elementwise.js";
import { boundsOf, clamped, fromReal, limitsOf, toReal, wrapped } from "../wgsl/numbers.js";

/** Expressions of `x`, `y` and `p`. */
interface Formula {
  /** For floats and quantised tensors. */
  real?: string;
  /** For plain integers and bools. */
  whole?: string;
  /** Whether the result may be larger than the operands. */
  grows?: true;
  compares?: true;
  activation?: Table<"activation">;
  parameter?(op: Op): number;
}

/** An int64 is computed in 32 bits. A float estimate says when that may not have been enough. */
const SAFE_IN_32_BITS = 2 ** 30;

const NAMES = ["x", "y", "z", "r", "s", "t"];

function apply(op: Op, formula: Formula): Value {
  const { output } = op;
  const inputs = range(op.inputCount).map((index) => op.input(index));
  const onReals = isReal(inputs[0]);
  const expression =
    (onReals ? formula.real : formula.whole) ??
    decline(onReals ? "a GPU's division is too inexact for it" : "it has no kernel for integers");
  const bounds = boundsOf(formula.activation ? op.options(formula.activation).activation : 0);

  return elementwise(output, inputs, (shader) => {
    const named = (convert: (operand: string, input: Value) => string): string =>
      inputs.map((input, n) => `let ${NAMES[n]} = ${convert(OPERANDS[n], input)};`).join(" ");
    const parameter = formula.parameter ? `let p = ${shader.float(formula.parameter(op))};` : "";
    const head = parameter + named((operand, input) => toReal(shader, operand, input));
    if (formula.compares) return `${head} return i32(${expression});`;
    if (onReals)
      return `${head} return ${fromReal(shader, clamped(shader, expression, bounds), output)};`;

    const estimate = `{ ${named((operand) => `f32(${operand})`)} if (abs(${formula.real}) > ${SAFE_IN_32_BITS}) { fault(); } }`;
    const result = wrapped(expression, output);
    const [low, high] = [bounds[0], Math.min(bounds[1], limitsOf(output)[1])];
    return `${formula.grows && output.dtype === "int64" ? estimate : ""} ${head}
      return ${low === -Infinity ? result : wrapped(`clamp(${result}, ${low}, ${high})`, output)};`;
  });
}

const growing = (text: string, activation?: Formula["activation"]): Formula => ({
  real: text,
  whole: text,
  grows: true,
  activation,
});
const comparison = (text: string): Formula => ({ real: text, whole: text, compares: true });
const ordered = (text: string): Formula => ({
  ...comparison(text),
  real: `${text} && !isNan(x) && !isNan(y)`,
});

const FORMULAS = {
  ADD: growing("x + y", OPTIONS.add),
  SUB: growing("x - y", OPTIONS.sub),
  MUL: growing("x * y", OPTIONS.mul),
  DIV: { real: "divide(x, y)", whole: "x / divisor(x, y)", activation: OPTIONS.div },
  FLOOR_DIV: { whole: "flooredQuotient(x, y)" },
  FLOOR_MOD: { whole: "flooredRemainder(x, y)" },
  MAXIMUM: { real: "greater(x, y)", whole: "max(x, y)" },
  MINIMUM: { real: "lesser(x, y)", whole: "min(x, y)" },
  SQUARED_DIFFERENCE: growing("(x - y) * (x - y)"),
  POW: { real: "power(x, y)" },
  PRELU: { real: "select(x, x * y, x < 0)" },

  EQUAL: ordered("x == y"),
  NOT_EQUAL: { ...comparison("x != y"), real: "x != y || isNan(x) || isNan(y)" },
  LESS: ordered("x < y"),
  LESS_EQUAL: ordered("x <= y"),
  GREATER: ordered("x > y"),
  GREATER_EQUAL: ordered("x >= y"),
  LOGICAL_AND: comparison("x != 0 && y != 0"),
  LOGICAL_OR: comparison("x != 0 || y != 0"),
  LOGICAL_NOT: comparison("x == 0"),

  ABS: growing("abs(x)"),
  NEG: growing("-x"),
  SQUARE: growing("x * x"),
  SIGN: { real: "select(f32(x > 0) - f32(x < 0), 0, isNan(x))", whole: "sign(x)" },
  SQRT: { real: "root(x)" },
  RSQRT: { real: "1 / root(x)" },
  EXP: { real: "exponential(x)" },
  LOG: { real: "logarithm(x)" },
  SIN: { real: "sine(x, 0)" },
  COS: { real: "sine(x, 1)" },
  FLOOR: { real: "floor(x)" },
  CEIL: { real: "ceil(x)" },
  ROUND: { real: "round(x)" },

  RELU: { real: "bound(x, 0, infinity())", whole: "max(x, 0)" },
  RELU6: { real: "bound(x, 0, 6)" },
  RELU_0_TO_1: { real: "bound(x, 0, 1)" },
  RELU_N1_TO_1: { real: "bound(x, -1, 1)" },
  LEAKY_RELU: {
    real: "select(x, x * p, x < 0)",
    parameter: (op) => op.options(OPTIONS.leakyRelu).alpha,
  },
  HARD_SWISH: { real: "x * saturate(x / 6 + 0.5)" },
  ELU: { real: "select(x, exponential(x) - 1, x < 0)" },
  LOGISTIC: { real: "logistic(x)" },
  TANH: { real: "tangent(x)" },
} satisfies Record<string, Formula>;

export const FORMULA_OPS = Object.fromEntries(
  Object.entries<Formula>(FORMULAS).map(([name, formula]): [string, Lower] => [
    name,
    (op) => apply(op, formula),
  ]),
);

export const addN: Lower = (op) => {
  const terms = NAMES.slice(0, op.inputCount);
  const inOrder = terms.reduce((sum, term) => `opaque(${sum} + ${term})`);
  return apply(op, { ...growing(terms.join(" + ")), real: inOrder });
};

// The approximation is 0.5 x (1 + tanh(u)) = x logistic(2 u).
export const gelu: Lower = (op) =>
  apply(op, {
    real: op.options(OPTIONS.gelu).approximate
      ? "x * logistic(1.59576912 * (x + 0.044715 * x * x * x))"
      : "x * normalBelow(x)",
  });
