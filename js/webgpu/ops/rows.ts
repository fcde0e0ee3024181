// Operators that rescale each row, along the last axis, by something that the row sums to.
import type { Lower, Op } from "../graph/op.js";
import { computed, type Shader, type Value, widthOf } from "../graph/value.js";
import { PEAK, sumOf } from "../kernels/combiners.js";
import { Team } from "../kernels/team.js";
import { boundsOf, clamped, toReal } from "../wgsl/numbers.js";
import { floatsLike, storedAs } from "./conversions.js";

/** From `x`, the row's element k: statements that total the row, and then each result. */
type RowCode = (shader: Shader, team: Team, x: string) => [totals: string, result: string];

function mapRows(op: Op, code: RowCode): Value {
  const input = op.input(0);
  const length = input.shape.at(-1)!;
  const reals = computed(floatsLike(input), {
    role: "reduction",
    inputs: [input],
    width: 1,
    launch(shader) {
      const team = new Team(shader, input.data.count / length, length, true);
      const [totals, result] = code(
        shader,
        team,
        toReal(shader, shader.read(input, "start + k", 1), input),
      );
      return team.launch(`
        let start = item * ${shader.int(length)};
        ${totals}
        if (!isSpare) { ${team.forEach(`finish(start + k, ${result});`)} }`);
    },
  });
  return storedAs(op.output, reals);
}

function exponentials(op: Op, beta: number, result: (exponent: string) => string): Value {
  return mapRows(op, (shader, team, x) => {
    // The peak is taken from every element, so that no exponent is positive.
    const signed = beta < 0 ? `-${x}` : x;
    const exponent = `opaque(${signed} - peak) * ${shader.float(Math.abs(beta))}`;
    const totals =
      team.reduce("peak", PEAK, signed) +
      team.reduce("total", sumOf("f32"), `exponential(${exponent})`);
    return [totals, result(exponent)];
  });
}

export const softmax: Lower = (op) =>
  exponentials(op, op.description("softmax").beta, (exponent) => `exp(${exponent}) / total`);

export const logSoftmax: Lower = (op) =>
  exponentials(op, 1, (exponent) => `${exponent} - logarithm(total)`);

export const l2Normalization: Lower = (op) => {
  const bounds = boundsOf(op.description("activation"));
  return mapRows(op, (shader, team, x) => {
    // A large row is scaled down, or its squares would overflow.
    const scaled = `opaque(${x} * scale)`;
    return [
      `${team.reduce("peak", PEAK, `abs(${x})`)}
      let scale = select(1.0, 0x1p-80, peak > 0x1p48);
      ${team.reduce("total", sumOf("f32"), `${scaled} * ${scaled}`)}`,
      clamped(shader, `${scaled} / greater(sqrt(total), 1e-6 * scale)`, bounds),
    ];
  });
};

/** scale * (x - mean) / sqrt(mean((x - mean)^2) + epsilon) * gains + offsets. */
export const norm: Lower = (op) => {
  const { rows, width: length, subtractsMean, epsilon, scale } = op.description("norm");
  const [input, gains, offsets] = [op.input(0), op.optionalInput(1), op.optionalInput(2)];
  const width = widthOf(length);
  return computed(op.output, {
    role: "reduction",
    inputs: [input, gains ?? [], offsets ?? []].flat(),
    width,
    launch(shader) {
      const team = new Team(shader, rows, length / width, true);
      const at = `start + k * ${width}`;
      const meanOf = (name: string, term: string): string => `
        ${team.reduce(`${name}s`, sumOf("f32"), term, width)}
        let ${name} = divide(${width === 4 ? `dot(${name}s, vec4f(1))` : `${name}s`}, ${shader.float(length)});`;
      const x = shader.read(input, at, width);
      const centred = subtractsMean ? shader.opaque(`${x} - mean`, width) : x;
      const byColumn = (operator: string, value: Value | undefined): string =>
        value ? `${operator} ${shader.read(value, `k * ${width}`, width)}` : "";
      const result = `${centred} * factor ${byColumn("*", gains)} ${byColumn("+", offsets)}`;
      return team.launch(`
        let start = item * ${shader.int(length)};
        ${subtractsMean ? meanOf("mean", x) : ""}
        ${meanOf("variance", `${centred} * ${centred}`)}
        let factor = ${shader.float(scale)} / root(variance + ${shader.float(epsilon)});
        if (!isSpare) { ${team.forEach(`finish(${at}, ${result});`)} }`);
    },
  });
};
