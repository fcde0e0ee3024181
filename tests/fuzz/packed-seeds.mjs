// The sound files that packed.mjs starts from, for each target.
import { readFileSync } from "node:fs";
import { colourClassifier, colourMetadata, metadataBlock } from "../js/support/labelled.mjs";
import { affine } from "../js/support/models.mjs";
import { appendZip, asZip64, concat, zip } from "../js/support/zips.mjs";
import {
  bundle,
  byId,
  byText,
  graphSection,
  KIND,
  litertlm,
  proto,
  task,
  TEMPLATE,
} from "../text/support/bundles.mjs";
import { END, tokenizerJson } from "../text/support/tokenizer.mjs";

function packed() {
  const [block, model] = [colourMetadata(), affine()];
  const labels = { "labels.txt": "\uFEFFred\r\ngreen\n\nblue\n", "語彙.txt": "a" };
  const single = zip({ "folder/": "", "a.tflite": model });
  const noStd = { process_units: [{ options_type: "Normalization", options: { mean: [0] } }] };
  const files = [
    concat(),
    metadataBlock({ subgraphs: [{ inputs: [noStd] }] }),
    appendZip(block, zip(labels)),
    concat(block, zip(labels, 9)),
    concat(block, asZip64(zip(labels))),
    single,
    asZip64(zip({ "a.tflite": model, "b.tflite": colourClassifier() }, 9)),
    zip({ "inner.task": zip({ "inner.task": single }, 9) }),
  ];
  // The target reads odd and even lengths differently.
  return files.flatMap((file) => [file, concat(file, [0])]);
}

const BUSY_TEMPLATE =
  "{% macro say(m) %}{{ m | tojson(indent=2) }}{% endmacro %}{% set ns = namespace(x=[1]) %}" +
  "{% for i in range(0, 3) %}{% set ns.x = ns.x + [i * 2 ~ bos_token] %}{% endfor %}" +
  "{% for m in messages[::-1] if m.role != 'system' %}{{ say(m) }}{% endfor %}" +
  "{{ ns.x | join(', ') | replace('1', '22') | indent(4) }}{{ messages[0].content.split('a')[-1] }}";

function text() {
  const sentencePiece = (name) =>
    readFileSync(new URL(`../text/sentencepiece/${name}.model`, import.meta.url));
  const graph = concat("0123TFL3");
  const affixes = { 1: { 1: "U", 2: "<s>", 3: ";" }, 2: { 1: "A" } };
  const sampler = { 1: 2, 2: 40, 3: 0.9, 4: 0.7 };
  const metadata = proto({
    1: byText("<s>"),
    2: [byId(END), byText("x</s>")],
    3: affixes,
    4: sampler,
    5: 99,
    9: { 1: [3, 4] },
    13: byId(0),
  });
  const steps = (key, ...list) => ({ type: "Sequence", [key]: list });
  const smallJson = tokenizerJson({
    normalizer: steps("normalizers", { type: "NFKC" }, { type: "Prepend", prepend: "_" }),
    pre_tokenizer: steps(
      "pretokenizers",
      {
        type: "Split",
        pattern: { Regex: "(?i:'s)| ?\\p{L}+|\\s+(?!\\S)|[^a]{1,3}" },
        behavior: "Isolated",
      },
      { type: "Metaspace", replacement: "_" },
    ),
    decoder: steps(
      "decoders",
      { type: "Replace", pattern: { String: "_" }, content: " " },
      { type: "ByteFallback" },
      { type: "Strip", content: " ", start: 1 },
    ),
    model: {
      type: "Unigram",
      unk_id: 0,
      vocab: [
        ["<unk>", 0],
        ["a", -1],
        ["_a", -1.5],
      ],
    },
  });
  return [
    bundle({
      graph,
      window: 4,
      more: [graphSection("embedder", graph, { backend_constraint: "cpu" })],
    }),
    litertlm([
      { kind: KIND.metadata, content: metadata },
      { kind: KIND.sentencePiece, content: sentencePiece("unigram") },
      graphSection("prefill_decode", graph),
    ]),
    task({
      TF_LITE_PREFILL_DECODE: graph,
      TOKENIZER_MODEL: sentencePiece("bpe"),
      METADATA: proto({ 4: 1, 5: "</s>", 7: 1, 17: affixes }),
    }),
    sentencePiece("bpe-bytes"),
    tokenizerJson(),
    smallJson,
    concat(TEMPLATE),
    concat(BUSY_TEMPLATE),
  ];
}

export const SEEDS = { packed, text };
