// Operators that apply a formula to each element, and the Maps that the optimiser makes of them.
import type { Elementwise, Expression } from "../descriptions.js";
import type { Lower, Op } from "../graph/op.js";
import { decline, isReal, isScaled, range, reshaped, type Value } from "../graph/value.js";
import { ARGUMENTS, evaluated, type Formula, type Instruction } from "../kernels/expression.js";
import { isPerTensor, UNBOUNDED } from "../wgsl/numbers.js";
import { realsOf } from "./conversions.js";
import { viewOf } from "./views.js";

const growing = (text: string): Formula => ({ real: text, whole: text, grows: true });
const comparison = (text: string): Formula => ({ real: text, whole: text, compares: true });
const ordered = (text: string): Formula => ({
  ...comparison(text),
  real: `${text} && !isNan(x) && !isNan(y)`,
});
const both = (text: string): Formula => ({ real: text, whole: text });

const FORMULAS: Record<Exclude<Elementwise["function"], "other">, Formula> = {
  move: both("x"),
  copy: both("x"),
  abs: growing("abs(x)"),
  negate: growing("-x"),
  square: growing("x * x"),
  sqrt: { real: "root(x)" },
  rsqrt: { real: "1 / root(x)" },
  exp: { real: "exponential(x)" },
  log: { real: "logarithm(x)" },
  sin: { real: "sine(x, 0)" },
  cos: { real: "sine(x, 1)" },
  logistic: { real: "logistic(x)" },
  tanh: { real: "tangent(x)" },
  elu: { real: "select(x, exponential(x) - 1, x < 0)" },
  gelu: { real: "x * normalBelow(x)" },
  leakyRelu: { real: "select(x, x * p, x < 0)" },
  hardSwish: { real: "x * saturate(x / 6 + 0.5)" },
  silu: { real: "x * opaque(logistic(x))" },

  add: growing("x + y"),
  subtract: growing("x - y"),
  multiply: growing("x * y"),
  divide: { real: "divide(x, y)", whole: "x / divisor(x, y)" },
  maximum: { real: "greater(x, y)", whole: "max(x, y)" },
  minimum: { real: "lesser(x, y)", whole: "min(x, y)" },
  squaredDifference: growing("(x - y) * (x - y)"),
  prelu: { real: "select(x, x * y, x < 0)" },
  power: { real: "power(x, y)" },
  equal: ordered("x == y"),
  notEqual: { ...comparison("x != y"), real: "x != y || isNan(x) || isNan(y)" },
  less: ordered("x < y"),
  lessEqual: ordered("x <= y"),
  greater: ordered("x > y"),
  greaterEqual: ordered("x >= y"),
  select: both("select(z, y, x != 0)"),
};

/** 0.5 x (1 + tanh(u)) = x logistic(2 u). */
const APPROXIMATE_GELU: Formula = { real: "x * logistic(1.59576912 * (x + 0.044715 * x * x * x))" };

function formulaOf({ function: name, parameter }: Elementwise): Formula {
  if (name === "other") decline("it has no GPU kernel");
  return name === "gelu" && parameter !== 0 ? APPROXIMATE_GELU : FORMULAS[name];
}

export const instructionsOf = ({ instructions }: Expression): Instruction[] =>
  instructions.map((instruction) => ({ ...instruction, formula: formulaOf(instruction) }));

/** An operand with at most one scale, which a formula can apply. */
export const perTensor = (value: Value): Value =>
  isScaled(value) && !isPerTensor(value) ? realsOf(value) : value;

function apply(op: Op, formula: Formula, { parameter = 0, bounds = UNBOUNDED } = {}): Value {
  const inputs = range(op.inputCount).map((index) => op.input(index));
  const onReals = isReal(inputs[0]);
  if (onReals && !formula.real) decline("a GPU's division is too inexact for it");
  if (!onReals && !formula.whole) decline("it has no kernel for integers");
  const instruction = { formula, parameter, bounds, arguments: inputs.map((_, n) => ~n) };
  return evaluated(op.output, inputs, [instruction], onReals);
}

/** For an operator whose description names its function. */
export const described: Lower = (op) => {
  const elementwise = op.description("elementwise");
  return apply(op, formulaOf(elementwise), elementwise);
};

export const floorDiv: Lower = (op) => apply(op, { whole: "flooredQuotient(x, y)" });
export const floorMod: Lower = (op) => apply(op, { whole: "flooredRemainder(x, y)" });
export const logicalNot: Lower = (op) => apply(op, comparison("x == 0"));
export const floor: Lower = (op) => apply(op, { real: "floor(x)" });
export const ceil: Lower = (op) => apply(op, { real: "ceil(x)" });
export const round: Lower = (op) => apply(op, { real: "round(x)" });
export const sign: Lower = (op) =>
  apply(op, { real: "select(f32(x > 0) - f32(x < 0), 0, isNan(x))", whole: "sign(x)" });

export const addN: Lower = (op) => {
  const terms = ARGUMENTS.slice(0, op.inputCount);
  const inOrder = terms.reduce((sum, term) => `opaque(${sum} + ${term})`);
  return apply(op, { ...growing(terms.join(" + ")), real: inOrder });
};

export const map: Lower = (op) => {
  const expression = op.description("map");
  const { operands, instructions, isInt32 } = expression;
  if (instructions[0].function === "move") return viewOf(op.input(0), operands[0]);
  const values = operands.map((view, n) => {
    const input = perTensor(op.input(n));
    if (input.data.count === 1) return reshaped(input, []);
    return reshaped(viewOf(input, view), op.output.shape);
  });
  return evaluated(op.output, values, instructionsOf(expression), !isInt32);
};
