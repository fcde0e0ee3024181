// A byte-level tokenizer in which a byte's id is its value.

/** How GPT-2 spells each byte: as itself where it is printable, and else from U+0100 on. */
let unprintable = 0;
export const BYTE_SPELLINGS = Array.from({ length: 256 }, (_, byte) => {
  const isPrintable = /[!-~¡-¬®-ÿ]/.test(String.fromCharCode(byte));
  return String.fromCharCode(isPrintable ? byte : 256 + unprintable++);
});

/** After the bytes come "d.", and the two special tokens. The model has one id more. */
export const [D_DOT, START, END, VOCABULARY] = [256, 257, 258, 260];

export const bytesOf = (text) => [...Buffer.from(text)];

/** `changes` replaces parts of the file. */
export function tokenizerJson(changes = {}) {
  const byteLevel = { type: "ByteLevel", use_regex: false };
  const vocab = Object.fromEntries([...BYTE_SPELLINGS, "d."].map((text, id) => [text, id]));
  return Buffer.from(
    JSON.stringify({
      added_tokens: [
        { id: START, content: "<|start|>", special: true },
        { id: END, content: "<|end|>", special: true },
      ],
      normalizer: null,
      pre_tokenizer: byteLevel,
      decoder: byteLevel,
      model: { type: "BPE", vocab, merges: ["d ."] },
      ...changes,
    }),
  );
}
