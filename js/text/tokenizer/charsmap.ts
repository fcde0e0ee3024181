// SentencePiece's table of replacements, such as those of NFKC. The tokenizers library does not
// read it, but assumes the most common one.

/** Real keys are a few characters. A damaged trie may have a cycle. */
const MAX_KEY_BYTES = 64;
const MAX_REPLACEMENT_BYTES = 64;

/** Gives a function that replaces the longest key at each place of a text. */
export function readCharsmap(table: Uint8Array): (text: string) => string {
  // The trie's size in bytes; the trie, a double array of Darts-clone; strings that end in 0.
  const trieEnd = 4 + new DataView(table.buffer, table.byteOffset, table.length).getUint32(0, true);
  const units = new Uint32Array(table.slice(4, trieEnd).buffer);
  const replacements = table.subarray(trieEnd);
  const childrenOf = (node: number): number =>
    node ^ ((units[node] >>> 10) << ((units[node] & 0x200) >>> 6));

  /** The end of the longest key at `start`, and its replacement. */
  function longestKey(bytes: Uint8Array, start: number): [number, Uint8Array] | undefined {
    let found: [end: number, offset: number] | undefined;
    const limit = Math.min(bytes.length, start + MAX_KEY_BYTES);
    for (let node = childrenOf(0), at = start; at < limit; at++) {
      node ^= bytes[at];
      if (node >= units.length || (units[node] & 0x800000ff) !== bytes[at]) break;
      const endsKey = units[node] & 0x100;
      node = childrenOf(node);
      if (endsKey) found = [at + 1, units[node] & 0x7fffffff];
    }
    if (!found) return undefined;
    const rest = replacements.subarray(found[1], found[1] + MAX_REPLACEMENT_BYTES);
    return [found[0], rest.subarray(0, Math.max(rest.indexOf(0), 0))];
  }

  const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { ignoreBOM: true })];
  return (text) => {
    const [bytes, mapped] = [encoder.encode(text), [] as number[]];
    for (let at = 0; at < bytes.length;) {
      const [end, replacement] = longestKey(bytes, at) ?? [at + 1, [bytes[at]]];
      mapped.push(...replacement);
      at = end;
    }
    return decoder.decode(Uint8Array.from(mapped));
  };
}
