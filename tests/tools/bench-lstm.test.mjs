import { sampleInput } from "../../bench/inputs.mjs";
import { FEATURES, lstmModel, UNITS, WEIGHTS } from "../../bench/lstm.mjs";
import { open } from "../js/support/expectations.mjs";

const sigmoid = (x) => 1 / (1 + Math.exp(-x));
const dot = ({ data }, row, values) =>
  values.reduce((sum, value, i) => sum + value * data[row * values.length + i], 0);

/** The states after each step, by the equations of an LSTM. */
function statesOf(xs, steps) {
  const { kernel, recurrentKernel, bias } = WEIGHTS;
  let h = Array(UNITS).fill(0);
  let c = h;
  const states = [];
  for (let t = 0; t < steps; t++) {
    const x = xs.subarray(t * FEATURES, (t + 1) * FEATURES);
    const z = bias.data.map((b, row) => b + dot(kernel, row, x) + dot(recurrentKernel, row, h));
    const [i, f, g, o] = [0, 1, 2, 3].map((gate) => z.subarray(gate * UNITS));
    c = c.map((old, u) => sigmoid(f[u]) * old + sigmoid(i[u]) * Math.tanh(g[u]));
    h = c.map((cell, u) => sigmoid(o[u]) * Math.tanh(cell));
    states.push(...h);
  }
  return states;
}

test("the benchmark's loop computes every step of an LSTM", async () => {
  const steps = 7;
  const model = await open(lstmModel(steps));
  const input = sampleInput(model.inputs[0]);
  const [{ shape, data }] = await model.run([input]);
  expect(shape).toEqual([1, steps, UNITS]);
  expect([...data]).toEqual(statesOf(input.data, steps).map((it) => expect.closeTo(it, 4)));
});
