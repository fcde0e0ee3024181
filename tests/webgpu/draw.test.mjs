// Drawing a token on the GPU, against the rule worked out by sorting.
import { bundle } from "../text/support/bundles.mjs";
import { expectedAnswer } from "../text/support/graphs.mjs";
import { VOCABULARY } from "../text/support/tokenizer.mjs";
import { graph } from "./support/graphs.mjs";
import { inPage } from "./support/page.mjs";

const COUNT = 5003;
/** Quarters, so that many are tied. */
const LOGITS = Array.from(
  { length: COUNT },
  (_, id) => Math.round(24 * Math.sin(id * id) ** 9) / 4,
);
const NEGATION = graph((g) => g.op("NEG", [g.input([COUNT], { values: [] })]));
const DEFAULTS = { temperature: 1, topK: Infinity, topP: 1, suppressed: [] };

/** Each id's stretch of the numbers from 0 to 1. */
function stretchesOf(logits, { temperature, topK, topP, suppressed }) {
  let kept = logits.flatMap((logit, id) => (suppressed.includes(id) ? [] : { id, logit }));
  const descending = () => kept.map(({ logit }) => logit).sort((a, b) => b - a);
  const weightOf = (logit) => Math.exp(logit / temperature);
  const total = () => kept.reduce((sum, { logit }) => sum + weightOf(logit), 0);
  const keepFrom = (least) => (kept = kept.filter(({ logit }) => logit >= least));
  keepFrom(descending()[Math.min(topK, kept.length) - 1]);
  let left = topP * total();
  if (topP < 1) keepFrom(descending().find((logit) => (left -= weightOf(logit)) <= 0));
  let [end, whole] = [0, total()];
  return new Map(kept.map(({ id, logit }) => [id, [end, (end += weightOf(logit) / whole)]]));
}

const drawn = (logits, draws) =>
  inPage(
    async ({ onGpu }, { bytes }, logits, draws) => {
      const model = await onGpu(bytes);
      const input = Float32Array.from(logits, (logit) => -logit);
      const ids = [];
      for (const draw of draws) {
        const [{ data }] = await model.run([input], {
          draw: { ...draw, logits: model.outputs[0].index },
        });
        ids.push(...data);
      }
      return ids;
    },
    NEGATION,
    logits,
    draws,
  );

test.each([
  {},
  { temperature: 0.3 },
  { topK: 700 },
  { topP: 0.6 },
  { temperature: 2, topK: 900, topP: 0.9, suppressed: [2, 4999, 1e6] },
])("with %j, a number draws the id whose stretch it is in", async (settings) => {
  const sampling = { ...DEFAULTS, ...settings };
  const uniforms = [0, 0.1234, 0.5, 0.8765, 1 - 2 ** -30];
  const ids = await drawn(
    LOGITS,
    uniforms.map((uniform) => ({ ...sampling, uniform })),
  );
  const stretches = stretchesOf(LOGITS, sampling);
  expect(ids).toHaveLength(uniforms.length);
  ids.forEach((id, i) => {
    const [start, end] = stretches.get(id);
    expect(Math.max(start - uniforms[i], uniforms[i] - end)).toBeLessThan(1e-5);
  });
});

test("greedy takes the first of the highest that is not suppressed, and passes over NaN", async () => {
  const logits = LOGITS.with(0, NaN)
    .with(4000, 9)
    .with(4500, 9)
    .with(COUNT - 1, 9);
  const greedy = { ...DEFAULTS, temperature: 0, uniform: 0.9 };
  const draws = [[], [4000], [4000, 4500]].map((suppressed) => ({ ...greedy, suppressed }));
  expect(await drawn(logits, draws)).toEqual([4000, 4500, COUNT - 1]);
});

test.each([
  ["infinite", LOGITS.with(7, Infinity)],
  ["NaN", LOGITS.map(() => NaN)],
])("a highest logit that is %s gives no id", async (_, logits) => {
  expect(await drawn(logits, [{ ...DEFAULTS, uniform: 0 }])).toEqual([-1]);
});

test("a decoded token makes no pipeline, bind group or buffer, and reads back no logits", async () => {
  const prompt = [3, 1, 4, 1, 5];
  const result = await inPage(
    async ({ callsOf }, file, prompt) => {
      const { loadLanguageModel } = await import("/dist/flatrun.text.mjs");
      const model = await loadLanguageModel(file, { backend: "webgpu" });
      const answer = model.generate(Int32Array.from(prompt))[Symbol.asyncIterator]();
      const tokens = [];
      const next = async () => tokens.push((await answer.next()).value.token);
      await next();
      const made = [];
      for (const method of ["createComputePipelineAsync", "createBindGroup", "createBuffer"]) {
        made.push((await callsOf(GPUDevice, method, next)).length);
      }
      const mappings = await callsOf(GPUBuffer, "mapAsync", next);
      return { tokens, made, mostRead: Math.max(...mappings.map(({ args }) => args[2])) };
    },
    bundle(),
    prompt,
  );
  expect(result).toMatchObject({ tokens: expectedAnswer(prompt, 5), made: [0, 0, 0] });
  expect(result.mostRead).toBeLessThan(4 * VOCABULARY);
});
