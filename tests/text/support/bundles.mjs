// Writes the files of language models: .litertlm and .task bundles, and their metadata.
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { PbfWriter } from "pbf";
import { ROOT } from "../../../tools/lib/process.mjs";
import { compile } from "../../js/support/model-writer.mjs";
import { appendZip, concat, zip } from "../../js/support/zips.mjs";
import { decoder } from "./graphs.mjs";
import { bytesOf, END, START, tokenizerJson } from "./tokenizer.mjs";

export const KIND = { graph: 3, sentencePiece: 4, metadata: 5, tokenizer: 6, executor: 9 };
const ALIGNMENT = 64;

/** A Protocol Buffers message, from its fields by number. An Array is a repeated field. */
export function proto(fields) {
  const writer = new PbfWriter();
  for (const [key, values] of Object.entries(fields)) {
    for (const value of [values ?? []].flat()) {
      const field = Number(key);
      if (typeof value === "string") writer.writeStringField(field, value);
      else if (Number.isInteger(value)) writer.writeVarintField(field, value);
      else if (typeof value === "number") writer.writeFloatField(field, value);
      else writer.writeBytesField(field, value instanceof Uint8Array ? value : proto(value));
    }
  }
  return writer.finish();
}

/** How metadata names a token. */
export const byId = (...ids) => ({ 1: { 1: ids } });
export const byText = (text) => ({ 2: text });

/** `sections` are `{ kind, content, pairs? }`. `misplace` may change where the header says they are. */
export function litertlm(sections, { misplace = (list) => list, version = 1 } = {}) {
  let end = 1024;
  const list = sections.map(({ kind, content, pairs = {} }) => {
    const begin = Math.ceil(end / ALIGNMENT) * ALIGNMENT;
    end = begin + content.length;
    const toPair = ([key, value]) => ({ key, value_type: "Text", value: { value } });
    return { kind, begin, end, pairs: Object.entries(pairs).map(toPair) };
  });
  const file = Buffer.alloc(end);
  list.forEach(({ begin }, index) => file.set(sections[index].content, begin));
  const schema = join(ROOT, "tests/text/support/header.fbs");
  const header = compile({ sections: { list: misplace(list) } }, schema, "bin");
  file.write("LITERTLM");
  file.writeUInt32LE(version, 8);
  file.writeUInt32LE(32 + header.length, 24);
  file.set(header, 32);
  return new Uint8Array(file);
}

export const graphSection = (name, content, pairs) => ({
  kind: KIND.graph,
  content,
  pairs: { model_type: `tf_lite_${name}`, ...pairs },
});

/** The reader does not need the unpacked length that comes first. */
export const tokenizerSection = (json) => ({
  kind: KIND.tokenizer,
  content: concat(new Uint8Array(8), deflateSync(json)),
});

export const TEMPLATE =
  "{% for message in messages %}<|start|>{{ message.role[0] }}{{ message.content }}<|end|>{% endfor %}" +
  "{% if add_generation_prompt %}<|start|>a{% endif %}";

let defaultDecoder;

/** A bundle as the exporter orders it. `metadata` changes fields of the LlmMetadata. */
export function bundle({ graph, metadata, tokenizer = tokenizerJson(), window, more = [] } = {}) {
  return litertlm([
    { kind: KIND.metadata, content: proto({ 2: byId(END), 7: TEMPLATE, ...metadata }) },
    { kind: KIND.executor, content: proto({ 1: { 3: { 3: window } } }) },
    tokenizerSection(tokenizer),
    graphSection("prefill_decode", graph ?? (defaultDecoder ??= decoder())),
    ...more,
  ]);
}

/** The ids of one message from the user, by that template. */
export const askedIds = (text) => [START, ...bytesOf(`u${text}`), END, START, ...bytesOf("a")];

/** MediaPipe pads its zips. */
export const task = (files) => appendZip(new Uint8Array(4), zip(files));
