// A chain of formulas, which gives each element of the output from one element of each operand.
import {
  isScaled,
  isUniform,
  scalarOf,
  type Shader,
  type Spec,
  type Value,
} from "../graph/value.js";
import { type Bounds, clamped, fromReal, limitsOf, toReal, wrapped } from "../wgsl/numbers.js";
import { elementwise, MAX_INPUTS, OPERANDS } from "./elementwise.js";

/** Expressions of `x`, `y`, `z` and so on, and of the parameter `p`. */
export interface Formula {
  /** For floats and quantised tensors. */
  real?: string;
  /** For plain integers and bools. */
  whole?: string;
  /** Whether the result may be larger than the operands. */
  grows?: true;
  compares?: true;
}

export interface Instruction {
  formula: Formula;
  parameter: number;
  bounds: Bounds;
  /** Each is the index of an earlier instruction, or ~n for operand n. */
  arguments: readonly number[];
}

export const ARGUMENTS = ["x", "y", "z", "r", "s", "t", "v", "w"];

/** An int64 is computed in 32 bits. A float estimate says when that may not have been enough. */
const SAFE_IN_32_BITS = 2 ** 30;

/** The number that a stored value stands for, as a float. */
export function asReal(shader: Shader, stored: string, spec: Spec): string {
  if (isScaled(spec)) return shader.opaque(toReal(shader, stored, spec), 1);
  return spec.dtype === "bool" ? `f32(${stored} != 0)` : `f32(${stored})`;
}

function wholeCode(shader: Shader, { formula, bounds }: Instruction, output: Spec): string {
  if (formula.compares) return `return i32(${formula.whole});`;
  const result = wrapped(formula.whole!, output);
  if (bounds[0] === -Infinity) return `return ${result};`;
  const [low, high] = [bounds[0], Math.min(bounds[1], limitsOf(output)[1])];
  return `return ${wrapped(`clamp(${result}, ${shader.int(low)}, ${shader.int(high)})`, output)};`;
}

function realCode(shader: Shader, { formula, parameter, bounds }: Instruction): string {
  const head = /\bp\b/.test(formula.real!) ? `let p = ${shader.float(parameter)};` : "";
  return `${head} return ${clamped(shader, `f32(${formula.real})`, bounds)};`;
}

/**
 * Statements that end by declaring `last` as the last instruction's result. They compute in floats,
 * or else in integers that wrap to the type of `wholes`.
 */
export function chainCode(
  shader: Shader,
  instructions: readonly Instruction[],
  operands: readonly string[],
  wholes?: Spec,
): string {
  const type = wholes ? "i32" : "f32";
  const statements = instructions.map((instruction, index) => {
    const { formula, arguments: ids } = instruction;
    const parameters = (scalar: string): string =>
      ids.map((_, n) => `${ARGUMENTS[n]}: ${scalar}`).join(", ");
    const body = wholes ? wholeCode(shader, instruction, wholes) : realCode(shader, instruction);
    const apply = shader.declare("fn", `(${parameters(type)}) -> ${type} { ${body} }`);
    const values = ids.map((id, n) => {
      const value = id < 0 ? `operand${~id}` : `result${id}`;
      // As between fused steps, the compiler must not simplify from one instruction to the next.
      return !wholes && (id >= 0 || ids.indexOf(id) < n) ? shader.opaque(value, 1) : value;
    });
    const call = `let result${index} = ${apply}(${values.join(", ")});`;
    if (!formula.grows || wholes?.dtype !== "int64") return call;
    const estimate = shader.declare(
      "fn",
      `(${parameters("f32")}) { if (abs(${formula.real}) > ${SAFE_IN_32_BITS}) { fault(); } }`,
    );
    return `${estimate}(${values.map((value) => `f32(${value})`).join(", ")}); ${call}`;
  });
  return `
    ${operands.map((operand, n) => `let operand${n} = ${operand};`).join(" ")}
    ${statements.join("\n")}
    let last = ${instructions.length > 0 ? `result${instructions.length - 1}` : "operand0"};`;
}

function chainStep(
  output: Spec,
  operands: readonly Value[],
  instructions: readonly Instruction[],
  onReals: boolean,
): Value {
  const value = elementwise(output, operands, (shader) => {
    if (!onReals) {
      const stored = OPERANDS.slice(0, operands.length);
      return `${chainCode(shader, instructions, stored, output)} return last;`;
    }
    const reals = operands.map((operand, n) => asReal(shader, OPERANDS[n], operand));
    const isTruth = scalarOf(output) === "i32" && !isScaled(output);
    const stored = isScaled(output) ? fromReal(shader, shader.opaque("last", 1), output) : "last";
    return `${chainCode(shader, instructions, reals)} return ${isTruth ? "i32(last != 0)" : stored};`;
  });
  value.data.step!.formulas = instructions.length;
  return value;
}

/** `operands` broadcast to `output`. */
export function evaluated(
  output: Spec,
  operands: readonly Value[],
  instructions: readonly Instruction[],
  onReals: boolean,
): Value {
  if (operands.filter(({ data }) => !isUniform(data)).length <= MAX_INPUTS) {
    return chainStep(output, operands, instructions, onReals);
  }
  // No shader can bind them all, so each instruction is a step, and dispatches take what fits.
  const between: Spec = { dtype: onReals ? "float32" : "int32", shape: output.shape };
  const results: Value[] = [];
  for (const instruction of instructions) {
    const own = instruction.arguments.map((id) => (id < 0 ? operands[~id] : results[id]));
    const alone = { ...instruction, arguments: own.map((_, n) => ~n) };
    results.push(
      chainStep(instruction === instructions.at(-1) ? output : between, own, [alone], onReals),
    );
  }
  return results.at(-1)!;
}
