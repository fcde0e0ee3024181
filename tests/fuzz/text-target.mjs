// The fuzz target for a language model's file, all but its graphs.
import assert from "node:assert";
import { modelsIn } from "../../js/packed/bundle.ts";
import { ChatFormat } from "../../js/text/chat/format.ts";
import { StopFinder } from "../../js/text/chat/stops.ts";
import { compileTemplate } from "../../js/text/chat/template.ts";
import { TextStream } from "../../js/text/chat/text-stream.ts";
import { readLanguageModel } from "../../js/text/files/read.ts";
import { allowRefusal } from "./refusals.mjs";

const TALK = [
  { role: "system", content: " a\n" },
  { role: "user", content: "The \ufb01le <|end|></s> 😀" },
];

/** The text of a short talk stays short. */
function talk(tokenizer, settings) {
  const format = new ChatFormat(tokenizer, settings);
  const ids = format.encode(TALK[1].content);
  assert(ids.length < 1 << 14, `a short text became ${ids.length} tokens`);
  const [stream, stops] = [
    new TextStream(format.tokenizer, []),
    new StopFinder(format.stops.texts),
  ];
  for (const token of ids.slice(0, 20)) stops.add({ token, text: stream.next(token) });
  format.encode(TALK);
}

async function readAsBundle(file) {
  let graphBytes = 0;
  const drain = async (_, { chunks }) => {
    for (let next; !(next = await chunks.read()).done;) graphBytes += next.value.length;
  };
  const { signal } = new AbortController();
  const { tokenizer, settings } = await readLanguageModel(file, { signal }, drain);
  assert(graphBytes <= file.length, `${file.length} bytes gave graphs of ${graphBytes}`);
  talk(tokenizer, settings);
}

/** The bytes serve as a bundle, as a tokenizer and as a template. */
export async function fuzz(data) {
  const file = new Uint8Array(data);
  for (const read of [
    () => readAsBundle(file),
    () => modelsIn(file),
    () => talk(file, { stops: [], affixes: { user: ["<s>", "<|end|>"] } }),
    () => compileTemplate(new TextDecoder().decode(file), { bos_token: "<s>" })(TALK),
  ]) {
    await Promise.resolve().then(read).catch(allowRefusal);
  }
}
